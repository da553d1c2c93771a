import { type Command, InvalidArgumentError, Option } from "commander";
import type { ActionName } from "../../app/queries/schemas/actions.ts";
import { parseDuration } from "../../core/policy/duration.ts";
import { exitWith, withActingOptions } from "./options.ts";

function forOption(description: string): Option {
  return new Option("--for <duration>", description).argParser((text) => {
    if (parseDuration(text)) return text;
    throw new InvalidArgumentError("Give a duration such as 30m, 4h or 3d, or forever.");
  });
}

function actionCommand(program: Command, name: ActionName, description: string): Command {
  const isOnPins = name !== "allow";
  const command = program
    .command(name)
    .description(description)
    .argument(isOnPins ? "<target>" : "<decision>", isOnPins ? "an image, a file or a folder" : 'its id, from "log"')
    .addOption(new Option("--repository <name>", 'as "status" lists it').makeOptionMandatory(isOnPins))
    .option("--branch <name>", isOnPins ? "only on this branch (default: every guarded one)" : "the decision's branch")
    .requiredOption("--reason <text>", "why; pushers and the audit list show it");
  return withActingOptions(command, "an operator's or admin's").action(
    exitWith(async (subject, options) => (await import("../remote/act.ts")).sendAction(name, subject, options)),
  );
}

/** Commands that change what a service lets through, from anywhere. */
export function addIncidentCommands(program: Command): void {
  actionCommand(program, "lock", "let pins change only by a declared rollback").addOption(
    forOption("how long (default: until it is unlocked)"),
  );
  actionCommand(program, "unlock", "end a lock");
  actionCommand(program, "hold", "move the end of the holds that a rollback set").addOption(
    forOption("how long from now they last, or forever").makeOptionMandatory(),
  );
  actionCommand(program, "unhold", "end the holds that a rollback set");
  actionCommand(program, "allow", "let the changes that a decision refused land once");
}

import { type Command, InvalidArgumentError, Option } from "commander";
import { DEFAULT_URL } from "../../core/limits.ts";
import { parseDuration } from "../../core/policy/duration.ts";
import { exitWith, formatOption, httpUrl, setting } from "./options.ts";

/** A time, or a duration that counts back from now. One without a zone is in UTC, as the output is. */
function timeArgument(text: string): number {
  const [, day, clock = "00:00", zone = "Z"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/.exec(text) ?? [];
  const time = day ? Date.parse(`${day}T${clock}${zone}`) : Date.now() - (parseDuration(text) || Number.NaN);
  if (Number.isFinite(time) && (!day || new Date(day).toISOString().startsWith(day))) return time;
  throw new InvalidArgumentError("Give a duration such as 2h, a day such as 2025-03-01, or 2025-03-01T09:30Z.");
}

function positive(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 1.");
}

function withSourceOptions(command: Command): Command {
  return command
    .addOption(formatOption("text", "json"))
    .addOption(setting("--url <url>", `the service (default: ${DEFAULT_URL})`).argParser(httpUrl))
    .addOption(setting("--token <token>", "any token but a hook's; better set as the variable"))
    .addOption(setting("--data <dir>", "the service's data folder: read directly or, with --url, to mint a token"))
    .addOption(setting("--secret-file <file>", "the service's secret, to mint a token"))
    .addOption(setting("--database <url>", "the service's database, to read directly"));
}

/** Commands that show what a service knows, from anywhere. */
export function addRemoteCommands(program: Command): void {
  const rule = new Option("--rule <rule>", "only with a finding of this rule");
  // Loading the rules takes longer than most commands run, so only this one does it.
  program.hook("preSubcommand", async (_, command) => {
    if (command.name() === "log") rule.choices((await import("../../core/rules/index.ts")).RULE_IDS);
  });
  withSourceOptions(
    program
      .command("log")
      .description("list the service's decisions or its audit list, or show one decision")
      .argument("[id]", "a decision's id")
      .addOption(
        new Option("--audit", "list what people did instead: rollbacks, policy changes, actions and tokens").conflicts([
          "verdict",
          "rule",
          "writer",
          "place",
        ]),
      )
      .option("--repository <name>", "only this repository")
      .option("--branch <name>", "only this branch")
      .addOption(
        new Option("--verdict <verdict>", "only this verdict; warn is accepted with a warning").choices([
          "accept",
          "warn",
          "refuse",
          "undecided",
        ]),
      )
      .addOption(rule)
      .option("--writer <text>", "a writer's name, email, pusher or deploy key's name, or part of one")
      .option("--place <text>", "part of an image's name or a file's path, a tag, image:tag, or a pin's id")
      .option("--since <time>", "a time, or how long ago, such as 2h", timeArgument)
      .option("--until <time>", "likewise", timeArgument)
      .option("-n, --limit <count>", "the most decisions to list", positive, 20),
  ).action(exitWith(async (id, options) => (await import("../remote/log.ts")).log(id, options)));

  withSourceOptions(
    program
      .command("status")
      .description("show what needs attention, and the repositories and writers")
      .option("--repository <name>", "only this repository"),
  ).action(exitWith(async (options) => (await import("../remote/status.ts")).status(options)));
}

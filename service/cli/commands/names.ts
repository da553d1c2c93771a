import type { Command } from "commander";
import { exitWith, withActingOptions } from "./options.ts";

function withAdminOptions(command: Command): Command {
  return withActingOptions(command, "an admin's");
}

/** Commands that change what a service lists, and under which names. */
export function addNameCommands(program: Command): void {
  withAdminOptions(
    program
      .command("forget")
      .description("retire a deleted repository: clear its alerts, take it off the lists and free its name")
      .argument("<repository>", 'as "status" lists it')
      .option("--reason <text>", "why; the audit list shows it")
      .option("--purge", "delete its ledgers, locks and decisions now, for good (default: after 30 days)"),
  ).action(exitWith(async (name, options) => (await import("../remote/names.ts")).sendForget(name, options)));

  withAdminOptions(
    program
      .command("name-key")
      .description("give a deploy key a name to be shown by or, with no key, list the keys")
      .argument("[key]", "as the host reports it: deploy-key-3, key-17 or a fingerprint")
      .argument("[name]", "such as flux-eu")
      .option("--host <name>", "the name in the token of the key's host (default: where the key has pushed)")
      .option("--repository <name>", "a repository that the key pushes to, in place of --host")
      .option("--remove", "take its name away"),
  ).action(
    exitWith(async (key, name, options) => (await import("../remote/names.ts")).sendKeyName(key, name, options)),
  );
}

#!/usr/bin/env node
import { setFlagsFromString } from "node:v8";
import { Command, CommanderError } from "commander";
import { codeOf, messageOf, UserError } from "../core/errors.ts";
import { printable } from "../core/format/text.ts";
import { VERSION } from "../infra/process.ts";
import { groupByTask } from "./commands/groups.ts";
import { addHostCommands } from "./commands/host.ts";
import { addIncidentCommands } from "./commands/incident.ts";
import { addLocalCommands } from "./commands/local.ts";
import { addNameCommands } from "./commands/names.ts";
import { addRemoteCommands } from "./commands/remote.ts";
import { addServiceCommands } from "./commands/service.ts";
import { addStorageCommands } from "./commands/storage.ts";

const UNDECIDED_OR_WRONG_USAGE = 2;

// Left alone, V8 lets each thread's heap grow to four times what it keeps, and a long history passes 400 MB.
setFlagsFromString("--heap-growing-percent=30");

const program = new Command("highwater")
  .description("A git-side gate that keeps racing automation from taking image versions backwards.")
  .version(VERSION)
  .enablePositionalOptions()
  .exitOverride();
addLocalCommands(program);
addServiceCommands(program);
addStorageCommands(program);
addRemoteCommands(program);
addIncidentCommands(program);
addNameCommands(program);
addHostCommands(program);
groupByTask(program);

// A reader such as `head` may stop early.
process.stdout.on("error", (error) => process.exit(codeOf(error) === "EPIPE" ? undefined : UNDECIDED_OR_WRONG_USAGE));

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : UNDECIDED_OR_WRONG_USAGE;
  } else {
    const hint = error instanceof UserError ? "" : " (set HIGHWATER_DEBUG=1 for details)";
    process.stderr.write(`highwater: ${printable(messageOf(error))}${hint}\n`);
    if (process.env.HIGHWATER_DEBUG) console.error(error);
    process.exitCode = UNDECIDED_OR_WRONG_USAGE;
  }
}

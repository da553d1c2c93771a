import type { Command } from "commander";
import { directoryOption, exitWith, formatOption } from "./options.ts";

/** Commands that need no service. */
export function addLocalCommands(program: Command): void {
  program
    .command("demo")
    .description("race two clusters in a temporary folder, without the gate and then with it")
    .action(exitWith(async () => (await import("../demo.ts")).demo()));

  program
    .command("replay")
    .description("show what the gate would have said of each commit in history")
    .argument("[branch]", "default: the branch that HEAD names")
    .addOption(directoryOption())
    .option("--policy <file>", "try this policy in place of the repository's")
    .addOption(formatOption("text", "jsonl"))
    .action(exitWith(async (branch, options) => (await import("../replay.ts")).replay(branch, options)));

  program
    .command("compare")
    .description("print the order of two tags, or of each tab-separated pair on standard input")
    .argument("[old]")
    .argument("[new]")
    .action(exitWith(async (from, to) => (await import("../compare.ts")).compare(from, to)));

  program
    .command("validate")
    .description("check a policy file")
    .argument("[file]", "default: .highwater.yaml")
    .addOption(directoryOption())
    .action(exitWith(async (file, options) => (await import("../validate.ts")).validate(file, options)));
}

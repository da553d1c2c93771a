import { type Command, Option } from "commander";
import { CHECK_FORMATS } from "../check/formats.ts";
import { basePolicyOption, directoryOption, exitWith, formatOption, withEvidenceOptions } from "./options.ts";

function defaultBranchOption(): Option {
  return new Option(
    "--default-branch <rev>",
    "whose policy files other branches may take (default: origin/HEAD, else main or master)",
  );
}

/** Commands that need no service. */
export function addLocalCommands(program: Command): void {
  program
    .command("demo")
    .description("race two clusters in a temporary folder, without the gate and then with it")
    .option("--serve", "then leave the service running, and print a link to its web page")
    .action(exitWith(async (options) => (await import("../demo/demo.ts")).demo(options)));

  withEvidenceOptions(program.command("replay"))
    .description("show what the gate would have said of each commit in history")
    .argument("[branch]", "default: the branch that HEAD names")
    .addOption(directoryOption())
    .addOption(basePolicyOption())
    .option("--policy <file>", "try this policy in place of the repository's")
    .addOption(defaultBranchOption())
    .addOption(formatOption("text", "jsonl"))
    .option("--all", "with --format jsonl: also the changes that pass, and those that the gate does not see")
    .action(exitWith(async (branch, options) => (await import("../reports/replay.ts")).replay(branch, options)));

  withEvidenceOptions(program.command("check"))
    .description("judge HEAD landing on BASE, merging first if HEAD lacks BASE")
    .argument("<base>", "the branch to land on, whose policy holds")
    .argument("<head>", "what would land")
    .addOption(directoryOption())
    .addOption(basePolicyOption())
    .addOption(formatOption(...Object.keys(CHECK_FORMATS)))
    .option("--merge", "judge it as one merge, as a pull request is, even if HEAD contains BASE")
    .option("--rollback-by <name>", "who added the rollback label, which counts if rollbackBy admits them")
    .addOption(defaultBranchOption())
    .option("--pusher <name>", "who would push it (default: unknown)")
    .option("--rollback <reason>", "declare all of it a rollback, as git push -o rollback=<reason> does")
    .action(exitWith(async (base, head, options) => (await import("../check/check.ts")).check(base, head, options)));

  withEvidenceOptions(program.command("pins"))
    .description("list the pins, with their floors")
    .argument("[rev]", "default: the branch that HEAD names")
    .addOption(directoryOption())
    .addOption(basePolicyOption())
    .addOption(formatOption("text", "json"))
    .action(exitWith(async (revision, options) => (await import("../reports/pins.ts")).pins(revision, options)));

  withEvidenceOptions(program.command("explain"))
    .description("show a pin's history, floor, holds, writers and settings")
    .argument("<image|file>", "an image's name or its last segments, a file or a folder")
    .argument("[rev]", "default: the branch that HEAD names")
    .addOption(directoryOption())
    .addOption(basePolicyOption())
    .option("--all", "show the whole history, not only recent changes")
    .action(
      exitWith(async (name, rev, options) => (await import("../reports/explain.ts")).explain(name, rev, options)),
    );

  program
    .command("init")
    .description("write a commented policy that fits this repository's history")
    .addOption(directoryOption())
    .addOption(basePolicyOption())
    .addOption(
      new Option("--mode <mode>", "warn reports findings and accepts the push, for a trial (default: enforce)").choices(
        ["enforce", "warn"],
      ),
    )
    .option("--stdout", "print it, as for a bare repository, and write no file")
    .option("--force", "replace the policy file that is there")
    .action(exitWith(async (options) => (await import("../reports/init.ts")).init(options)));

  withEvidenceOptions(program.command("compare"))
    .description("print the order of two tags, or of each tab-separated pair on standard input")
    .argument("[old]")
    .argument("[new]")
    .addOption(directoryOption())
    .addOption(basePolicyOption())
    .option("--policy <file>", "take sources and order from this policy in place of the repository's")
    .option("--image <name>", "the image that the tags belong to, for its source and its registry")
    .action(exitWith(async (from, to, options) => (await import("../local/compare.ts")).compare(from, to, options)));

  program
    .command("validate")
    .description("check a policy file")
    .argument("[file]", "default: .highwater.yaml")
    .addOption(directoryOption())
    .addOption(basePolicyOption())
    .action(exitWith(async (file, options) => (await import("../local/validate.ts")).validate(file, options)));
}

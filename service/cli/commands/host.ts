import { type Command, Option } from "commander";
import { DEFAULT_DEADLINE_SECONDS } from "../../limits.ts";
import { durationSetting, exitWith, repeated, setting } from "./options.ts";

/** Commands for the machine that holds the repositories. */
export function addHostCommands(program: Command): void {
  program
    .command("install")
    .description("install the hook in a bare repository, and send its history")
    .argument("<repository>", "path of the repository")
    .addOption(setting("--url <url>", "where the hook reaches the service").makeOptionMandatory())
    .addOption(setting("--data <dir>", "the service's data folder, to mint a token from its secret"))
    .addOption(setting("--secret-file <file>", "the service's secret, to mint a token from"))
    .addOption(setting("--token <token>", 'a token from "highwater token"'))
    .option("--name <name>", "the repository's name in the service (default: host name and path)")
    .addOption(
      new Option("--on-error <action>", "what to do with a push while the service is down")
        .choices(["refuse", "accept"])
        .default("refuse"),
    )
    .option("--break-glass <glob>", "pushers whose -o rollback=<reason> passes in an outage (repeatable)", repeated)
    .addOption(durationSetting("--deadline <duration>", "how long a push may wait", `${DEFAULT_DEADLINE_SECONDS}s`))
    .option("--ca-file <file>", "CA certificate of the service, if it is a private one")
    .option("--proxy <url>", "proxy on the way to the service (default: none, whatever the environment says)")
    .action(exitWith(async (path, options) => (await import("../install.ts")).install(path, options)));

  program
    .command("sync")
    .description("send a repository's history again, outside any deadline")
    .argument("<repository>", "path of the repository")
    .action(exitWith(async (path) => (await import("../install.ts")).sync(path)));
}

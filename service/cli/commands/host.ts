import { type Command, Option } from "commander";
import { DEFAULT_DEADLINE_SECONDS } from "../../core/limits.ts";
import { BUNDLE_HOSTS } from "../setup/bundle/bundle.ts";
import { HOST_NAMES } from "../setup/hook/layout.ts";
import {
  basePolicyOption,
  durationArgument,
  exitWith,
  formatOption,
  repeated,
  setting,
  withEvidenceOptions,
} from "./options.ts";
import { withCommitterOptions, withGiteaOptions, withGitHubOptions } from "./service.ts";

function withTargetOptions(command: Command): Command {
  return command
    .option(
      "--all",
      "the path is the folder of all the host's repositories; without --every, those with a policy file are guarded",
    )
    .addOption(new Option("--host <kind>", "the kind of git host (default: found from the path)").choices(HOST_NAMES))
    .option("--hooks-dir <dir>", "the host's server-wide hooks folder, if it is not where it usually is");
}

/** None has a default here, so that `install` can tell which are given anew. */
function withHookOptions(command: Command): Command {
  const deadline = `how long a push may wait (default: ${DEFAULT_DEADLINE_SECONDS}s)`;
  return command
    .addOption(setting("--url <url>", "where the hook reaches the service"))
    .addOption(setting("--data <dir>", "the service's data folder, to mint a token from its secret"))
    .addOption(setting("--secret-file <file>", "the service's secret, to mint a token from"))
    .addOption(setting("--token <token>", 'a token from "highwater token"'))
    .option("--name <name>", "the name in a minted token: of the repository or, server-wide, of the host")
    .addOption(
      new Option("--on-error <action>", "what to do with a push while the service is down (default: refuse)").choices([
        "refuse",
        "accept",
      ]),
    )
    .option("--break-glass <glob>", "pushers whose -o rollback=<reason> passes in an outage (repeatable)", repeated)
    .addOption(setting("--deadline <duration>", deadline).argParser(durationArgument))
    .option("--ca-file <file>", "CA certificate of the service, if it is a private one")
    .option("--proxy <url>", "proxy on the way to the service (default: none, whatever the environment says)");
}

function adminTokenSetting(): Option {
  return setting("--admin-token <token>", 'a token from "highwater token --role admin", to set the push URL');
}

/** Commands for the machine that holds the repositories. */
export function addHostCommands(program: Command): void {
  const onPath = (name: string, description: string): Command =>
    withTargetOptions(program.command(name).description(description).argument("<path>", "a bare repository"));

  withHookOptions(onPath("install", "install the hook, and send the history"))
    .option("--every", "with --all: also guard repositories that have no policy file")
    .option("--push-url <url>", "where the service pushes for salvage and intake; with --all, has {repository} in it")
    .addOption(adminTokenSetting())
    .option("--reset", "drop the last install's settings, but for the URL and the token (default: keep them)")
    .action(exitWith(async (path, options) => (await import("../setup/install.ts")).install(path, options)));
  withHookOptions(program.command("bundle").description("write the hook for a host that has no Node"))
    .addOption(new Option("--host <kind>", "what to write it for").choices(BUNDLE_HOSTS).makeOptionMandatory())
    .option("--every", "for a whole server: also guard repositories that have no policy file")
    .option("--out <path>", "the file or folder to write (default: standard output)")
    .option("--merge <tar>", "for gitlab: the repository's present custom_hooks, to keep")
    .option("--token-file <path>", "leave the token out; the hook reads it from this path on the host")
    .action(exitWith(async (options) => (await import("../setup/bundle.ts")).bundle(options)));
  program
    .command("github-app-link")
    .description("print a link to GitHub's form for a new App, filled in")
    .argument("<service-url>", "where GitHub reaches the service")
    .argument("<owner-url>", "https://github.com/ORGANIZATION or, for a personal account, https://github.com")
    .action(
      exitWith(async (service, owner) => (await import("../setup/github-app-link.ts")).githubAppLink(service, owner)),
    );
  program
    .command("push-url")
    .description("set where the service pushes for salvage and intake")
    .argument("[push-url]", "a git URL; for a host, with {repository} for each repository's name")
    .option("--repository <name>", 'as "status" lists it')
    .option("--host <name>", "the name in the host's token")
    .option("--remove", "take the push URL away")
    .addOption(setting("--url <url>", "the service's address").makeOptionMandatory())
    .addOption(adminTokenSetting())
    .addOption(setting("--data <dir>", "the service's data folder, to mint a token from its secret"))
    .addOption(setting("--secret-file <file>", "the service's secret, to mint a token from"))
    .option("--ca-file <file>", "CA certificate of the service, if it is a private one")
    .action(exitWith(async (url, options) => (await import("../setup/push-url.ts")).pushUrl(url, options)));
  onPath("uninstall", "remove the hook, and put back what was there").action(
    exitWith(async (path, options) => (await import("../setup/uninstall.ts")).uninstall(path, options)),
  );
  const doctor = withGiteaOptions(withGitHubOptions(withTargetOptions(program.command("doctor"))));
  withEvidenceOptions(withCommitterOptions(doctor, "with --github: "), "with --github: ")
    .description("check the install, and that a downgrade would be refused")
    .argument("[path]", "a bare repository")
    .option("--github <owner/repo>", "check the App and the branch protection of this repository on GitHub")
    .option(
      "--gitea <owner/repo>",
      "check the account and the branch protection of this repository on Gitea or Forgejo",
    )
    .option(
      "--branch <name>",
      "only this branch (default: with --github every guarded one, with --gitea the default one)",
    )
    .addOption(basePolicyOption("with --github: "))
    .addOption(formatOption("text", "json"))
    .action(exitWith(async (path, options) => (await import("../setup/doctor.ts")).doctor(path, options)));
  onPath("sync", "send the history again, outside any deadline").action(
    exitWith(async (path, options) => (await import("../setup/install.ts")).sync(path, options)),
  );
}

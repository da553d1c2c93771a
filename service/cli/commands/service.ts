import { type Command, Option } from "commander";
import { DEFAULT_REQUESTS_PER_MINUTE } from "../../core/limits.ts";
import {
  basePolicyOption,
  byteSize,
  durationArgument,
  exitWith,
  formatOption,
  httpUrl,
  positiveCount,
  setting,
  withEvidenceOptions,
} from "./options.ts";
import { withSignInOptions } from "./sign-in.ts";

export function withGitHubOptions(command: Command): Command {
  return command
    .addOption(setting("--github-app-id <id>", "the GitHub App's id"))
    .addOption(setting("--github-private-key-file <file>", "the GitHub App's private key"))
    .addOption(setting("--github-api-url <url>", "for Enterprise Server: https://HOST/api/v3 (default: github.com's)"));
}

export function withGiteaOptions(command: Command): Command {
  return command
    .addOption(
      setting("--gitea-url <url>", "the Gitea or Forgejo server whose pull requests are checked").argParser(httpUrl),
    )
    .addOption(setting("--gitea-token-file <file>", "an access token of the service's account there"));
}

export function withCommitterOptions(command: Command, scope = ""): Command {
  return command
    .addOption(setting("--signing-key <file>", `${scope}SSH or OpenPGP private key that signs the service's commits`))
    .addOption(
      setting("--committer <identity>", `${scope}"NAME <EMAIL>" of the key's account (default: an OpenPGP key's user)`),
    );
}

/** Commands for the machine that the service runs on. */
export function addServiceCommands(program: Command): void {
  withSignInOptions(
    withEvidenceOptions(withCommitterOptions(withGiteaOptions(withGitHubOptions(program.command("serve"))))),
  )
    .description("run the service")
    .addOption(setting("--data <dir>", "folder for the database, the secret and the mirrors").makeOptionMandatory())
    .addOption(setting("--listen <host:port>", "address to listen on").default("127.0.0.1:8470"))
    .addOption(basePolicyOption())
    .addOption(setting("--database <url>", "postgres://... or sqlite:PATH (default: a file in the data folder)"))
    .addOption(setting("--secret-file <file>", "secret that signs tokens (default: made in the data folder)"))
    .addOption(
      setting("--max-request-size <size>", "largest request from a hook")
        .argParser(byteSize)
        .default(byteSize("2GiB"), "2GiB"),
    )
    .addOption(
      setting("--upload-idle <duration>", "how long a hook's upload may stand still (default: 30s)").argParser(
        durationArgument,
      ),
    )
    .addOption(
      setting("--rate-limit <count>", "most requests a minute for each token")
        .argParser(positiveCount)
        .default(DEFAULT_REQUESTS_PER_MINUTE),
    )
    .addOption(
      setting("--prune-every <duration>", "how often mirrors are pruned (default: 1h)").argParser(durationArgument),
    )
    .addOption(
      setting("--log-level <level>", "least level to log")
        .choices(["debug", "info", "warn", "error", "silent"])
        .default("info"),
    )
    .addOption(
      setting("--public-url <url>", "where people reach the service, for links in messages").argParser(httpUrl),
    )
    .addOption(setting("--notify-url <url>", "where to post alerts, such as a Slack webhook").argParser(httpUrl))
    .addOption(setting("--notify-secret-file <file>", 'key that signs notifications (default: see "notify-key")'))
    .addOption(
      setting("--notify-timeout <duration>", "how long --notify-url has to answer (default: 10s)").argParser(
        durationArgument,
      ),
    )
    .addOption(setting("--private-metrics", "make /metrics need a viewer token for all repositories"))
    .addOption(
      setting("--stuck-after <duration>", "how long a writer is refused before it is stuck (default: 10m)").argParser(
        durationArgument,
      ),
    )
    .addOption(
      setting("--quiet-after <duration>", "the least silence after which a writer is quiet (default: 6h)").argParser(
        durationArgument,
      ),
    )
    .addOption(
      setting("--behind-after <duration>", "how long a pin may lack a registry's higher tag (default: 1h)").argParser(
        durationArgument,
      ),
    )
    .addOption(
      setting("--retention <duration>", "how long decisions and cleared alerts are kept (default: 90d)").argParser(
        durationArgument,
      ),
    )
    .addOption(setting("--github-webhook-secret <secret>", "the App's webhook secret; better set as the variable"))
    .addOption(
      setting("--github-sweep <duration>", "how often to look for lost deliveries (default: 5m)").argParser(
        durationArgument,
      ),
    )
    .addOption(setting("--gitea-webhook-secret <secret>", "the secret of Gitea's webhook; better set as the variable"))
    .addOption(
      setting("--gitea-sweep <duration>", "how often to look for lost deliveries (default: 5m)").argParser(
        durationArgument,
      ),
    )
    .action(exitWith(async (options) => (await import("../admin/serve.ts")).serve(options)));

  program
    .command("notify-key")
    .description("print the key that signs notifications")
    .addOption(setting("--data <dir>", "the service's data folder"))
    .addOption(setting("--secret-file <file>", "the service's secret"))
    .addOption(setting("--notify-secret-file <file>", "the service's own key for notifications, if it has one"))
    .action(exitWith(async (options) => (await import("../admin/secrets.ts")).printNotifyKey(options)));

  program
    .command("token")
    .description("mint a token, list them, or revoke one")
    .addOption(
      new Option(
        "--role <role>",
        "hook: sends pushes; viewer: reads the API and the page; operator: also acts in an incident; admin: also changes settings",
      )
        .choices(["hook", "viewer", "operator", "admin"])
        .default("hook"),
    )
    .option("--repository <name>", "the repository that the token is for; but for a hook, also a short name or a glob")
    .option("--host <name>", "a name for the git host, all of whose repositories the token is for")
    .option("--user <name>", "whose it is, as the audit list names them")
    .option("--expires <duration>", "how long the token lasts (default: until it is revoked)", durationArgument)
    .option("--revoke <token-or-id>", "revoke this token")
    .addOption(
      new Option("--list", "list the tokens").conflicts(["role", "repository", "host", "user", "expires", "revoke"]),
    )
    .addOption(formatOption("text", "json"))
    .addOption(setting("--database <url>", "the service's database, which has the list and the repositories' names"))
    .addOption(setting("--data <dir>", "the service's data folder"))
    .addOption(setting("--secret-file <file>", "the service's secret"))
    .action(exitWith(async (options) => (await import("../admin/secrets.ts")).token(options)));
}

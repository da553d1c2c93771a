import type { Command } from "commander";
import { durationArgument, repeated, setting } from "./options.ts";

/** The service checks these together as it starts. An empty variable counts as unset. */
export function withSignInOptions(command: Command): Command {
  return command
    .addOption(setting("--oidc-issuer <url>", "the OpenID Connect provider that people sign in through"))
    .addOption(
      setting("--oidc-client-id <id>", "the service's client there; it redirects to PUBLIC_URL/sign-in/callback"),
    )
    .addOption(setting("--oidc-client-secret-file <file>", "that client's secret"))
    .addOption(
      setting(
        "--oidc-role <group=role[:glob]>",
        "a group's role, in the repositories that fit; repeatable, or one a line",
      ).argParser(repeated),
    )
    .addOption(
      setting("--oidc-scopes <scopes>", "what to ask for (default: openid profile email, and groups if offered)"),
    )
    .addOption(setting("--oidc-groups-claim <claim>", "the claim that lists someone's groups (default: groups)"))
    .addOption(
      setting("--oidc-name-claim <claim>", "the claim that names someone (default: preferred_username, email or name)"),
    )
    .addOption(
      setting("--oidc-session <duration>", "how long a sign-in lasts (default: 12h)").argParser((text) =>
        text ? durationArgument(text) : 0,
      ),
    );
}

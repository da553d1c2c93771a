import { existsSync, realpathSync } from "node:fs";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { readSecret } from "../auth/secret.ts";
import { mintToken, peekToken } from "../auth/tokens.ts";
import { UserError } from "../errors.ts";
import { findGitDir } from "../git/locate.ts";
import { installInBare, isOurHook } from "../install/bare.ts";
import { CONFIG_FILE, type HookConfig, readConfig } from "../install/config.ts";
import { sendHistory } from "../install/run-hook.ts";
import { printLines } from "./output.ts";

export interface InstallOptions {
  url: string;
  data?: string;
  secretFile?: string;
  token?: string;
  name?: string;
  onError: "accept" | "refuse";
  breakGlass?: string[];
  deadline: number;
  caFile?: string;
  proxy?: string;
}

function checkUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol) || url.username || url.search || url.hash) {
    throw new UserError("--url must be the service's address with no user or query, such as http://127.0.0.1:8470.");
  }
  return url.href.replace(/\/$/, "");
}

/** In a shell pattern, brackets would be a class. In a pusher's name they are text, as in `renovate[bot]`. */
function breakGlassPatterns(globs: string[] = []): string {
  return globs.map((glob) => glob.replace(/\[/g, "[[]").replace(/\s/g, "[[:space:]]")).join(" ");
}

function tokenFor(gitDir: string, options: InstallOptions): string {
  if (options.token) {
    if (/^[\w.-]+$/.test(options.token) && peekToken(options.token)) return options.token;
    throw new UserError('The token is not a Highwater hook token. Mint one with "highwater token".');
  }
  if (!options.data && !options.secretFile) {
    throw new UserError("Give the service's folder with --data, or a token with --token or HIGHWATER_TOKEN.");
  }
  // Floors are kept under this name, so a repository that was guarded before keeps the one it has.
  const installed = peekToken(readConfig(join(gitDir, "hooks", CONFIG_FILE))?.token ?? "")?.repository;
  const repository = options.name ?? installed ?? `${hostname()}${gitDir.replace(/\/?\.git$/, "")}`;
  return mintToken(readSecret(options), { role: "hook", repository });
}

export async function install(directory: string, options: InstallOptions): Promise<number> {
  const gitDir = await findGitDir(directory);
  if (![resolve(directory), resolve(directory, ".git")].some((path) => sameFile(path, gitDir))) {
    throw new UserError(`${directory} is not a git repository, but lies inside ${gitDir}. Give the repository itself.`);
  }
  const config: HookConfig = {
    url: checkUrl(options.url),
    token: tokenFor(gitDir, options),
    on_error: options.onError,
    break_glass: breakGlassPatterns(options.breakGlass),
    deadline_ms: String(Math.round(options.deadline)),
    ca_file: options.caFile && resolve(options.caFile),
    proxy: options.proxy,
  };
  const report = await installInBare(gitDir, config);
  printLines([`Guarding ${gitDir} as "${peekToken(config.token)?.repository}".`, ...report]);
  return 0;
}

export async function sync(directory: string): Promise<number> {
  const gitDir = await findGitDir(directory);
  const hook = join(gitDir, "hooks", "pre-receive");
  if (!isOurHook(hook)) throw new UserError(`${gitDir} has no Highwater hook. Run "highwater install" first.`);
  printLines(await sendHistory(hook, gitDir));
  return 0;
}

function sameFile(path: string, other: string): boolean {
  return existsSync(path) && realpathSync(path) === realpathSync(other);
}

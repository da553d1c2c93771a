import { execFile } from "node:child_process";
import { UserError } from "../../../core/errors.ts";
import { gitEnvironment } from "../../../infra/git/run.ts";
import type { HostedRepository } from "./layout.ts";

export interface HookRun {
  stdout: string;
  /** What a pusher would read. */
  lines: string[];
  /** The hook's last error line, if it did not exit with 0. */
  failure?: string;
}

/** A shell started from a hook or a CI job may have these set, and the hook would think that they describe a push. */
const HOST_VARIABLES = /^(GITEA_|GL_|GITHUB_|GIT_PUSH_OPTION_)/;

/** Runs the hook script directly, so that it reaches the service exactly as it does during a push. */
export function runHook(
  hook: string,
  gitDir: string,
  args: string[],
  { input, env }: { input?: string; env?: Record<string, string> } = {},
): Promise<HookRun> {
  const inherited = Object.entries(gitEnvironment()).filter(([name]) => !HOST_VARIABLES.test(name));
  const options = {
    cwd: gitDir,
    env: { ...Object.fromEntries(inherited), GIT_DIR: gitDir, ...env },
    maxBuffer: 64 * 1024 * 1024,
  };
  return new Promise((resolve) => {
    const child = execFile("sh", [hook, ...args], options, (error, stdout, stderr) => {
      const lines = stderr.split("\n").filter(Boolean);
      const failure = error ? (lines.at(-1)?.replace(/^.*\[undecided\] /, "") ?? error.message) : undefined;
      resolve({ stdout, lines, failure });
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** Sends a repository's history to the service. Returns the service's report. */
export async function sendHistory(hook: string, { gitDir, title = "" }: HostedRepository): Promise<string[]> {
  const { lines, failure } = await runHook(hook, gitDir, ["sync", "", title]);
  if (failure) throw new UserError(`Could not send the history of ${gitDir}. ${failure}`);
  return lines;
}

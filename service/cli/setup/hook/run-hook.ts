import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { COPY_NOTICE } from "../../../app/queries/diagnostics.ts";
import { UserError } from "../../../core/errors.ts";
import { gitEnvironment } from "../../../infra/git/run.ts";
import { CONFIG_FILE, caFileOf, formatConfig, type HookConfig } from "./config.ts";
import type { HostedRepository } from "./layout.ts";
import { showingProgress } from "./progress.ts";
import { hookScript } from "./script.ts";

export interface HookRun {
  stdout: string;
  /** What a pusher would read. */
  lines: string[];
  /** The hook's last error line, if it did not exit with 0. */
  failure?: string;
}

interface RunOptions {
  input?: string;
  env?: Record<string, string>;
  /** Gets each line that a sync writes about its progress. */
  onProgress?(line: string): void;
}

/** The file descriptor on which the hook reports progress. */
const PROGRESS_FD = 4;

/** A shell started from a hook or a CI job may have these set, and the hook would think that they describe a push. */
const HOST_VARIABLES = /^(GITEA_|GL_|GITHUB_|GIT_PUSH_OPTION_|HIGHWATER_PROGRESS$)/;

/** Runs the hook script directly, so that it reaches the service exactly as it does during a push. */
export async function runHook(
  hook: string,
  gitDir: string,
  args: string[],
  { input, env, onProgress }: RunOptions = {},
): Promise<HookRun> {
  const inherited = Object.entries(gitEnvironment()).filter(([name]) => !HOST_VARIABLES.test(name));
  const child = spawn("sh", [hook, ...args], {
    cwd: gitDir,
    env: { ...Object.fromEntries(inherited), GIT_DIR: gitDir, ...(onProgress && { HIGHWATER_PROGRESS: "1" }), ...env },
    stdio: ["pipe", "pipe", "pipe", "ignore", onProgress ? "pipe" : "ignore"],
  });
  if (onProgress) createInterface(child.stdio[PROGRESS_FD] as Readable).on("line", onProgress);
  child.stdin?.on("error", () => {}).end(input);
  const [stdout, stderr, [status, signal]] = await Promise.all([
    text(child.stdout as Readable),
    text(child.stderr as Readable),
    once(child, "close"),
  ]);
  const lines = stderr.split("\n").filter(Boolean);
  const cause =
    lines.at(-1)?.replace(/^.*\[undecided\] /, "") ?? `The hook ended with ${signal ?? `status ${status}`}.`;
  return { stdout, lines, failure: status === 0 ? undefined : cause };
}

/** Lends this release's hook, with the settings that `configFile` is to have or once had. */
export async function withTemporaryHook<T>(
  config: Partial<HookConfig>,
  configFile: string,
  work: (hook: string, folder: string) => Promise<T>,
): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "highwater-install-"));
  try {
    const settings = formatConfig({ ...config, ca_file: caFileOf(config, configFile) });
    writeFileSync(join(folder, CONFIG_FILE), settings, { mode: 0o600 });
    writeFileSync(join(folder, "pre-receive"), hookScript());
    return await work(join(folder, "pre-receive"), folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Whether the service turned the hook away because its repository is a copy of another. */
export function isCopy(failure: string): boolean {
  return failure.includes(COPY_NOTICE);
}

/** Sends a repository's history to the service. Returns the service's report. */
export async function sendHistory(hook: string, repository: HostedRepository): Promise<string[]> {
  const { gitDir, title = "" } = repository;
  const send = (onProgress?: RunOptions["onProgress"]): Promise<HookRun> =>
    runHook(hook, gitDir, ["sync", "", title], { onProgress });
  const { lines, failure } = await (process.stderr.isTTY ? showingProgress(repository, send) : send());
  if (failure) throw new UserError(`Could not send the history of ${gitDir}. ${failure}`);
  return lines;
}

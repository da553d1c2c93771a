import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/** The command line's options. Each part has its own defaults. */
export interface Options {
  /** The git directory of a repository whose history is measured as well. */
  real?: string;
  /** Another, whose history is long and mostly merges, and whose pins need not be in `*.yaml`. */
  long?: string;
  /** An empty PostgreSQL database for the replica. */
  database?: string;
  commits?: number;
  rounds?: number;
  historyRounds?: number;
  repositories?: number;
  decisions?: number;
}

export interface Row {
  measure: string;
  result: string;
  bar: string;
  holds: boolean;
}

export type Input = Iterable<string | Buffer>;

interface RunOptions {
  input?: Input;
  keepOutput?: boolean;
  watchMemory?: boolean;
  /** The exit statuses that are no failure. By default, 0. */
  succeeds?: (number | null)[];
}

export interface Run {
  ms: number;
  status: number | null;
  text: string;
  /** The process's peak, with `watchMemory`. */
  mb: number;
}

export interface Service {
  url: string;
  install(path: string, ...flags: string[]): Promise<Run>;
  peakMb(): number;
  processes(): number;
  openFiles(): number;
  stop(): Promise<void>;
}

// This file runs from build/bench/.
const BIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
export const scratch = mkdtempSync(join(tmpdir(), "highwater-bench-"));

const isInherited = ([name]: [string, unknown]): boolean => !/^(HIGHWATER_|GIT_|NODE_EXTRA_CA_CERTS$)/.test(name);
export const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(isInherited)),
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_SYSTEM: "/dev/null",
};

const services = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of services) child.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true, maxRetries: 10 });
});
process.on("SIGINT", () => process.exit(130));

function peakOf(pid: number | undefined): number {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

export async function timed(command: string, args: string[], options: RunOptions = {}): Promise<Run> {
  const { input, keepOutput = true, watchMemory } = options;
  const start = performance.now();
  const stdio: StdioOptions = [input ? "pipe" : "ignore", keepOutput ? "pipe" : "ignore", "pipe"];
  const child = spawn(command, args, { env, stdio });
  const result = { text: "", mb: 0 };
  for (const stream of [child.stdout, child.stderr]) {
    stream?.on("data", (chunk: Buffer) => {
      result.text += chunk;
    });
  }
  const sample = (): void => {
    result.mb = Math.max(result.mb, peakOf(child.pid));
  };
  const timer = watchMemory ? setInterval(sample, 20) : undefined;
  const closed = once(child, "close");
  for (const part of input ?? []) if (child.stdin && !child.stdin.write(part)) await once(child.stdin, "drain");
  child.stdin?.end();
  await closed;
  clearInterval(timer);
  return { ...result, status: child.exitCode, ms: performance.now() - start };
}

export async function must(command: string, args: string[], options?: RunOptions): Promise<Run> {
  const result = await timed(command, args, options);
  if (!(options?.succeeds ?? [0]).includes(result.status))
    throw new Error(`${command} ${args.join(" ")}: ${result.text}`);
  return result;
}

export const git = async (gitDir: string, ...args: string[]): Promise<string> =>
  (await must("git", ["--git-dir", gitDir, ...args])).text.trim();
export const highwater = (args: string[], options?: RunOptions): Promise<Run> =>
  must(process.execPath, [BIN, ...args], options);

export function at<T>(list: readonly T[], index: number): T {
  const item = list.at(index);
  if (item === undefined) throw new Error(`A list of ${list.length} has no item ${index}`);
  return item;
}

export function percentile(values: number[], share: number): number {
  return at(
    values.toSorted((a, b) => a - b),
    Math.max(0, Math.ceil(values.length * share) - 1),
  );
}
export const median = (values: number[]): number => percentile(values, 0.5);

export const newDataFolder = (): string => mkdtempSync(join(scratch, "data-"));

export async function startService(
  data: string = newDataFolder(),
  database?: string,
  flags: string[] = [],
): Promise<Service> {
  const args = [BIN, "serve", "--data", data, "--listen", "127.0.0.1:0", ...flags];
  const child = spawn(process.execPath, args, {
    env: { ...env, HIGHWATER_DATABASE: database },
    stdio: ["ignore", "pipe", "inherit"],
  });
  services.add(child);
  let log = "";
  child.stdout.on("data", (chunk: Buffer) => {
    if (log.length < 10_000) log += chunk;
  });
  while (!log.includes("listening")) {
    if (child.exitCode !== null) throw new Error("the service did not start");
    await sleep(20);
  }
  const url = /"url":"([^"]+)"/.exec(log)?.[1];
  if (!url) throw new Error(`the service did not say where it listens: ${log}`);
  const proc = `/proc/${child.pid}`;
  const childrenOf = (task: string): string[] => {
    try {
      return readFileSync(`${proc}/task/${task}/children`, "utf8").split(" ").filter(Boolean);
    } catch {
      return [];
    }
  };
  return {
    url,
    install: (path: string, ...flags: string[]): Promise<Run> =>
      highwater(["install", path, "--url", url, "--data", data, ...flags]),
    peakMb: (): number => peakOf(child.pid),
    processes: (): number => readdirSync(`${proc}/task`).flatMap(childrenOf).length,
    openFiles: (): number => readdirSync(`${proc}/fd`).length,
    async stop(): Promise<void> {
      child.kill("SIGKILL");
      await once(child, "exit");
    },
  };
}

/** One line of the report. */
export function row(measure: string, result: string, bar: string, holds: boolean): Row {
  return { measure, result, bar, holds };
}

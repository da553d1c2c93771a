import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const BIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
export const scratch = mkdtempSync(join(tmpdir(), "highwater-bench-"));

const isInherited = ([name]) => !/^(HIGHWATER_|GIT_|NODE_EXTRA_CA_CERTS$)/.test(name);
export const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(isInherited)),
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_SYSTEM: "/dev/null",
};

const services = new Set();
process.on("exit", () => {
  for (const child of services) child.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true, maxRetries: 10 });
});
process.on("SIGINT", () => process.exit(130));

function peakOf(pid) {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
  } catch {
    return 0;
  }
}

/** Gives `{ms, status, text}`, and with `watchMemory` the process's peak in `mb`. `input` is an iterable of text. */
export async function timed(command, args, { input, keepOutput = true, watchMemory, ...options } = {}) {
  const start = performance.now();
  const stdio = [input ? "pipe" : "ignore", keepOutput ? "pipe" : "ignore", "pipe"];
  const child = spawn(command, args, { ...options, env: { ...env, ...options.env }, stdio });
  const result = { text: "", mb: 0 };
  for (const stream of [child.stdout, child.stderr]) {
    stream?.on("data", (chunk) => {
      result.text += chunk;
    });
  }
  const sample = () => {
    result.mb = Math.max(result.mb, peakOf(child.pid));
  };
  const timer = watchMemory && setInterval(sample, 20);
  const closed = once(child, "close");
  for (const part of input ?? []) if (!child.stdin.write(part)) await once(child.stdin, "drain");
  child.stdin?.end();
  [result.status] = await closed;
  clearInterval(timer);
  return { ...result, ms: performance.now() - start };
}

export async function must(command, args, options) {
  const result = await timed(command, args, options);
  if (result.status !== 0) throw new Error(`${command} ${args.join(" ")}: ${result.text}`);
  return result;
}

export const git = async (gitDir, ...args) => (await must("git", ["--git-dir", gitDir, ...args])).text.trim();
export const highwater = (args, options) => must(process.execPath, [BIN, ...args], options);

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(values.length * share) - 1)];
}
export const median = (values) => percentile(values, 0.5);

export async function startService() {
  const data = mkdtempSync(join(scratch, "data-"));
  const args = [BIN, "serve", "--data", data, "--listen", "127.0.0.1:0"];
  const child = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "inherit"] });
  services.add(child);
  let log = "";
  child.stdout.on("data", (chunk) => {
    if (log.length < 10_000) log += chunk;
  });
  while (!log.includes("listening")) {
    if (child.exitCode !== null) throw new Error("the service did not start");
    await sleep(20);
  }
  const url = /"url":"([^"]+)"/.exec(log)[1];
  const proc = `/proc/${child.pid}`;
  const childrenOf = (task) => {
    try {
      return readFileSync(`${proc}/task/${task}/children`, "utf8").split(" ").filter(Boolean);
    } catch {
      return [];
    }
  };
  return {
    url,
    install: (path, ...flags) => highwater(["install", path, "--url", url, "--data", data, ...flags]),
    peakMb: () => peakOf(child.pid),
    processes: () => readdirSync(`${proc}/task`).flatMap(childrenOf).length,
    openFiles: () => readdirSync(`${proc}/fd`).length,
    async stop() {
      child.kill("SIGKILL");
      await once(child, "exit");
    },
  };
}

/** One line of the report. A measure with no bar is only shown. */
export function row(measure, result, bar = "", holds = undefined) {
  return { measure, result, bar, holds };
}

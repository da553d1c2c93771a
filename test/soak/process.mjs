import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";

export const ENV = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_SYSTEM: "/dev/null" };

/** Never rejects. */
export function run(command, args, env = {}) {
  return new Promise((done) => {
    const options = { env: { ...ENV, ...env }, maxBuffer: 1 << 28, timeout: 60_000 };
    execFile(command, args, options, (error, stdout, stderr) => done({ ok: !error, stdout, text: stdout + stderr }));
  });
}

export async function must(command, args) {
  const { ok, stdout, text } = await run(command, args);
  if (!ok) throw new Error(`${command} ${args.join(" ")} failed: ${text}`);
  return stdout.trim();
}

/** Whether `test` came true in time. */
export async function within(seconds, test) {
  for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(25)) if (await test()) return true;
  return false;
}

export function count(tally, key) {
  tally[key] = (tally[key] ?? 0) + 1;
}

import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";

export const ENV = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_SYSTEM: "/dev/null" };

/** Never rejects. */
export function run(command, args, env = {}, input = undefined) {
  return new Promise((done) => {
    const options = { env: { ...ENV, ...env }, maxBuffer: 1 << 28, timeout: 60_000 };
    const report = (error, stdout, stderr) =>
      done({ ok: !error, signal: error?.signal, stdout, text: stdout + stderr });
    const { stdin } = execFile(command, args, options, report);
    // A command that ends early says why in its own output.
    if (input) stdin.on("error", () => {}).end(input);
  });
}

export async function must(command, args, input) {
  const { ok, stdout, text } = await run(command, args, {}, input);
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

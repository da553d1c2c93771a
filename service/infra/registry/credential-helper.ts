import { execFile } from "node:child_process";
import { z } from "zod";
import { codeOf } from "../../core/errors.ts";
import { jsonOfBody } from "./exchange.ts";
import { RegistryFailure } from "./failure.ts";

export type RegistryLogin = { username: string; password: string } | { identityToken: string };

const TIMEOUT_MS = 10_000;
const SILENCE_MS = 30_000;
const MAX_BYTES = 64 * 1024;
const OUTPUT = z.object({ Username: z.string(), Secret: z.string() });
/** Until when a helper that hung is not run again. One that waits for a passphrase would hang for every question. */
const silentUntil = new Map<string, number>();

/** Undefined if the helper has nothing for this server. Its output may hold a secret, so no failure quotes it. */
export async function askHelper(name: string, server: string, signal: AbortSignal): Promise<RegistryLogin | undefined> {
  if (!/^\w[\w.-]{0,63}$/.test(name)) {
    throw new RegistryFailure("Docker's config file names a credential helper by more than a plain name");
  }
  const program = `docker-credential-${name}`;
  const tooSlow = new RegistryFailure(`${program} did not answer in ${TIMEOUT_MS / 1000} s`);
  if (Date.now() < (silentUntil.get(`${program} ${server}`) ?? 0)) throw tooSlow;
  const { error, stdout } = await runHelper(program, server, signal);
  if (codeOf(error) === "ENOENT") throw new RegistryFailure(`${program} is not on the PATH`);
  if (error?.killed) {
    silentUntil.set(`${program} ${server}`, Date.now() + SILENCE_MS);
    throw tooSlow;
  }
  if (error && stdout.includes("credentials not found")) return undefined;
  const { data } = OUTPUT.safeParse(jsonOfBody(stdout));
  if (error || !data) throw new RegistryFailure(`${program} failed; run "${program} get" to see why`);
  if (!data.Secret) return undefined;
  return data.Username === "<token>"
    ? { identityToken: data.Secret }
    : { username: data.Username, password: data.Secret };
}

function runHelper(
  program: string,
  input: string,
  signal: AbortSignal,
): Promise<{ error: { killed?: boolean } | null; stdout: string }> {
  const options = { timeout: TIMEOUT_MS, maxBuffer: MAX_BYTES, killSignal: "SIGKILL", signal } as const;
  return new Promise((resolve) => {
    const child = execFile(program, ["get"], options, (error, stdout) => {
      // An abort sends only SIGTERM, and the helper's own children may hold the pipes open.
      child.kill("SIGKILL");
      for (const pipe of child.stdio) pipe?.destroy();
      resolve({ error, stdout });
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

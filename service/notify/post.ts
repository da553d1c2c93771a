import { unescape as percentDecoded } from "node:querystring";
import { codeOf } from "../errors.ts";
import { RetryAt } from "../jobs/jobs.ts";
import { VERSION } from "../package.ts";
import { signature } from "./key.ts";

export interface Target {
  url: string;
  key: string;
  timeout: number;
}

const LONGEST_PAUSE_SECONDS = 3600;

/** Throws unless the target answers 2xx. No error names the URL, which is a secret. */
export async function post({ url, key, timeout }: Target, body: string): Promise<void> {
  const address = new URL(url);
  const headers = new Headers({
    "content-type": "application/json",
    "user-agent": `highwater/${VERSION}`,
    "x-highwater-signature-256": signature(key, body),
  });
  // fetch takes no credentials in a URL.
  if (address.username || address.password) {
    const credentials = Buffer.from(percentDecoded(`${address.username}:${address.password}`));
    headers.set("authorization", `Basic ${credentials.toString("base64")}`);
    Object.assign(address, { username: "", password: "" });
  }
  const signal = AbortSignal.timeout(timeout);
  const response = await fetch(address, { method: "POST", headers, body, signal, redirect: "manual" }).catch(
    (error) => {
      const cause = signal.aborted ? `no answer in ${timeout} ms` : (codeOf(error.cause) ?? "the request failed");
      throw new Error(`Cannot reach --notify-url (${cause}).`);
    },
  );
  await response.body?.cancel().catch(() => {});
  if (response.ok) return;
  const { status } = response;
  const message = `--notify-url answered ${status}.${status < 400 ? " Redirects are not followed." : ""}`;
  const pause = Number(response.headers.get("retry-after"));
  if (status !== 429 || !(pause >= 1)) throw new Error(message);
  throw new RetryAt(message, Date.now() + Math.ceil(Math.min(pause, LONGEST_PAUSE_SECONDS)) * 1000);
}

import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Semaphore } from "async-mutex";
import { LRUCache } from "lru-cache";
import { untilAborted } from "../abort.ts";
import { sendRequest } from "../http/send.ts";
import type { AnswerCache } from "./cache.ts";
import { failureOf, RegistryFailure, shownHost } from "./failure.ts";
import { parseRetryAfter } from "./headers.ts";

export interface RegistryRequest {
  method: "HEAD" | "GET" | "POST";
  accept: string;
  maxBytes: number;
  signal: AbortSignal;
  /** Is called as the request leaves, since a sign-in may end while it waits for its turn. */
  authorization?(): string | undefined;
  form?: URLSearchParams;
  /** Goes before questions that have not started, since a token or a redirect's URL expires. */
  isFollowUp?: boolean;
}

export interface RegistryReply {
  url: URL;
  status: number;
  headers: Headers;
  /** Empty unless the status is 200. */
  body: Buffer;
}

interface HostState {
  slots: Semaphore;
  answered: number;
  silence?: { until: number; failure: RegistryFailure };
}

const REQUESTS_AT_ONCE = 8;
const TIMEOUT_MS = 10_000;
const LONGEST_RETRY_MS = 1000;
/** A failure that takes longer is not waited for again, for `SILENCE_MS`. */
const SLOW_FAILURE_MS = 2000;
const SILENCE_MS = 30_000;

/** Single requests, each within its host's limits and its own bounds on time and size. */
export class Exchanges {
  private readonly hosts = new LRUCache<string, HostState>({ max: 1000 });
  private connections = new AbortController();
  private active = 0;
  private hasFailed = false;

  constructor(private readonly cache: AnswerCache) {}

  /** Follows no redirect. */
  async send(url: URL, request: RegistryRequest, isPublicOnly: boolean): Promise<RegistryReply> {
    const host = this.hosts.get(url.host) ?? { slots: new Semaphore(REQUESTS_AT_ONCE), answered: 0 };
    this.hosts.set(url.host, host);
    const priority = request.isFollowUp ? 1 : 0;
    return host.slots.runExclusive(() => this.sendUnlessPaused(url, request, isPublicOnly, host), 1, priority);
  }

  private async sendUnlessPaused(
    url: URL,
    request: RegistryRequest,
    isPublicOnly: boolean,
    host: HostState,
  ): Promise<RegistryReply> {
    const pauseKey = `pause ${shownHost(url)}`;
    for (let isRetry = false; ; isRetry = true) {
      request.signal.throwIfAborted();
      if (host.silence && Date.now() < host.silence.until) throw host.silence.failure;
      const pause = await this.cache.read<string>(pauseKey);
      if (pause) throw new RegistryFailure(pause);
      const reply = await this.sendOnce(url, request, isPublicOnly, host);
      const isBusy = reply.status === 429 || reply.status === 503;
      const wait = isBusy ? parseRetryAfter(reply.headers.get("retry-after"), Date.now()) : undefined;
      if (wait === undefined) return reply;
      if (isRetry || wait > LONGEST_RETRY_MS) {
        const until = `${new Date(Date.now() + wait).toISOString().slice(11, 19)} UTC`;
        const cause = `${shownHost(url)} answered ${reply.status}, and asked for a pause until ${until}`;
        await this.cache.write(pauseKey, cause, Date.now(), wait);
        throw new RegistryFailure(cause);
      }
      await sleep(wait, undefined, { signal: request.signal });
    }
  }

  private async sendOnce(
    url: URL,
    { method, accept, maxBytes, signal, authorization, form }: RegistryRequest,
    isPublicOnly: boolean,
    host: HostState,
  ): Promise<RegistryReply> {
    const [start, answeredBefore, stop] = [performance.now(), host.answered, new AbortController()];
    const late = (): void =>
      stop.abort(new RegistryFailure(`${shownHost(url)} did not answer in ${TIMEOUT_MS / 1000} s`));
    const timer = setTimeout(late, TIMEOUT_MS);
    const fetchReply = async (): Promise<RegistryReply> => {
      const credentials = authorization?.();
      const headers = { accept, "user-agent": "highwater", ...(credentials && { authorization: credentials }) };
      const init = { method, headers, body: form, redirect: "manual", signal: stop.signal } as const;
      const response = await sendRequest(url, init, { isPublicOnly, lifetime: this.connections.signal });
      return { url, status: response.status, headers: response.headers, body: await bodyOf(response, url, maxBytes) };
    };
    setMaxListeners(Number.POSITIVE_INFINITY, this.connections.signal);
    this.active++;
    try {
      signal.throwIfAborted();
      const reply = await untilAborted(untilAborted(fetchReply(), stop.signal), signal);
      host.answered++;
      return reply;
    } catch (error) {
      stop.abort();
      this.hasFailed = true;
      signal.throwIfAborted();
      const failure = failureOf(error, url);
      // One slow repository does not make a host silent.
      const isSilent = performance.now() - start > SLOW_FAILURE_MS && host.answered === answeredBefore;
      if (isSilent) host.silence = { until: Date.now() + SILENCE_MS, failure };
      throw failure;
    } finally {
      clearTimeout(timer);
      if (--this.active === 0 && this.hasFailed) this.closeConnections();
    }
  }

  /** A failed request may leave a half-made connection, which would keep a command from exiting. */
  private closeConnections(): void {
    this.connections.abort();
    this.connections = new AbortController();
    this.hasFailed = false;
  }
}

async function bodyOf({ status, body }: Response, url: URL, maxBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  if (status !== 200) await body?.cancel().catch(() => {});
  else {
    for await (const chunk of body ?? []) {
      size += chunk.length;
      if (size > maxBytes) throw new RegistryFailure(`${shownHost(url)} sent a reply that is too large`);
      chunks.push(chunk);
    }
  }
  return Buffer.concat(chunks);
}

/** Undefined unless the body is JSON. */
export function jsonOfBody(body: Buffer | string): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}

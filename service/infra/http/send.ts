import { isIP } from "node:net";
import type { buildConnector, Dispatcher, RequestInit as ProxiedInit } from "undici";
import { codeOf, messageOf } from "../../core/errors.ts";
import { lookUpPublic, refusePrivate } from "./addresses.ts";
import { type HttpProxy, ProxyFailure, proxyFor } from "./proxy.ts";

export interface ConnectionOptions {
  /** Fails with a `PrivateAddress`, which may be the error's cause, rather than connect to one. */
  isPublicOnly?: boolean;
  /** Closes the connections that were made under it. A request's own signal leaves a half-made one open. */
  lifetime?: AbortSignal;
}

/** A tunnel that is never answered outlives its request, and would keep a command from exiting. */
const TUNNEL_TIMEOUT_MS = 30_000;
const UNENDING = {};
const agentsByLifetime = new WeakMap<object, Map<string, Dispatcher>>();

/** `fetch`, through the proxy that the environment names. Every outgoing request is made here. */
export async function sendRequest(
  url: string | URL,
  init: RequestInit,
  options?: ConnectionOptions,
): Promise<Response> {
  const target = new URL(url);
  const proxy = proxyFor(target, process.env);
  const host = target.hostname.replace(/[[\]]/g, "");
  // Otherwise the name is checked as the connection is made, so that it cannot change in between.
  if (options?.isPublicOnly && (proxy || isIP(host))) await refusePrivate(host);
  if (!proxy) return options ? fetchThrough(undefined, url, init, options) : fetch(url, init);
  try {
    return await fetchThrough(proxy, url, init, options);
  } catch (error) {
    const cause = init.signal?.aborted ? "no answer in time" : whyNotSent(error);
    throw new ProxyFailure(`the request through ${proxy.variable}, ${proxy.origin}, failed: ${cause}`);
  }
}

async function fetchThrough(
  proxy: HttpProxy | undefined,
  url: string | URL,
  init: RequestInit,
  { isPublicOnly = false, lifetime: signal }: ConnectionOptions = {},
): Promise<Response> {
  // It is slow to load, so only those who need it do.
  const undici = await import("undici");
  const create = (): Dispatcher =>
    proxy
      ? new undici.ProxyAgent({
          uri: proxy.origin,
          token: proxy.authorization,
          // Only HTTPS is tunnelled, since many proxies allow CONNECT to port 443 alone.
          proxyTunnel: false,
          proxyTls: { signal } as buildConnector.BuildOptions,
          clientFactory: (origin, options) =>
            new undici.Pool(origin, { ...options, headersTimeout: TUNNEL_TIMEOUT_MS }),
        })
      : new undici.Agent({ connect: { signal, ...(isPublicOnly && { lookup: lookUpPublic }) } });
  const agents = agentsByLifetime.get(signal ?? UNENDING) ?? new Map<string, Dispatcher>();
  const key = JSON.stringify(proxy ?? isPublicOnly);
  const dispatcher = agents.get(key) ?? create().compose(keepingConnections);
  agentsByLifetime.set(signal ?? UNENDING, agents.set(key, dispatcher));
  // Node's own fetch is another version of undici, whose dispatchers need not fit.
  return (await undici.fetch(url, { ...(init as ProxiedInit), dispatcher })) as unknown as Response;
}

/** undici would close the connection after each HEAD, which is most of what a registry is asked. */
const keepingConnections: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) =>
  dispatch(options.method === "HEAD" ? { ...options, reset: false } : options, handler);

/** Gives only a status or a code, since a message may name the target. */
function whyNotSent(error: unknown): string {
  if (error instanceof Error && error.cause instanceof Error) return whyNotSent(error.cause);
  const status = /^Proxy .*\((\d{3})\)/.exec(messageOf(error))?.[1];
  if (status === "407") return "it answered 407, and wants another user or password";
  return status ? `it answered ${status}` : (codeOf(error) ?? "no cause is known");
}

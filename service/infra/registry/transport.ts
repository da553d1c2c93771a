import { LRUCache } from "lru-cache";
import type { AnswerCache } from "./cache.ts";
import { mustBePublic } from "./destinations.ts";
import { Exchanges, type RegistryReply, type RegistryRequest } from "./exchange.ts";
import { ConnectionFailure, RegistryFailure } from "./failure.ts";
import { isLoopbackUrl } from "./names.ts";

const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 5;

/** Takes requests to a registry, and to where it may send them on. */
export class RegistryTransport {
  private readonly exchanges: Exchanges;
  /** The registries on loopback that have answered over TLS. */
  private readonly secure = new LRUCache<string, true>({ max: 1000 });

  constructor(
    cache: AnswerCache,
    private readonly isAllowed: (host: string) => boolean,
  ) {
    this.exchanges = new Exchanges(cache);
  }

  originOf(address: string): URL {
    const url = new URL(`https://${address}`);
    return isLoopbackUrl(url) && !this.secure.has(address) ? new URL(`http://${address}`) : url;
  }

  /** `path` starts with a slash. */
  async toRegistry(address: string, path: string, request: RegistryRequest): Promise<RegistryReply> {
    const origin = this.originOf(address);
    const send = (to: string): Promise<RegistryReply> => this.exchanges.send(new URL(to + path), request, false);
    const first = send(origin.origin);
    // A TLS server answers plain HTTP with 400, or hangs up.
    const mayWantTls = await first.then(
      ({ status }) => status === 400,
      (error) => error instanceof ConnectionFailure,
    );
    if (origin.protocol === "https:" || !mayWantTls) return this.follow(await first, origin, request);
    const reply = await send(`https://${address}`).catch((error) => {
      if (error instanceof ConnectionFailure && !error.isCertificate) return first;
      throw error;
    });
    if (reply.url.protocol === "https:") this.secure.set(address, true);
    return this.follow(reply, this.originOf(address), request);
  }

  async toRealm(address: string, realm: URL, request: RegistryRequest): Promise<RegistryReply> {
    const origin = this.originOf(address);
    return this.follow(await this.sendOn(realm, origin, request), origin, request);
  }

  private sendOn(target: URL, registry: URL, request: RegistryRequest): Promise<RegistryReply> {
    const isPublicOnly = mustBePublic(target, registry, this.isAllowed);
    return this.exchanges.send(target, { ...request, isFollowUp: true }, isPublicOnly);
  }

  private async follow(first: RegistryReply, registry: URL, original: RegistryRequest): Promise<RegistryReply> {
    let [reply, request] = [first, original];
    for (let count = 0; REDIRECTS.includes(reply.status); count++) {
      if (count === MAX_REDIRECTS) throw new RegistryFailure("the registry redirects too often");
      const location = reply.headers.get("location");
      const target = location && URL.parse(location, reply.url.href);
      if (!target) throw new RegistryFailure("the registry redirects to no valid URL");
      if (target.origin !== reply.url.origin) {
        const method = request.method === "HEAD" ? "HEAD" : "GET";
        request = { ...request, method, authorization: undefined, form: undefined };
      }
      reply = await this.sendOn(target, registry, request);
    }
    return reply;
  }
}

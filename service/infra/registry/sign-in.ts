import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { RegistryLogin } from "./credential-helper.ts";
import { findLogin } from "./credentials.ts";
import { jsonOfBody, type RegistryReply, type RegistryRequest } from "./exchange.ts";
import { RegistryFailure, shownHost, unexpectedStatus } from "./failure.ts";
import { type Challenge, parseChallenges } from "./headers.ts";
import type { RegistryImage } from "./names.ts";
import { SharedWork } from "./sharing.ts";
import type { RegistryTransport } from "./transport.ts";

interface Pass {
  authorization: string;
  hasLogin: boolean;
  expires: number;
}

const MAX_TOKEN_BYTES = 64 * 1024;
const DEFAULT_TOKEN_SECONDS = 60;
const LONGEST_PASS_SECONDS = 3600;
/** A token must outlive the request that carries it. */
const USED_SHARE = 0.9;
const TOKEN = z.string().regex(/^[!-~]+$/);
const TOKEN_REPLY = z.object({
  token: TOKEN.optional().catch(undefined),
  access_token: TOKEN.optional().catch(undefined),
  expires_in: z.number().positive().catch(DEFAULT_TOKEN_SECONDS),
});

/** Requests to a repository, with the sign-in that its registry asks for. */
export class SignedRequests {
  private readonly passes = new LRUCache<string, Pass>({ max: 2000 });
  private readonly signIns = new SharedWork();

  constructor(private readonly transport: RegistryTransport) {}

  /** `path` follows `/v2/`. Gives a reply of any status but the registry's own 401 and 403. */
  async send(image: RegistryImage, path: string, request: RegistryRequest): Promise<RegistryReply> {
    const key = `${image.address}/${image.repository}`;
    let used: Pass | undefined;
    const sendWith = (newPass?: Pass): Promise<RegistryReply> => {
      const authorization = (): string | undefined => {
        used = newPass ?? this.validPass(key);
        return used?.authorization;
      };
      const signed = { ...request, authorization, isFollowUp: newPass !== undefined };
      return this.transport.toRegistry(image.address, `/v2/${path}`, signed);
    };
    // A redirect's target must not name a realm, which would get the registry's credentials.
    const isOwn = ({ url }: RegistryReply): boolean => url.origin === this.transport.originOf(image.address).origin;

    let reply = await sendWith();
    if (reply.status === 401 && isOwn(reply)) {
      const challenges = parseChallenges(reply.headers.get("www-authenticate"));
      if (this.passes.get(key) === used) this.passes.delete(key);
      const pass =
        this.validPass(key) ??
        (await this.signIns.run(key, request.signal, async (signal) => {
          const fresh = await this.signIn(image, challenges, signal);
          this.passes.set(key, fresh);
          return fresh;
        }));
      reply = await sendWith(pass);
    }
    if (!isDenial(reply) || !isOwn(reply)) return reply;
    // Other credentials may be in place by the next question.
    if (this.passes.get(key) === used) this.passes.delete(key);
    throw used ? denied(image, reply.status, used.hasLogin) : unexpectedStatus(reply);
  }

  private validPass(key: string): Pass | undefined {
    const pass = this.passes.get(key);
    return pass && Date.now() < pass.expires ? pass : undefined;
  }

  private async signIn(image: RegistryImage, challenges: Challenge[], signal: AbortSignal): Promise<Pass> {
    const bearer = challenges.find(({ scheme, parameters }) => scheme === "bearer" && parameters.has("realm"));
    if (!bearer && !challenges.some(({ scheme }) => scheme === "basic")) {
      throw new RegistryFailure(`${image.host} answered 401, and offers neither token nor basic sign-in`);
    }
    const login = await findLogin(image, signal);
    if (bearer) return this.fetchToken(image, bearer, login, signal);
    const authorization = basicOf(login);
    if (!authorization) throw denied(image, 401, login !== undefined);
    return { authorization, hasLogin: true, expires: Date.now() + LONGEST_PASS_SECONDS * 1000 };
  }

  private async fetchToken(
    image: RegistryImage,
    { parameters }: Challenge,
    login: RegistryLogin | undefined,
    signal: AbortSignal,
  ): Promise<Pass> {
    const realm = URL.parse(parameters.get("realm") ?? "");
    if (!realm) throw new RegistryFailure(`${image.host} names no valid URL to sign in at`);
    const service = parameters.get("service");
    // The challenge's own scope may be a dummy, or ask for more.
    const query = { ...(service && { service }), scope: `repository:${image.repository}:pull` };
    const request: RegistryRequest = { method: "GET", accept: "application/json", maxBytes: MAX_TOKEN_BYTES, signal };
    if (login && "identityToken" in login) {
      const grant = { grant_type: "refresh_token", refresh_token: login.identityToken, client_id: "highwater" };
      request.method = "POST";
      request.form = new URLSearchParams({ ...query, ...grant });
    } else {
      for (const [name, value] of Object.entries(query)) realm.searchParams.set(name, value);
      request.authorization = () => basicOf(login);
    }
    const asked = Date.now();
    const reply = await this.transport.toRealm(image.address, realm, request);
    if (isDenial(reply)) throw denied(image, reply.status, login !== undefined);
    if (reply.status !== 200) throw unexpectedStatus(reply);
    const { data } = TOKEN_REPLY.safeParse(jsonOfBody(reply.body));
    const token = data?.token ?? data?.access_token;
    if (!data || !token) throw new RegistryFailure(`${shownHost(reply.url)} sent no valid token`);
    const expires = asked + Math.min(data.expires_in, LONGEST_PASS_SECONDS) * 1000 * USED_SHARE;
    return { authorization: `Bearer ${token}`, hasLogin: login !== undefined, expires };
  }
}

function isDenial({ status }: RegistryReply): boolean {
  return status === 401 || status === 403;
}

function basicOf(login: RegistryLogin | undefined): string | undefined {
  if (!login || !("password" in login)) return undefined;
  return `Basic ${Buffer.from(`${login.username}:${login.password}`).toString("base64")}`;
}

function denied({ host }: RegistryImage, status: number, hasLogin: boolean): RegistryFailure {
  const cause = hasLogin
    ? "the credentials are wrong or lack access"
    : "Docker's config file has no credentials for it";
  return new RegistryFailure(`${host} answered ${status}: ${cause}, or the image's name is wrong`);
}

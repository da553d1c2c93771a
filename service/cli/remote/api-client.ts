import type { z } from "zod";
import { API_ROOT, problemSchema } from "../../app/queries/schemas/common.ts";
import { codeOf, messageOf, UserError } from "../../core/errors.ts";
import { DEFAULT_URL } from "../../core/limits.ts";
import { readSecret, type SecretOptions } from "../../infra/auth/secret.ts";
import { mintToken } from "../../infra/auth/tokens.ts";
import { ProxyFailure } from "../../infra/http/proxy.ts";
import { sendRequest } from "../../infra/http/send.ts";
import { localUser } from "../../infra/process.ts";

export interface ClientOptions extends SecretOptions {
  url?: string;
  token?: string;
}

type Role = "viewer" | "operator" | "admin";

const TOKEN_LIFETIME_MS = 5 * 60_000;
const TIMEOUT_MS = 30_000;

export class ApiNotFound extends UserError {}

function tokenFor(options: ClientOptions, role: Role): string {
  const token = options.token?.trim();
  if (token && /^[\w.-]+$/.test(token)) return token;
  if (token) throw new UserError(`The token is damaged. Mint one with "highwater token --role ${role}".`);
  if (options.data || options.secretFile) {
    return mintToken(readSecret(options), { role, user: localUser() }, TOKEN_LIFETIME_MS);
  }
  const whose = role === "viewer" ? "a viewer's" : `an ${role}'s`;
  throw new UserError(`Give ${whose} token with --token or HIGHWATER_TOKEN, or the service's folder with --data.`);
}

/** Calls a service's API. `role` is that of the token that it mints, where none is given. */
export class ApiClient {
  private readonly url: string;
  private readonly token: string;

  constructor(options: ClientOptions, role: Role) {
    const { origin, pathname } = new URL(options.url ?? DEFAULT_URL);
    this.url = `${origin}${pathname.replace(/\/+$/, "")}`;
    this.token = tokenFor(options, role);
  }

  get<T>(path: string, schema: z.ZodType<T>, query: object = {}): Promise<T> {
    const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined));
    return this.send(`${path}?${search}`, schema);
  }

  post<T>(path: string, schema: z.ZodType<T>, body: object): Promise<T> {
    return this.send(path, schema, JSON.stringify(body));
  }

  private async send<T>(path: string, schema: z.ZodType<T>, body?: string): Promise<T> {
    const { url, token } = this;
    const response = await sendRequest(`${url}${API_ROOT}${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${token}`, ...(body && { "content-type": "application/json" }) },
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch((error) => {
      if (error instanceof ProxyFailure) {
        throw new UserError(`Cannot reach the service at ${url}: ${error.message}. To go direct, add it to NO_PROXY.`);
      }
      const cause = codeOf(error.cause) ?? messageOf(error.cause ?? error);
      throw new UserError(`The service at ${url} does not answer (${cause}). Check --url, and that it runs.`);
    });
    const answer: unknown = await response.json().catch(() => undefined);
    if (response.ok && schema.safeParse(answer).success) return answer as T;
    const error = problemSchema.safeParse(answer).data?.error;
    if (error) throw response.status === 404 ? new ApiNotFound(error) : new UserError(error);
    throw new UserError(`${url} does not answer as this release's service (HTTP ${response.status}). Check --url.`);
  }
}

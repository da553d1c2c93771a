import { readFileSync } from "node:fs";
import { z } from "zod";
import { codeOf, messageOf, UserError } from "../../core/errors.ts";
import type { Remote } from "../git/remote.ts";
import { sendRequest } from "../http/send.ts";
import { VERSION } from "../process.ts";

export interface GiteaAccountOptions {
  giteaUrl?: string;
  giteaTokenFile?: string;
}

const TOKEN_SCOPES = "write:repository, write:issue and read:user";
const REQUEST_TIMEOUT_MS = 30_000;
/** The most that a server gives by default. */
const PAGE_SIZE = 50;
const MAX_CAUSE_LENGTH = 500;

const accountSchema = z.object({ id: z.number(), login: z.string() });
export type GiteaAccount = z.infer<typeof accountSchema>;

/** `status` is absent if no answer came. */
export class GiteaFailure extends UserError {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }

  /** Waiting may mend it. */
  get isOutage(): boolean {
    return this.status === undefined || this.status === 429 || this.status >= 500;
  }
}

/** Returns undefined on a 404: the resource is missing, or hidden from this account. */
export async function unlessMissing<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof GiteaFailure && error.status === 404) return undefined;
    throw error;
  }
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function innermostCause(error: unknown): string {
  return error instanceof Error && error.cause ? innermostCause(error.cause) : messageOf(error);
}

/** One account on a Gitea or Forgejo server. */
export class GiteaClient {
  readonly url: string;
  private readonly tokenFile: string;
  private known: { token: string; account: GiteaAccount } | undefined;

  constructor({ giteaUrl, giteaTokenFile }: GiteaAccountOptions) {
    if (!giteaUrl || !giteaTokenFile) throw new UserError("Gitea needs both --gitea-url and --gitea-token-file.");
    const { origin, pathname, username, password } = new URL(giteaUrl);
    if (username || password) throw new UserError("--gitea-url must not hold a user or a password. Leave them out.");
    this.url = origin + pathname.replace(/(?:\/api\/v1)?\/*$/, "");
    this.tokenFile = giteaTokenFile;
    this.token();
  }

  /** Whose token it is. */
  async account(): Promise<GiteaAccount> {
    const token = this.token();
    if (this.known?.token === token) return this.known.account;
    const account = await unlessMissing(this.get("/user", accountSchema));
    if (!account) throw this.notGitea(404);
    this.known = { token, account };
    return account;
  }

  /** It is built from the configured URL, so the token goes nowhere else, whatever a payload says. */
  remote(fullName: string): Required<Pick<Remote, "url" | "authorization">> {
    const authorization = `Basic ${Buffer.from(`highwater:${this.token()}`).toString("base64")}`;
    return { url: `${this.url}/${fullName}.git`, authorization };
  }

  get<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    return this.request("GET", path, undefined, schema);
  }

  /** Reads until a page is empty, since a server may give fewer than it is asked for. */
  async list<T>(path: string, page: z.ZodType<T[] | null>, maxPages = Number.POSITIVE_INFINITY): Promise<T[]> {
    const all: T[] = [];
    for (let number = 1; number <= maxPages; number++) {
      const items = await this.get(`${path}${path.includes("?") ? "&" : "?"}limit=${PAGE_SIZE}&page=${number}`, page);
      if (!items?.length) break;
      all.push(...items);
    }
    return all;
  }

  async write(method: "POST" | "PATCH" | "DELETE", path: string, body?: object): Promise<void> {
    await this.request(method, path, body, z.unknown());
  }

  async request<T>(method: string, path: string, body: object | undefined, schema: z.ZodType<T>): Promise<T> {
    const headers = { authorization: `token ${this.token()}`, "content-type": "application/json" };
    const reply = await this.send(`${this.url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const { data, error } = schema.safeParse(jsonIn(reply.toString()));
    if (error) throw this.notGitea(200, `${method} ${path}`);
    return data;
  }

  /** Returns the body of a successful answer, or throws `GiteaFailure`. */
  async send(url: string, init: RequestInit & { headers: Record<string, string> }): Promise<Buffer> {
    const headers = { ...init.headers, "user-agent": `highwater/${VERSION}` };
    let response: Response;
    let body: Buffer;
    try {
      const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
      // A followed redirect would turn a write into a read that succeeds.
      response = await sendRequest(url, { ...init, headers, signal, redirect: "manual" });
      body = Buffer.from(await response.arrayBuffer());
    } catch (error) {
      throw new GiteaFailure(`Gitea does not answer at ${this.url} (${innermostCause(error)}). Check --gitea-url.`);
    }
    if (response.ok) return body;
    const said = z.object({ message: z.string() }).safeParse(jsonIn(body.toString())).data?.message ?? "";
    throw this.failure(`${init.method} ${new URL(url).pathname}`, response, said.slice(0, MAX_CAUSE_LENGTH));
  }

  private failure(request: string, { status, headers }: Response, said: string): GiteaFailure {
    const failed = (text: string): GiteaFailure => new GiteaFailure(text, status);
    if (status === 401) {
      return failed(`Gitea at ${this.url} rejects the token in ${this.tokenFile}. Make one with ${TOKEN_SCOPES}.`);
    }
    if (status < 400) return failed(`${request} is redirected to ${headers.get("location")}. Check --gitea-url.`);
    const advice = status === 403 ? ` The token needs ${TOKEN_SCOPES}, and its account needs write access.` : "";
    return failed(`Gitea answered ${request} with HTTP ${status}${said && ` (${said})`}.${advice}`);
  }

  private notGitea(status: number, request = "GET /user"): GiteaFailure {
    const advice = "Give --gitea-url the address of the server's start page.";
    return new GiteaFailure(`${this.url} does not answer ${request} as Gitea's API does. ${advice}`, status);
  }

  /** It is read at each use, so that a new token needs no restart. */
  private token(): string {
    let token: string;
    try {
      token = readFileSync(this.tokenFile, "utf8").trim();
    } catch (error) {
      throw new UserError(`Cannot read Gitea's token from ${this.tokenFile} (${codeOf(error)}).`);
    }
    if (/^[!-~]+$/.test(token)) return token;
    throw new UserError(`${this.tokenFile} must hold one of Gitea's access tokens, and nothing else.`);
  }
}

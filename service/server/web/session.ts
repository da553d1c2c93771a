import { type KeyObject, randomUUID } from "node:crypto";
import type { CookieOptions, Request, Response } from "express";
import type { Reader } from "../../core/access/grant.ts";
import { type GroupRole, grantsOfGroups } from "../../core/access/group-roles.ts";
import { LONGEST_SESSION_MS } from "../../infra/auth/oidc-settings.ts";
import { signCookie } from "../../infra/auth/signed-cookie.ts";
import { authenticate, holderOf, NEW_TOKEN_ADVICE, RejectedToken, type Token } from "../../infra/auth/tokens.ts";
import type { Database } from "../../infra/store/database.ts";
import { deleteSession, findSession, saveSession } from "../../infra/store/session-store.ts";
import { cookieOf, SESSION_COOKIE, sessionGiven, TOKEN_COOKIE, tokenGiven } from "../http/tokens.ts";

const ANY_ORIGIN = "http://highwater.invalid";

/** The message is empty for someone who has only not signed in yet. */
export class NotSignedIn extends Error {
  constructor(
    readonly status: 401 | 403 | 502,
    message: string,
    /** Where to go after signing in, if not to the page that was asked for. */
    readonly next?: string,
  ) {
    super(message);
  }
}

/**
 * A pasted token is its own session, so revoking it ends that on every replica. A sign-in through the provider is a row
 * in the database.
 */
export class Sessions {
  /** The public URL's path, with no slash at its end. */
  readonly prefix: string;
  readonly cookie: CookieOptions;

  constructor(
    private readonly secret: KeyObject,
    private readonly database: Database,
    private readonly roles: GroupRole[],
    publicUrl = ANY_ORIGIN,
  ) {
    const { pathname, protocol } = new URL(publicUrl);
    this.prefix = pathname.replace(/\/+/g, "/").replace(/\/$/, "");
    // Lax, so that a link in a chat message opens signed in.
    this.cookie = { httpOnly: true, sameSite: "lax", secure: protocol === "https:", path: this.prefix || "/" };
  }

  async readerOf(request: Request): Promise<Reader> {
    const given = tokenGiven(request);
    if (given) return holderOf(await this.reader(given));
    if (!cookieOf(request, SESSION_COOKIE)) throw new NotSignedIn(401, "");
    const id = sessionGiven(this.secret, request);
    const session = id && (await findSession(this.database, id));
    if (!session) throw new NotSignedIn(401, "Your session has ended. Sign in again.");
    // Roles are worked out each time, so a changed --oidc-role holds for those who are signed in.
    const grants = grantsOfGroups(this.roles, session.groups);
    if (grants.length === 0) throw new NotSignedIn(403, "None of your groups has a role here any more.");
    return { id: session.id, name: session.name, grants };
  }

  async startWithToken(request: Request, response: Response, given: unknown): Promise<void> {
    const text = typeof given === "string" ? given.trim() : "";
    if (!text) throw new NotSignedIn(401, "Paste a token to sign in.");
    const { expires = Number.POSITIVE_INFINITY } = await this.reader(text);
    await this.endUserSession(request, response);
    response.cookie(TOKEN_COOKIE, text, { ...this.cookie, maxAge: Math.min(LONGEST_SESSION_MS, expires - Date.now()) });
  }

  async startForUser(response: Response, name: string, groups: string[], lifetimeMs: number): Promise<void> {
    const id = randomUUID();
    await saveSession(this.database, { id, name, groups, expires: Date.now() + lifetimeMs });
    const value = signCookie(this.secret, "session", { id }, lifetimeMs);
    response.cookie(SESSION_COOKIE, value, { ...this.cookie, maxAge: lifetimeMs });
  }

  async end(request: Request, response: Response): Promise<void> {
    response.clearCookie(TOKEN_COOKIE, this.cookie);
    await this.endUserSession(request, response);
  }

  private async endUserSession(request: Request, response: Response): Promise<void> {
    if (cookieOf(request, SESSION_COOKIE)) response.clearCookie(SESSION_COOKIE, this.cookie);
    const id = sessionGiven(this.secret, request);
    if (id) await deleteSession(this.database, id);
  }

  private async reader(text: string): Promise<Token> {
    const token = await authenticate(this.secret, this.database, text).catch((error: unknown) => {
      if (!(error instanceof RejectedToken)) throw error;
      throw new NotSignedIn(401, error.message.replace(NEW_TOKEN_ADVICE, "").trim());
    });
    if (token.role === "hook")
      throw new NotSignedIn(403, "A hook's token reads nothing. Use a viewer's, an operator's or an admin's.");
    return token;
  }
}

/** `wanted` if it is a path on this site, as a browser would read it. Else the first page. */
export function localPath(wanted: unknown): string {
  if (typeof wanted !== "string" || !wanted.startsWith("/") || !URL.canParse(wanted, ANY_ORIGIN)) return "/";
  const { origin, pathname, search } = new URL(wanted, ANY_ORIGIN);
  return origin === ANY_ORIGIN && !pathname.startsWith("//") ? pathname + search : "/";
}

import type { KeyObject } from "node:crypto";
import type { CookieOptions, Request, Response } from "express";
import type { Reader } from "../../core/access/grant.ts";
import { authenticate, holderOf, NEW_TOKEN_ADVICE, RejectedToken, type Token } from "../../infra/auth/tokens.ts";
import type { Database } from "../../infra/store/database.ts";
import { SESSION_COOKIE, tokenGiven } from "../http/tokens.ts";

const LONGEST_SESSION_MS = 30 * 24 * 3_600_000;
const ANY_ORIGIN = "http://highwater.invalid";

/** The message is empty for someone who has only not signed in yet. */
export class NotSignedIn extends Error {
  constructor(
    readonly status: 401 | 403,
    message: string,
  ) {
    super(message);
  }
}

/** The session is the token itself, so revoking the token ends it on every replica. */
export class Sessions {
  /** The public URL's path, with no slash at its end. */
  readonly prefix: string;
  private readonly cookie: CookieOptions;

  constructor(
    private readonly secret: KeyObject,
    private readonly database: Database,
    publicUrl = ANY_ORIGIN,
  ) {
    const { pathname, protocol } = new URL(publicUrl);
    this.prefix = pathname.replace(/\/+/g, "/").replace(/\/$/, "");
    // Lax, so that a link in a chat message opens signed in.
    this.cookie = { httpOnly: true, sameSite: "lax", secure: protocol === "https:", path: this.prefix || "/" };
  }

  async readerOf(request: Request): Promise<Reader> {
    const given = tokenGiven(request);
    if (!given) throw new NotSignedIn(401, "");
    return holderOf(await this.reader(given));
  }

  async start(response: Response, given: unknown): Promise<void> {
    const text = typeof given === "string" ? given.trim() : "";
    if (!text) throw new NotSignedIn(401, "Paste a token to sign in.");
    const { expires = Number.POSITIVE_INFINITY } = await this.reader(text);
    response.cookie(SESSION_COOKIE, text, {
      ...this.cookie,
      maxAge: Math.min(LONGEST_SESSION_MS, expires - Date.now()),
    });
  }

  end(response: Response): void {
    response.clearCookie(SESSION_COOKIE, this.cookie);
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

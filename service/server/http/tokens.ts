import type { KeyObject } from "node:crypto";
import type { Request } from "express";
import { verifyCookie } from "../../infra/auth/signed-cookie.ts";

export function bearerToken(request: Request): string | undefined {
  return /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1];
}

/** Holds a token that was pasted into the page. */
export const TOKEN_COOKIE = "highwater_token";
/** Names the session of someone who signed in through the provider. */
export const SESSION_COOKIE = "highwater_session";

export function cookieOf({ headers }: Request, name: string): string | undefined {
  return new RegExp(`(?:^|; *)${name}=([^;]+)`).exec(headers.cookie ?? "")?.[1];
}

/** From the header or, for a browser, from its cookie. */
export function tokenGiven(request: Request): string | undefined {
  return bearerToken(request) ?? cookieOf(request, TOKEN_COOKIE);
}

/** The id of a session that this service began. Only the database knows whether it has ended. */
export function sessionGiven(secret: KeyObject, request: Request): string | undefined {
  return verifyCookie<{ id: string }>(secret, "session", cookieOf(request, SESSION_COOKIE))?.id;
}

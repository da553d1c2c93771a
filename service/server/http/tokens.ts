import type { Request } from "express";

export function bearerToken(request: Request): string | undefined {
  return /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1];
}

export const SESSION_COOKIE = "highwater_token";

/** From the header or, for a browser, from the session's cookie. */
export function tokenGiven(request: Request): string | undefined {
  const { headers } = request;
  return bearerToken(request) ?? new RegExp(`(?:^|; *)${SESSION_COOKIE}=([^;]+)`).exec(headers.cookie ?? "")?.[1];
}

import type { KeyObject } from "node:crypto";
import jwt from "jsonwebtoken";

const ALGORITHM = "HS256";

/** Each has an audience of its own, so that none passes for the other, or for a token. */
type Purpose = "session" | "sign-in";

/** A value that every replica can trust when a browser brings it back. */
export function signCookie(secret: KeyObject, purpose: Purpose, value: object, lifetimeMs: number): string {
  const expiresIn = Math.ceil(lifetimeMs / 1000);
  return jwt.sign(value, secret, { algorithm: ALGORITHM, audience: `highwater ${purpose}`, expiresIn });
}

/** Undefined if it is missing, damaged or too old. */
export function verifyCookie<T>(secret: KeyObject, purpose: Purpose, text: string | undefined): T | undefined {
  if (!text) return undefined;
  try {
    return jwt.verify(text, secret, { algorithms: [ALGORITHM], audience: `highwater ${purpose}` }) as T;
  } catch {
    return undefined;
  }
}

import { type KeyObject, randomUUID } from "node:crypto";
import jwt from "jsonwebtoken";
import { UserError } from "../errors.ts";

const ALGORITHM = "HS256";
const AUDIENCE = "highwater";

/** What a token lets its holder do. */
export interface Grant {
  role: "hook";
  repository: string;
}

export class RejectedToken extends UserError {}

export function checkName(name: string, what: string): string {
  if (name.length > 0 && name.length <= 500 && !/\p{Cc}/u.test(name)) return name;
  throw new UserError(`A ${what} must be 1 to 500 characters on one line.`);
}

export function mintToken(secret: KeyObject, grant: Grant): string {
  checkName(grant.repository, "repository's name");
  return jwt.sign(grant, secret, { algorithm: ALGORITHM, audience: AUDIENCE, jwtid: randomUUID() });
}

function grantIn(claims: unknown): Grant | undefined {
  const { role, repository } = (claims ?? {}) as Record<string, unknown>;
  return role === "hook" && typeof repository === "string" ? { role, repository } : undefined;
}

/** What a token says of itself, unchecked. */
export function peekToken(token: string): Grant | undefined {
  try {
    return grantIn(jwt.decode(token));
  } catch {
    return undefined;
  }
}

export function verifyToken(secret: KeyObject, token: string | undefined): Grant {
  const fix = 'Mint one with "highwater token", and install the hook again.';
  if (!token) throw new RejectedToken(`The request has no token. ${fix}`);
  let grant: Grant | undefined;
  try {
    grant = grantIn(jwt.verify(token, secret, { algorithms: [ALGORITHM], audience: AUDIENCE }));
  } catch {
    throw new RejectedToken(`The token is damaged, or was not made with this service's secret. ${fix}`);
  }
  if (!grant) throw new RejectedToken(`The token grants nothing that this service knows. ${fix}`);
  return grant;
}

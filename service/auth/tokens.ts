import { type KeyObject, randomUUID } from "node:crypto";
import jwt from "jsonwebtoken";
import { UserError } from "../errors.ts";

const ALGORITHM = "HS256";
const AUDIENCE = "highwater";

/** What a token lets its holder do. A hook's token is for one repository, or for all those of one host. */
export interface Grant {
  role: "hook";
  repository?: string;
  host?: string;
}

export interface Token extends Grant {
  id: string;
  /** Milliseconds since 1970. */
  expires?: number;
}

export class RejectedToken extends UserError {}

export const NEW_TOKEN_ADVICE = 'Mint one with "highwater token", and install the hook again.';

function checkGrant({ repository, host }: Grant): void {
  if (repository !== undefined && (!/^.{1,500}$/.test(repository) || /\p{Cc}|^@/u.test(repository))) {
    throw new UserError('A repository\'s name must be 1 to 500 characters on one line, and not start with "@".');
  }
  if (host !== undefined && !/^[\w.-]{1,100}$/.test(host)) {
    throw new UserError('A host\'s name must be 1 to 100 letters, digits, ".", "_" or "-".');
  }
  if (host === "github") throw new UserError('The name "github" is the GitHub App\'s. Choose another for this host.');
  if ((repository === undefined) === (host === undefined)) {
    throw new UserError("A hook's token is for one repository or one host. Give either --repository or --host.");
  }
}

/** `lifetime` is in milliseconds. */
export function mintToken(secret: KeyObject, grant: Grant, lifetime?: number): string {
  checkGrant(grant);
  const expiry = lifetime === undefined ? {} : { expiresIn: Math.ceil(lifetime / 1000) };
  return jwt.sign(grant, secret, { algorithm: ALGORITHM, audience: AUDIENCE, jwtid: randomUUID(), ...expiry });
}

function tokenIn(claims: unknown): Token | undefined {
  const { role, repository, host, jti, exp } = (claims ?? {}) as Record<string, unknown>;
  const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
  if (role !== "hook" || typeof jti !== "string" || !(text(repository) || text(host))) return undefined;
  const expires = typeof exp === "number" ? exp * 1000 : undefined;
  return { role, repository: text(repository), host: text(host), id: jti, expires };
}

/** What a token says of itself, unchecked. */
export function peekToken(token: string): Token | undefined {
  try {
    return tokenIn(jwt.decode(token));
  } catch {
    return undefined;
  }
}

/** Checks the signature and the expiry. Revocation is in the database. */
export function verifyToken(secret: KeyObject, text: string | undefined): Token {
  if (!text) throw new RejectedToken(`The request has no token. ${NEW_TOKEN_ADVICE}`);
  let token: Token | undefined;
  try {
    token = tokenIn(jwt.verify(text, secret, { algorithms: [ALGORITHM], audience: AUDIENCE }));
  } catch (error) {
    const cause =
      error instanceof jwt.TokenExpiredError
        ? `The token expired at ${error.expiredAt.toISOString()}.`
        : "The token is damaged, or was not made with this service's secret.";
    throw new RejectedToken(`${cause} ${NEW_TOKEN_ADVICE}`);
  }
  if (!token) throw new RejectedToken(`The token grants nothing that this service knows. ${NEW_TOKEN_ADVICE}`);
  return token;
}

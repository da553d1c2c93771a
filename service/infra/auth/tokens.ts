import type { KeyObject } from "node:crypto";
import { randomUUID } from "node:crypto";
import jwt from "jsonwebtoken";
import { type Grant, type Reader, ROLES } from "../../core/access/grant.ts";
import { UserError } from "../../core/errors.ts";
import { isRevoked } from "../store/auth-store.ts";
import type { Database } from "../store/database.ts";

const ALGORITHM = "HS256";
const AUDIENCE = "highwater";

/** The host names under which forges' repositories are kept. No hook's token can be minted for them. */
export const FORGE_HOSTS = ["github"];

/** A hook's token is for one repository or one host, never for a glob or for all. */
export interface TokenClaims extends Grant {
  /** Whose it is, for the audit list. */
  user?: string;
}

export interface Token extends TokenClaims {
  id: string;
  /** Milliseconds since 1970, like `expires`. */
  made: number;
  expires?: number;
}

export class RejectedToken extends UserError {}

export const NEW_TOKEN_ADVICE = 'Mint one with "highwater token", and install the hook again.';

export function holderOf(token: Token): Reader {
  const { id, user, role } = token;
  return { id, name: user ?? `${role} token ${id.slice(0, 8)}`, grants: [token] };
}

export function validateClaims({ role, repository, host, user }: TokenClaims): void {
  if (user !== undefined && (!/^\P{Cc}{1,100}$/u.test(user) || !user.trim())) {
    throw new UserError("A user's name must be 1 to 100 characters on one line.");
  }
  // Names that start with "@" belong to hosts and forges. A hook's token may not name such a repository.
  const isReserved = role === "hook" && repository?.startsWith("@");
  if (repository !== undefined && (isReserved || !/^.{1,500}$/.test(repository) || /\p{Cc}/u.test(repository))) {
    throw new UserError('A repository\'s name must be 1 to 500 characters on one line, and not start with "@".');
  }
  if (host !== undefined && !/^[\w.-]{1,100}$/.test(host)) {
    throw new UserError('A host\'s name must be 1 to 100 letters, digits, ".", "_" or "-".');
  }
  if (role === "hook" && FORGE_HOSTS.includes(host ?? "")) {
    throw new UserError(`The name "${host}" is the GitHub App's. Choose another for this host.`);
  }
  if (role !== "hook" && repository !== undefined && host !== undefined) {
    throw new UserError("Give either --repository or --host, not both.");
  }
  if (role === "hook" && (repository === undefined) === (host === undefined)) {
    throw new UserError("A hook's token is for one repository or one host. Give either --repository or --host.");
  }
}

/** `lifetime` is in milliseconds. */
export function mintToken(secret: KeyObject, claims: TokenClaims, lifetime?: number): string {
  validateClaims(claims);
  const expiry = lifetime === undefined ? {} : { expiresIn: Math.ceil(lifetime / 1000) };
  return jwt.sign(claims, secret, { algorithm: ALGORITHM, audience: AUDIENCE, jwtid: randomUUID(), ...expiry });
}

function tokenIn(claims: unknown): Token | undefined {
  const { role: claimed, repository, isGlob, host, user, jti, iat, exp } = (claims ?? {}) as Record<string, unknown>;
  const role = ROLES.find((name) => name === claimed);
  const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
  if (!role || typeof jti !== "string" || (role === "hook" && !text(repository) && !text(host))) return undefined;
  const expires = typeof exp === "number" ? exp * 1000 : undefined;
  const scope = { repository: text(repository), isGlob: isGlob === true, host: text(host) };
  return { role, ...scope, user: text(user), id: jti, made: typeof iat === "number" ? iat * 1000 : 0, expires };
}

/** Decodes a token without verifying it. */
export function peekToken(token: string): Token | undefined {
  try {
    return tokenIn(jwt.decode(token));
  } catch {
    return undefined;
  }
}

/** Verifies the signature and the expiry. `authenticate` also looks for a revocation. */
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

/** Revocation is looked up each time, so it takes effect at once on every replica. */
export async function authenticate(secret: KeyObject, database: Database, text: string | undefined): Promise<Token> {
  const token = verifyToken(secret, text);
  if (await isRevoked(database, token.id)) throw new RejectedToken(`The token was revoked. ${NEW_TOKEN_ADVICE}`);
  return token;
}

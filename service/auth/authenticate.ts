import type { KeyObject } from "node:crypto";
import type { Database } from "../store/database.ts";
import { isRevoked } from "../store/revocations.ts";
import { NEW_TOKEN_ADVICE, RejectedToken, type Token, verifyToken } from "./tokens.ts";

/** Revocation is looked up each time, so it holds at once on every replica. */
export async function authenticate(secret: KeyObject, database: Database, text: string | undefined): Promise<Token> {
  const token = verifyToken(secret, text);
  if (await isRevoked(database, token.id)) throw new RejectedToken(`The token was revoked. ${NEW_TOKEN_ADVICE}`);
  return token;
}

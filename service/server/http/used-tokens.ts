import type { KeyObject } from "node:crypto";
import type { RequestHandler } from "express";
import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import { RejectedToken, verifyToken } from "../../infra/auth/tokens.ts";
import type { Database } from "../../infra/store/database.ts";
import { recordToken } from "../../infra/store/token-store.ts";
import { tokenGiven } from "./tokens.ts";

const TOKENS_REMEMBERED = 10_000;
/** Commands mint such tokens for their own requests, and would fill the list. */
const THROWAWAY_MS = 5 * 60_000;

/**
 * Lists the tokens that were minted without a database, or by an earlier release. It writes once for each token and
 * process, after the reply, so no push waits for it.
 */
export function recordUsedTokens(secret: KeyObject, database: Database, log: Logger): RequestHandler {
  const seen = new LRUCache<string, true>({ max: TOKENS_REMEMBERED });
  const record = async (text: string): Promise<void> => {
    const token = verifyToken(secret, text);
    if ((token.expires ?? Infinity) - token.made > THROWAWAY_MS) await recordToken(database, token);
    seen.set(text, true);
  };
  const failed = (err: unknown): void => {
    if (!(err instanceof RejectedToken)) log.warn({ err }, "could not put a token on the list");
  };
  return (request, response, next) => {
    const text = tokenGiven(request);
    if (text && !seen.get(text)) response.once("close", () => record(text).catch(failed));
    next();
  };
}

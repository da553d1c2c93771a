import type { KeyObject } from "node:crypto";
import type { RequestHandler } from "express";
import { LRUCache } from "lru-cache";
import { API_ROOT } from "../../app/queries/schemas/common.ts";
import { counted } from "../../core/format/text.ts";
import { RejectedToken, verifyToken } from "../../infra/auth/tokens.ts";
import { sessionGiven, tokenGiven } from "./tokens.ts";

const MINUTE_MS = 60_000;
/** A token evicted from the cache starts again with a full bucket. */
const TOKENS_REMEMBERED = 10_000;

export class RateLimited extends Error {
  constructor(
    perMinute: number,
    readonly seconds: number,
  ) {
    const limit = `${counted(perMinute, "request")} a minute`;
    super(`The token is over the rate limit of ${limit}. Try again in ${seconds} s, or raise --rate-limit.`);
  }
}

/** A bucket for each token, which holds one minute's requests and fills evenly. */
export class RateLimit {
  private readonly buckets = new LRUCache<string, { left: number; at: number }>({ max: TOKENS_REMEMBERED });

  constructor(private readonly perMinute: number) {}

  /** Throws `RateLimited` if the bucket is empty. That costs nothing, so a writer that keeps trying gets through. */
  spend(tokenId: string, now: number = performance.now()): void {
    const { perMinute } = this;
    const bucket = this.buckets.get(tokenId) ?? { left: perMinute, at: now };
    const left = Math.min(perMinute, bucket.left + ((now - bucket.at) * perMinute) / MINUTE_MS);
    if (left < 1) throw new RateLimited(perMinute, Math.ceil(((1 - left) * 60) / perMinute));
    this.buckets.set(tokenId, { left: left - 1, at: now });
  }
}

/** Rate-limits the API and the web pages. A request with no valid token or session is not counted, and is rejected later. */
export function limitReaders(limit: RateLimit, secret: KeyObject): RequestHandler {
  return (request, response, next) => {
    try {
      const token = tokenGiven(request);
      const id = token ? verifyToken(secret, token).id : sessionGiven(secret, request);
      if (id) limit.spend(id);
    } catch (error) {
      if (error instanceof RateLimited) {
        response.status(429).set({ "Retry-After": String(error.seconds), "Cache-Control": "no-store" });
        if (request.path.startsWith(`${API_ROOT}/`)) return void response.json({ error: error.message });
        return void response.type("text/plain").send(`${error.message}\n`);
      }
      if (!(error instanceof RejectedToken)) throw error;
    }
    next();
  };
}

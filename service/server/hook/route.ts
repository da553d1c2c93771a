import type { KeyObject } from "node:crypto";
import type { RequestHandler } from "express";
import { codeOf, messageOf, UserError } from "../../core/errors.ts";
import { authenticate, NEW_TOKEN_ADVICE, RejectedToken } from "../../infra/auth/tokens.ts";
import { CorruptPack } from "../../infra/git/mirror.ts";
import type { Metrics } from "../../infra/metrics/metrics.ts";
import type { Drain } from "../http/drain.ts";
import { type RateLimit, RateLimited } from "../http/rate-limit.ts";
import { bearerToken } from "../http/tokens.ts";
import { answerHook, type HookDeps } from "./answer.ts";
import { Body, LONGEST_TIMER_MS, RequestTooLarge, UploadCutOff } from "./body.ts";
import { type Reply, undecided } from "./reply.ts";
import { ReplyWriter } from "./reply-writer.ts";
import { MalformedRequest, parseRequest } from "./request.ts";

export interface HookRouteOptions extends HookDeps {
  metrics: Metrics;
  secret: KeyObject;
  maxRequestBytes: number;
  uploadIdle?: number;
  limit: RateLimit;
  drain: Drain;
}

export function hookRoute(options: HookRouteOptions): RequestHandler {
  const { database, metrics, log, secret, maxRequestBytes, uploadIdle, limit, drain } = options;
  return async (request, response) => {
    const body = new Body(request, maxRequestBytes, uploadIdle);
    const writer = new ReplyWriter(request, response);
    let repository: string | undefined;
    let isPush = true;
    const stopTimer = metrics.latency.startTimer();
    let answer: { status: number; reply: Reply };
    drain.begin();
    try {
      const token = await authenticate(secret, database, bearerToken(request));
      if (token.role !== "hook") throw new RejectedToken(`A ${token.role} token is no hook's. ${NEW_TOKEN_ADVICE}`);
      repository = token.repository ?? `@${token.host}`;
      const parsed = parseRequest(await body.head());
      isPush = parsed.phase === "pre-receive" && !parsed.isTrial;
      limit.spend(token.id);
      const pack = body.pack(parsed.answered.length > 0);
      const work = answerHook(options, token, parsed, pack, (commits) => writer.progress(commits));
      // After the deadline, the reply has been sent, so a failure can only be logged.
      work.catch((err) => {
        const level = err instanceof UploadCutOff ? "warn" : "error";
        if (response.writableEnded) log[level]({ repository, err }, "failed after the deadline");
      });
      answer = { status: 200, reply: await withDeadline(parsed.expires, work) };
    } catch (error) {
      answer = failure(error, isPush);
      if (error instanceof RateLimited) response.set("Retry-After", String(error.seconds));
      if (answer.status < 500) log.warn({ repository, cause: messageOf(error) }, "rejected a hook's request");
      else log.error({ repository, err: error }, "could not answer a hook");
      await body.drain();
    }
    drain.end(answer.reply.outcome === "need");
    if (isPush) stopTimer();
    if (isPush && answer.reply.isUndecided) metrics.decided("undecided");
    writer.end(answer.status, answer.reply);
  };
}

/** The work continues past the deadline, so that a retry finds the history already read. */
function withDeadline(expires: number, work: Promise<Reply>): Promise<Reply> {
  if (expires - Date.now() > LONGEST_TIMER_MS) return work;
  const cause =
    "The service did not decide within the deadline. It may be reading new history or a very large file: try again.";
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undecided("unavailable", cause)), expires - Date.now());
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

function failure(error: unknown, isPush: boolean): { status: number; reply: Reply } {
  const rejected = (status: number, cause: string): { status: number; reply: Reply } => ({
    status,
    reply: undecided("refuse", cause),
  });
  if (error instanceof RejectedToken) return rejected(401, error.message);
  if (error instanceof RequestTooLarge) return rejected(413, error.message);
  if (error instanceof UploadCutOff) return { status: 408, reply: undecided("unavailable", error.message) };
  if (error instanceof RateLimited) {
    // A rate-limited push is always refused. A post-receive report counts as an outage, so that the hook resends it.
    return { status: 429, reply: undecided(isPush ? "refuse" : "unavailable", error.message) };
  }
  if (codeOf(error) === "ERR_WORKER_OUT_OF_MEMORY") {
    return rejected(
      503,
      "Reading the files took more than the service's memory limit. Split the largest, or raise it.",
    );
  }
  if (error instanceof MalformedRequest) {
    return rejected(400, `The request is malformed: ${error.message}. Install the hook again.`);
  }
  if (error instanceof CorruptPack) {
    return rejected(400, `The pack is corrupt: ${error.message}. Push again; if it stays, run "git fsck" on the host.`);
  }
  if (error instanceof UserError) return rejected(400, error.message);
  // The cause goes only to the log: Renovate would mistake a network error's text for an outage of the git host.
  return { status: 503, reply: undecided("unavailable", "The service failed. Its log has the cause.") };
}

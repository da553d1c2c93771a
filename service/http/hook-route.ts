import type { KeyObject } from "node:crypto";
import type { Request, RequestHandler } from "express";
import { authenticate } from "../auth/authenticate.ts";
import { RejectedToken } from "../auth/tokens.ts";
import { messageOf, UserError } from "../errors.ts";
import type { Gate } from "../gate/gate.ts";
import { CorruptPack } from "../git/mirror.ts";
import { answerHook } from "../hook/answer.ts";
import { Body, RequestTooLarge } from "../hook/body.ts";
import { formatReply, type Reply, undecided } from "../hook/reply.ts";
import { MalformedRequest, parseRequest } from "../hook/request.ts";

export interface HookRouteOptions {
  gate: Gate;
  secret: KeyObject;
  maxRequestBytes: number;
}

/** Time left for the reply to reach the hook before it gives up. */
const REPLY_MARGIN_MS = 250;

export function bearerToken(request: Request): string | undefined {
  return /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1];
}

export function hookRoute({ gate, secret, maxRequestBytes }: HookRouteOptions): RequestHandler {
  return async (request, response) => {
    const body = new Body(request, maxRequestBytes);
    let repository: string | undefined;
    let answer: { status: number; reply: Reply };
    try {
      const token = await authenticate(secret, gate.database, bearerToken(request));
      repository = token.repository ?? `@${token.host}`;
      const parsed = parseRequest(await body.head());
      const work = answerHook(gate, token, parsed, body.pack());
      // Past the deadline, nobody else is left to hear of a failure.
      work.catch((err) => response.headersSent && gate.log.error({ repository, err }, "failed after the deadline"));
      answer = { status: 200, reply: await within(parsed.deadline, work) };
    } catch (error) {
      answer = failure(error);
      if (answer.status < 500) gate.log.warn({ repository, cause: messageOf(error) }, "rejected a hook's request");
      else gate.log.error({ repository, err: error }, "could not answer a hook");
      await body.drain();
    }
    response.status(answer.status).type("text/plain").end(formatReply(answer.reply));
  };
}

/** The work goes on past the deadline, so that a retry finds the history read. */
function within(deadline: number | undefined, work: Promise<Reply>): Promise<Reply> {
  if (deadline === undefined) return work;
  const cause =
    "The service did not decide within the deadline. It may be reading new history or a very large file: try again.";
  return new Promise((resolve, reject) => {
    const wait = Math.max(deadline - REPLY_MARGIN_MS, deadline / 2);
    const timer = setTimeout(() => resolve(undecided("unavailable", cause)), wait);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

function failure(error: unknown): { status: number; reply: Reply } {
  const rejected = (status: number, cause: string): { status: number; reply: Reply } => ({
    status,
    reply: undecided("refuse", cause),
  });
  if (error instanceof RejectedToken) return rejected(401, error.message);
  if (error instanceof RequestTooLarge) return rejected(413, error.message);
  if (error instanceof MalformedRequest) {
    return rejected(400, `The request is malformed: ${error.message}. Install the hook again.`);
  }
  if (error instanceof CorruptPack) {
    return rejected(400, `The pack is corrupt: ${error.message}. Push again; if it stays, run "git fsck" on the host.`);
  }
  if (error instanceof UserError) return rejected(400, error.message);
  // The cause stays in the log: Renovate would take a network error's words for an outage of the git host.
  return { status: 503, reply: undecided("unavailable", "The service failed. Its log has the cause.") };
}

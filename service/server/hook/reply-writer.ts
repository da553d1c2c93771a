import type { Request, Response } from "express";
import { FIRST_LINE, formatReply, type Reply } from "./reply.ts";

/** How long a hook that is still sending gets to read its reply, before the connection is closed. */
const GRACE_MS = 1000;

/** Sends the reply to one request of a hook. */
export class ReplyWriter {
  constructor(
    private readonly request: Request,
    private readonly response: Response,
  ) {}

  /** Does nothing during the upload, since a proxy stops passing on a request once its reply has begun. */
  progress(commits: number): void {
    const { request, response } = this;
    if (!request.complete || response.writableEnded) return;
    if (!response.headersSent) response.type("text/plain").set("X-Accel-Buffering", "no").write(FIRST_LINE);
    response.write(`progress ${commits}\n`);
  }

  /** After any progress, the status has gone out as 200. The hook goes by the outcome. */
  end(status: number, reply: Reply): void {
    const { request, response } = this;
    if (response.headersSent) response.end(formatReply(reply));
    else
      response
        .status(status)
        .type("text/plain")
        .end(`${FIRST_LINE}${formatReply(reply)}`);
    // Node does not end a request that has been answered, even when its connection closes. Git would wait for the rest.
    if (!request.complete) setTimeout(() => request.complete || request.destroy(), GRACE_MS).unref();
  }
}

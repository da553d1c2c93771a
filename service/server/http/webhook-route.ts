import { createHmac, timingSafeEqual } from "node:crypto";
import express, { type Router } from "express";
import type { Gate } from "../../app/gate/gate.ts";
import { MalformedDelivery, storeDelivery } from "../../forge/github/webhook.ts";

/** GitHub sends nothing larger. */
const MAX_PAYLOAD = "25mb";

function isSigned(secret: string, body: Buffer, signature = ""): boolean {
  const expected = Buffer.from(`sha256=${createHmac("sha256", secret).update(body).digest("hex")}`);
  const given = Buffer.from(signature);
  return given.length === expected.length && timingSafeEqual(given, expected);
}

function parseBody(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    throw new MalformedDelivery("The body is not JSON. Set the webhook's content type to application/json.");
  }
}

export function githubRoute({ database, jobs, log }: Gate, secret: string): Router {
  const raw = express.raw({ type: () => true, limit: MAX_PAYLOAD, inflate: false });
  return express.Router().post("/github/webhook", raw, async (request, response) => {
    const answer = (status: number, text: string): void =>
      void response.status(status).type("text/plain").send(`${text}\n`);
    const body: Buffer = request.body ?? Buffer.alloc(0);
    if (!isSigned(secret, body, request.get("x-hub-signature-256"))) {
      log.warn("rejected a delivery with a bad signature");
      return answer(401, "The signature is wrong. Give the App and HIGHWATER_GITHUB_WEBHOOK_SECRET the same secret.");
    }
    const event = request.get("x-github-event");
    if (!event) return answer(400, "The X-GitHub-Event header is missing.");
    try {
      const isStored = await storeDelivery(database, jobs, event, parseBody(body));
      log.debug({ event, delivery: request.get("x-github-delivery"), isStored }, "took a delivery");
      return isStored ? answer(202, "Stored.") : answer(200, "Ignored: Highwater does not act on this event.");
    } catch (error) {
      if (!(error instanceof MalformedDelivery)) throw error;
      return answer(400, error.message);
    }
  });
}

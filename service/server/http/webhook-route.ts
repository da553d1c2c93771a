import express, { type Router } from "express";

/** GitHub sends nothing larger. */
const MAX_PAYLOAD = "25mb";

export interface WebhookReceiver {
  webhookPath: string;
  /** Gets the body as it was sent, since the signature covers those bytes. Returns the status and the text to answer with. */
  receiveWebhook(header: (name: string) => string | undefined, body: Buffer): Promise<[number, string]>;
}

export function webhookRoute(receiver: WebhookReceiver): Router {
  const raw = express.raw({ type: () => true, limit: MAX_PAYLOAD, inflate: false });
  return express.Router().post(receiver.webhookPath, raw, async (request, response) => {
    const [status, text] = await receiver.receiveWebhook((name) => request.get(name), request.body ?? Buffer.alloc(0));
    response.status(status).type("text/plain").send(`${text}\n`);
  });
}

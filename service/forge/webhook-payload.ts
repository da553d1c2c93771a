import { createHmac, timingSafeEqual } from "node:crypto";
import { z } from "zod";
import { BadWebhook, type ForgeEvent } from "./forge.ts";

export const payloadCommit = z.string().regex(/^(?:[0-9a-f]{40}|[0-9a-f]{64})$/);
export const payloadText = z.string().regex(/^[^\0]+$/);
export const pushPayload = z.object({ ref: payloadText, before: payloadCommit, after: payloadCommit });

/** Whether `signature` is `prefix` and then the body's HMAC-SHA256 in hex. */
export function isSignedWith(secret: string, body: Buffer, signature = "", prefix = ""): boolean {
  const expected = Buffer.from(prefix + createHmac("sha256", secret).update(body).digest("hex"));
  const given = Buffer.from(signature);
  return given.length === expected.length && timingSafeEqual(given, expected);
}

export function payloadIn(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    throw new BadWebhook(400, "The body is not JSON. Set the webhook's content type to application/json.");
  }
}

export function parsePayload<T>(forge: string, schema: z.ZodType<T>, payload: unknown): T {
  const { data, error } = schema.safeParse(payload);
  if (!error) return data;
  const [issue] = error.issues;
  const place = issue?.path.join(".");
  throw new BadWebhook(400, `The payload is not as ${forge} sends it, at "${place}": ${issue?.message}`);
}

/** Undefined for a tag, and for a deletion. */
export function pushEventOf(
  { ref, before, after }: z.infer<typeof pushPayload>,
  pusher: string | undefined,
): ForgeEvent | undefined {
  if (!ref.startsWith("refs/heads/") || /^0+$/.test(after)) return undefined;
  const branch = ref.slice("refs/heads/".length);
  return { kind: "push", branch, push: { before: before.replace(/^0+$/, ""), after, pusher } };
}

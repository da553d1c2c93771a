import { createHmac, type KeyObject, randomUUID, timingSafeEqual } from "node:crypto";
import type { Reader } from "../../core/access/grant.ts";

// Each page that can act carries a proof. Another site cannot make one, and a form that is sent again has the same one.

function signed(secret: KeyObject, { id }: Reader, nonce: string): string {
  return `${nonce}.${createHmac("sha256", secret).update(`form ${id} ${nonce}`).digest("base64url")}`;
}

export function newProof(secret: KeyObject, reader: Reader): string {
  return signed(secret, reader, randomUUID());
}

export function isProofFor(secret: KeyObject, reader: Reader, proof: unknown): proof is string {
  if (typeof proof !== "string") return false;
  const [given, wanted] = [Buffer.from(proof), Buffer.from(signed(secret, reader, proof.split(".")[0] ?? ""))];
  return given.length === wanted.length && timingSafeEqual(given, wanted);
}

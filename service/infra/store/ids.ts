import { createHash } from "node:crypto";
import type { Writer } from "../../core/policy/types.ts";

/** A short, stable id that is safe in a URL. */
export function idOf(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 24);
}

export function isId(text: string): boolean {
  return /^[0-9a-f]{24}$/.test(text);
}

export function pinId(repository: string, branch: string, file: string, key: string): string {
  return idOf(repository, branch, file, key);
}

export function writerId(repository: string, { name, email, pusher, key }: Writer): string {
  return idOf(repository, name, email.toLowerCase(), pusher ?? "", key ?? "");
}

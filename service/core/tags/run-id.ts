import type { TagToken } from "./tokens.ts";

/**
 * How many first digits two ids must share, by their length. A short hash is all digits more often (one in 43 at eight
 * characters), and a tag is compared with a pin's whole history, so short ids must share more.
 */
const SHARED_DIGITS: ReadonlyMap<number, number> = new Map([
  [8, 4],
  [9, 4],
  [10, 3],
  [11, 3],
  [12, 3],
]);

/**
 * Names the ids that this one can be ordered against, or is "" if it is no id. CI run ids that are close in time have
 * one length and start alike, which two hashes rarely do.
 */
export function runIdGroup({ text }: TagToken): string {
  const shared = SHARED_DIGITS.get(text.length);
  return shared && /^[1-9]\d+$/.test(text) ? text.slice(0, shared).padEnd(text.length, "x") : "";
}

/** In `7312004519-2` the last number counts attempts at one run, and starts again with the next run. */
export function hasAttempt(tokens: TagToken[], index: number): boolean {
  const id = tokens[index];
  const next = tokens[index + 1];
  return id?.kind === "digits" && runIdGroup(id) !== "" && next?.kind === "number" && next.text.length === 1;
}

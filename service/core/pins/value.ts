import type { PlacedPin } from "./types.ts";

type Value = Pick<PlacedPin, "tag" | "digest">;

/** What a script writes for a variable that is not set. */
const UNSET = /^(?:null|undefined|none)$/i;

export function pinValue({ tag, digest }: Value): string {
  return digest ? `${tag}@${digest}` : tag;
}

export function isUnset(tag: string): boolean {
  return UNSET.test(tag);
}

/** No tag means `latest` too. */
export function isLatest(tag: string): boolean {
  return tag === "latest" || tag === "";
}

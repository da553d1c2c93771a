import type { PinKind } from "../pins/kind.ts";
import type { PlacedPin } from "../pins/types.ts";

/** A pin's name, followed by its kind unless it is an image. */
export function withKind(name: string, kind: PinKind = "image"): string {
  return kind === "image" ? name : `${name} (${kind})`.trim();
}

export function imageText(image: string, kind: PinKind = "image"): string {
  return image ? withKind(image, kind) : `(unnamed ${kind === "other" ? "version" : kind})`;
}

/** A tag and digest for display, with the digest shortened. */
export function valueText({ tag, digest }: Pick<PlacedPin, "tag" | "digest">): string {
  return digest ? `${tag}@${digest.replace(/^(\w+:[0-9a-f]{12})[0-9a-f]+$/, "$1")}` : tag || "(no tag)";
}

/** Such as "2025-03-01 09:30", in UTC. */
export function minuteText(time: number): string {
  return new Date(time).toISOString().slice(0, 16).replace("T", " ");
}

export function dayText(time: number): string {
  return minuteText(time).slice(0, 10);
}

export function shortId(commit: string): string {
  return commit.slice(0, 7);
}

export function utcText(time: number): string {
  return `${minuteText(time)} UTC`;
}

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}

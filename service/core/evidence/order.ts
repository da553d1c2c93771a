import { counted } from "../format/text.ts";
import { isoTime, shortId, valueText } from "../format/values.ts";
import type { ValueFacts } from "../ledger/evidence.ts";
import { isOrdered } from "../tags/order.ts";
import type { Direction, OrderSpec, TagOrder } from "../tags/types.ts";
import { hashesIn } from "./hashes.ts";
import type { Provenance } from "./types.ts";

/** A tag and digest, with what is known of its image. */
export interface Value {
  tag: string;
  digest: string;
  facts?: ValueFacts;
}

/** A direction, and what decided it. */
export interface Ordering {
  direction: Direction;
  by: "tags" | "source" | "registry" | "built";
}

export interface OrderContext {
  spec: OrderSpec;
  order: TagOrder;
  ancestry: Provenance["ancestry"];
  /** The digest that the registry has for the tag of `to`. */
  current?: string;
}

/** Reproducible builds set the date to 1970 or 1980. */
export function isBuildTime(time: number | undefined): time is number {
  return time !== undefined && time >= Date.UTC(2000, 0);
}

export function byAncestry(
  from: ValueFacts | undefined,
  to: ValueFacts | undefined,
  ancestry: Provenance["ancestry"],
): Direction | undefined {
  return from?.commit && to?.commit && ancestry(from.commit.id, to.commit.id);
}

export function byCreation(from: ValueFacts | undefined, to: ValueFacts | undefined): Direction {
  const [a, b] = [from?.created, to?.created];
  if (a === b || !isBuildTime(a) || !isBuildTime(b)) return "unordered";
  return a < b ? "up" : "down";
}

/** One short hash in thirty has no letter, and the tags' order takes it for a number. */
function isNumberLikeHash({ tag, facts }: Value): boolean {
  return hashesIn(tag).some((hash) => tag.endsWith(hash) && /^\D*\d+$/.test(tag) && facts?.commit?.id.startsWith(hash));
}

/** The tags decide. Where they give no order, the first kind of evidence that applies does. */
export function orderValues(from: Value, to: Value, { spec, order, ancestry, current }: OrderContext): Ordering {
  const byTags: Ordering = { direction: order.compare(from.tag, to.tag), by: "tags" };
  if (spec === "none") return byTags;
  const hasOrder = isOrdered(byTags.direction);
  if (hasOrder && spec !== "source" && !(isNumberLikeHash(from) && isNumberLikeHash(to))) return byTags;
  const direction = byAncestry(from.facts, to.facts, ancestry);
  if (isOrdered(direction) || (hasOrder && direction === "unordered")) return { direction, by: "source" };
  if (hasOrder) return byTags;
  if (isNewDigest(from, to) && (current === from.digest || current === to.digest)) {
    return { direction: current === to.digest ? "up" : "down", by: "registry" };
  }
  const byTime = spec === "built" ? byCreation(from.facts, to.facts) : undefined;
  return isOrdered(byTime) ? { direction: byTime, by: "built" } : byTags;
}

export function isNewDigest(from: Value, to: Value): boolean {
  return to.tag !== "" && from.tag === to.tag && from.digest !== "" && to.digest !== "" && from.digest !== to.digest;
}

/** The sentence that says why `lower` is below `higher`. Undefined if the tags show it. */
export function reasonBelow(
  lower: Value,
  higher: Value,
  by: Ordering["by"],
  provenance: Provenance,
): string | undefined {
  const [a, b] = [lower.facts ?? {}, higher.facts ?? {}];
  if (by === "source" && a.commit && b.commit) {
    const count = provenance.distance(a.commit.id, b.commit.id);
    const before = count === undefined ? "before" : `${counted(count, "commit")} before`;
    return `${shortId(a.commit.id)} is ${before} ${shortId(b.commit.id)} in ${b.commit.source}.`;
  }
  if (by === "built" && a.created && b.created) {
    return `${valueText(lower)} was built at ${isoTime(a.created)}, and ${valueText(higher)} at ${isoTime(b.created)}.`;
  }
  if (by !== "registry") return undefined;
  return `The registry has ${valueText(higher)} for that tag now, so ${valueText(lower)} is stale.`;
}

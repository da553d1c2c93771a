import { groupBy } from "../group-by.ts";
import type { Selector } from "../ledger/image-policies.ts";
import type { PlacedPin } from "../pins/types.ts";
import type { OrderSpec, TagOrder, TagSelection } from "../tags/types.ts";
import type { Work } from "../work.ts";
import { orderFor } from "./pin-order.ts";

export const STANDINGS = ["highest", "behind", "unordered"] as const;

/** A version that some of an image's pins have. `order` is from `orderText`. */
export interface VersionInUse {
  tag: string;
  digest: string;
  order: string;
}

export interface Standing {
  standing: (typeof STANDINGS)[number];
  /** The highest tag in use that is above it. */
  behind: string | null;
}

type OrderParts = [OrderSpec, Pick<PlacedPin, "kind" | "order">, TagSelection | null];

/** What a pin's order of tags depends on, so that pins of many ledgers can be compared without loading any. */
export function orderText(spec: OrderSpec, { kind, order }: OrderParts[1], selector: Selector | undefined): string {
  const { by, pattern, extract, descending } = selector?.policy ?? {};
  return JSON.stringify([spec, { kind, order }, by ? { by, pattern, extract, descending } : null] satisfies OrderParts);
}

function orderFrom(text: string): TagOrder {
  const [spec, pin, policy]: OrderParts = JSON.parse(text);
  return orderFor(spec, pin, policy ? { policy } : undefined);
}

/** By family, the tags that no other is above. The order is partial, so there may be several. */
function* highestTags(tags: string[], order: TagOrder): Work<Map<string | undefined, string[]>> {
  const highest = new Map<string | undefined, string[]>();
  for (const [family, members] of groupBy(tags, (tag) => order.family(tag))) {
    let tops: string[] = [];
    for (const tag of members) {
      const directions = tops.map((top) => order.compare(top, tag));
      if (!directions.includes("down")) tops = [...tops.filter((_, index) => directions[index] !== "up"), tag];
      yield;
    }
    highest.set(family, tops);
  }
  return highest;
}

/**
 * How each version of one image stands among the others, by the order of the pins that have it. The highest come first,
 * then those behind them, descending, and then those with no order.
 */
export function* rankVersions<T extends VersionInUse>(versions: T[]): Work<(T & Standing)[]> {
  const tags = [...new Set(versions.map(({ tag }) => tag))].sort();
  const digests = new Set(versions.flatMap(({ digest }) => digest || []));
  const found: { version: T; order: TagOrder; behind: string | null }[] = [];
  for (const [text, own] of groupBy(versions, ({ order }) => order)) {
    const order = orderFrom(text);
    const highest = yield* highestTags(tags, order);
    for (const version of own) {
      const behind = highest.get(order.family(version.tag))?.find((top) => order.compare(version.tag, top) === "up");
      found.push({ version, order, behind: behind ?? null });
      yield;
    }
  }
  const trailing = groupBy(found, ({ behind }) => behind ?? undefined);
  const tops = [...trailing.keys()];
  const leading: (T & Standing)[] = [];
  const unordered: (T & Standing)[] = [];
  for (const { version, order } of found.filter(({ behind }) => behind === null)) {
    const isSame = (tag: string): boolean => order.compare(version.tag, tag) === "same";
    const isHighest = tops.some(isSame) || (digests.size < 2 && tags.every(isSame));
    (isHighest ? leading : unordered).push({ ...version, standing: isHighest ? "highest" : "unordered", behind: null });
    yield;
  }
  const signs = { up: 1, down: -1, same: 0, unordered: 0 };
  const behind = [...trailing.values()].flatMap((group) =>
    group
      .sort((a, b) => signs[a.order.compare(a.version.tag, b.version.tag)])
      .map((it): T & Standing => ({ ...it.version, standing: "behind", behind: it.behind })),
  );
  return [...leading, ...behind, ...unordered];
}

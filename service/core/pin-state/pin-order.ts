import type { PlacedPin } from "../pins/types.ts";
import { autoOrder } from "../tags/auto.ts";
import { withoutRanges } from "../tags/floating.ts";
import { isInferred, isOrdered, tagOrder } from "../tags/order.ts";
import type { Direction, OrderSpec, TagOrder, TagSelection } from "../tags/types.ts";

export interface PinOrder extends TagOrder {
  /** Whether Flux's order and ours contradict each other. Such tags count as unordered. */
  isDisputed?(from: string, to: string): boolean;
}

type OrderedPin = Pick<PlacedPin, "kind" | "order">;
type Selecting = { policy: TagSelection };

const combined = new WeakMap<TagOrder, PinOrder>();

const FINAL_STAMP = /(?<!\d)(?:1\d{9}|20\d{10}|20\d{12})$/;

/**
 * Compares trailing timestamps. Too unreliable as an order, but it catches a pattern that mistakes part of a hash for
 * the timestamp.
 */
function byFinalStamp(from: string, to: string): Direction {
  const [a, b] = [FINAL_STAMP.exec(from)?.[0], FINAL_STAMP.exec(to)?.[0]];
  if (!a || !b || a.length !== b.length || a === b) return "unordered";
  return a < b ? "up" : "down";
}

function compareByBoth(stated: TagOrder, from: string, to: string): Direction | "disputed" {
  const [theirs, auto] = [stated.compare(from, to), autoOrder.compare(from, to)];
  if (!isOrdered(theirs)) return auto;
  const ours = isOrdered(auto) ? auto : byFinalStamp(from, to);
  return isOrdered(ours) && ours !== theirs ? "disputed" : theirs;
}

function combine(stated: TagOrder): PinOrder {
  // Several rules ask about the same two tags.
  let last: { from: string; to: string; result: Direction | "disputed" } | undefined;
  const resultOf = (from: string, to: string): Direction | "disputed" => {
    if (last?.from !== from || last.to !== to) last = { from, to, result: compareByBoth(stated, from, to) };
    return last.result;
  };
  return {
    isDisputed: (from: string, to: string): boolean => resultOf(from, to) === "disputed",
    compare(from: string, to: string): Direction {
      const result = resultOf(from, to);
      return result === "disputed" ? "unordered" : result;
    },
    // The two orders group tags differently, so every ordered tag goes into one family.
    family: (tag: string): string | undefined =>
      (stated.family(tag) ?? autoOrder.family(tag)) === undefined ? undefined : "any",
    key(tag: string, depth: number): string | undefined {
      if (depth > 1) return autoOrder.key(tag, depth - 2);
      if (depth === 1) return autoOrder.family(tag) ?? "";
      const key = stated.key(tag, 0);
      // The final timestamp decides which of the stated order's results are disputed.
      return key === undefined ? "" : `${key} ${FINAL_STAMP.exec(tag)?.[0]}`;
    },
  };
}

/** With `auto`, the order that the repository configures for Flux comes first, and ours decides the remaining pairs. */
export function orderFor(spec: OrderSpec, pin: OrderedPin, selector: Selecting | undefined): PinOrder {
  const order = isInferred(spec) ? inferredOrder(pin, selector) : tagOrder(spec);
  return pin.kind ? withoutRanges(order) : order;
}

function inferredOrder(pin: OrderedPin, selector: Selecting | undefined): PinOrder {
  const { by, pattern, extract, descending } = selector?.policy ?? {};
  const statedSpec = by ? { by, pattern, extract, descending } : pin.order;
  if (!statedSpec) return autoOrder;
  const stated = tagOrder(statedSpec);
  const order = combined.get(stated) ?? combine(stated);
  combined.set(stated, order);
  return order;
}

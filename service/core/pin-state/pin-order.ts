import type { Selector } from "../ledger/image-policies.ts";
import type { PlacedPin } from "../pins/types.ts";
import { autoOrder } from "../tags/auto.ts";
import { withoutRanges } from "../tags/floating.ts";
import { tagOrder } from "../tags/order.ts";
import type { Direction, OrderSpec, TagOrder } from "../tags/types.ts";

export interface PinOrder extends TagOrder {
  /** Whether Flux's order and ours contradict each other. Such tags count as unordered. */
  isDisputed?(from: string, to: string): boolean;
}

const combined = new WeakMap<TagOrder, PinOrder>();

function isOrdered(direction: Direction): boolean {
  return direction === "up" || direction === "down";
}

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

function combine(stated: TagOrder): PinOrder {
  const isDisputed = (from: string, to: string): boolean => {
    const theirs = stated.compare(from, to);
    if (!isOrdered(theirs)) return false;
    const auto = autoOrder.compare(from, to);
    const ours = isOrdered(auto) ? auto : byFinalStamp(from, to);
    return isOrdered(ours) && ours !== theirs;
  };
  return {
    isDisputed,
    compare(from: string, to: string): Direction {
      const theirs = stated.compare(from, to);
      if (!isOrdered(theirs)) return autoOrder.compare(from, to);
      return isDisputed(from, to) ? "unordered" : theirs;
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
export function orderFor(spec: OrderSpec, pin: PlacedPin, selector: Selector | undefined): PinOrder {
  const order = spec === "auto" ? inferredOrder(pin, selector) : tagOrder(spec);
  return pin.kind ? withoutRanges(order) : order;
}

function inferredOrder(pin: PlacedPin, selector: Selector | undefined): PinOrder {
  const { by, pattern, extract, descending } = selector?.policy ?? {};
  const statedSpec = by ? { by, pattern, extract, descending } : pin.order;
  if (!statedSpec) return autoOrder;
  const stated = tagOrder(statedSpec);
  const order = combined.get(stated) ?? combine(stated);
  combined.set(stated, order);
  return order;
}

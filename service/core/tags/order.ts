import { LRUCache } from "lru-cache";
import { autoOrder } from "./auto.ts";
import { extractTag, patternProblem, requiredPrefix } from "./pattern.ts";
import { inRange } from "./range.ts";
import { alphabetical, numerical, type Scale, semverScale } from "./scales.ts";
import { cachedReader, sameOrUnordered } from "./text.ts";
import type { Direction, InferredOrder, OrderSpec, PatternOrder, TagOrder, TagSelection } from "./types.ts";

const noOrder: TagOrder = {
  compare: sameOrUnordered,
  family: (): undefined => undefined,
  key: (): undefined => undefined,
};

const orders = new LRUCache<string, TagOrder>({ max: 512 });

export function isInferred(spec: OrderSpec): spec is InferredOrder {
  return spec === "auto" || spec === "source" || spec === "built";
}

export function isOrdered(direction: Direction | undefined): direction is "up" | "down" {
  return direction === "up" || direction === "down";
}

/** Returns the order that a policy names. Equal specs share one order, and so its cache of parsed tags. */
export function tagOrder(spec: OrderSpec): TagOrder {
  if (isInferred(spec)) return autoOrder;
  if (spec === "none") return noOrder;
  const explicit: PatternOrder = typeof spec === "string" ? { by: spec } : spec;
  const { by, pattern = "", extract = "", descending = false } = explicit;
  const key = `${by} ${descending} ${pattern.length} ${pattern}${extract}`;
  let order = orders.get(key);
  if (!order) {
    order = explicitOrder({ by, pattern, extract, descending });
    orders.set(key, order);
  }
  return order;
}

function explicitOrder(spec: PatternOrder): TagOrder {
  if (spec.by === "semver") return orderOn(semverScale, spec);
  return spec.by === "numerical" ? orderOn(numerical, spec) : orderOn(alphabetical, spec);
}

function orderOn<Key>(scale: Scale<Key>, { by, pattern, extract, descending }: PatternOrder): TagOrder {
  const readMatching = cachedReader(2000, (tag: string): Key | undefined => {
    const text = extractTag(pattern, extract, tag);
    return text ? scale.read(text) : undefined;
  });
  // A new pattern is tried on a pin's whole history, and most of that fails at the first letters.
  const prefix = requiredPrefix(pattern ?? "");
  const read = (tag: string): Key | undefined => (tag.startsWith(prefix) ? readMatching(tag) : undefined);
  return {
    compare(from: string, to: string): Direction {
      const a = read(from);
      const b = read(to);
      const sign = a === undefined || b === undefined ? 0 : scale.compare(a, b);
      if (sign === 0) return sameOrUnordered(from, to);
      return (descending ? sign > 0 : sign < 0) ? "up" : "down";
    },
    family: (tag: string): string | undefined => (read(tag) === undefined ? undefined : by),
    key(tag: string, depth: number): string | undefined {
      const key = depth === 0 ? read(tag) : undefined;
      return key === undefined ? undefined : JSON.stringify(key);
    },
  };
}

/** Whether Flux could choose this tag. Undefined when the filter or the range cannot be read. */
export function selectsTag({ pattern, extract, range }: TagSelection, tag: string): boolean | undefined {
  if (pattern && (pattern.includes("${") || patternProblem(pattern))) return undefined;
  const text = extractTag(pattern, extract, tag);
  if (text === undefined) return false;
  return range === undefined ? true : inRange(range, text);
}

import { LRUCache } from "lru-cache";
import type { Direction } from "./types.ts";

/** Registries stop at 128 characters. Text beyond this limit is not read, and has no order. */
export const MAX_ORDERED_TAG_LENGTH = 65_536;

export function withoutDigest(tag: string): string {
  const at = tag.indexOf("@");
  return at < 0 ? tag : tag.slice(0, at);
}

/** False for a tag that says nothing of its image's age, whatever the order: absent, `latest`, or filled in later. */
export function canHaveOrder(tag: string): boolean {
  return tag !== "" && tag !== "latest" && tag.length <= MAX_ORDERED_TAG_LENGTH && !/\$|\{\{/.test(tag);
}

/** The answer for two tags of which neither is above the other. */
export function tie(from: string, to: string): Direction {
  return plain(from) === plain(to) ? "same" : "unordered";
}

function plain(tag: string): string {
  return withoutDigest(tag).replace(/^v\.?(?=\d)/i, "");
}

export function compareText(a: string, b: string): number {
  return a === b ? 0 : a < b ? -1 : 1;
}

export function withoutLeadingZeros(digits: string): string {
  return digits.replace(/^0+(?=\d)/, "");
}

/** Compares whole numbers of any size, given without leading zeros. */
export function compareDigits(a: string, b: string): number {
  return a.length - b.length || compareText(a, b);
}

/** Remembers what `read` makes of each tag, up to about `characters` of tags in all. */
export function cachedReader<T>(
  characters: number,
  read: (tag: string) => T | undefined,
): (tag: string) => T | undefined {
  const cache = new LRUCache<string, { value: T | undefined }>({
    maxSize: characters,
    maxEntrySize: 512,
    sizeCalculation: (_entry: unknown, tag: string): number => tag.length + 32,
  });
  return (tag: string): T | undefined => {
    const known = cache.get(tag);
    if (known) return known.value;
    const bare = withoutDigest(tag);
    if (!canHaveOrder(bare)) return undefined;
    // A tag is often a slice of a whole file, which the cache would keep alive. A copy is not.
    const copy = structuredClone(tag);
    const value = read(copy.slice(0, bare.length));
    cache.set(copy, { value });
    return value;
  };
}

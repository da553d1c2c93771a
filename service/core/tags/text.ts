import type { Direction } from "./types.ts";

/** Registries allow only 128 characters. A tag longer than this limit is not parsed, and has no order. */
export const MAX_ORDERED_TAG_LENGTH = 65_536;

function withoutDigest(tag: string): string {
  const at = tag.indexOf("@");
  return at < 0 ? tag : tag.slice(0, at);
}

/** False for a tag that has no order under any setting: empty, `latest`, too long, or a template. */
function canHaveOrder(tag: string): boolean {
  return tag !== "" && tag !== "latest" && tag.length <= MAX_ORDERED_TAG_LENGTH && !/\$|\{\{/.test(tag);
}

/** The result for two tags of which neither is higher. A `v` prefix and a digest are ignored. */
export function sameOrUnordered(from: string, to: string): Direction {
  return plainTag(from) === plainTag(to) ? "same" : "unordered";
}

/** Equal for tags that are the `same`. */
export function plainTag(tag: string): string {
  const bare = withoutDigest(tag);
  return bare[0] === "v" || bare[0] === "V" ? bare.replace(/^v\.?(?=\d)/i, "") : bare;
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

const MAX_CACHED_TAG_LENGTH = 256;

/** Caches `read` for at least the last `count` tags. Lookups are too frequent to pay for an LRU's bookkeeping. */
export function cachedReader<T>(count: number, read: (tag: string) => T | undefined): (tag: string) => T | undefined {
  let recent = new Map<string, { tag: string; value: T | undefined }>();
  let older = recent;
  return (tag: string): T | undefined => {
    let known = recent.get(tag);
    if (known) return known.value;
    known = older.get(tag);
    if (!known) {
      const bare = withoutDigest(tag);
      if (!canHaveOrder(bare)) return undefined;
      if (tag.length > MAX_CACHED_TAG_LENGTH) return read(bare);
      // Cache a copy: a tag is often a slice of a file's text, and would keep all of it in memory.
      const copy: string = JSON.parse(JSON.stringify(tag));
      known = { tag: copy, value: read(copy.slice(0, bare.length)) };
    }
    if (recent.size >= count) [older, recent] = [recent, new Map()];
    recent.set(known.tag, known);
    return known.value;
  };
}

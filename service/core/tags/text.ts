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

const LONGEST_REMEMBERED = 256;

/** Remembers what `read` makes of the last `count` tags or more. Judging asks too often to keep them in order of use. */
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
      if (tag.length > LONGEST_REMEMBERED) return read(bare);
      // A tag is often a slice of a whole file, which the cache would keep alive. A copy is not.
      const copy: string = JSON.parse(JSON.stringify(tag));
      known = { tag: copy, value: read(copy.slice(0, bare.length)) };
    }
    if (recent.size >= count) [older, recent] = [recent, new Map()];
    recent.set(known.tag, known);
    return known.value;
  };
}

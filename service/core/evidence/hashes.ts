import { cachedReader } from "../tags/text.ts";
import { isDateShaped } from "../tags/tokens.ts";

/** `git describe` puts g before a hash, and chartpress h. */
const HASH = /(?<![0-9a-z])(?:git|sha|g|h)?([0-9a-f]{7,64})(?![0-9a-z])/gi;
const EPOCH = /^1\d{9}(?:\d{3}){0,3}$/;
const MAX_HASHES = 4;
const cachedHashes = cachedReader(2000, findHashes);

/** The parts of a tag that may be a commit's id, in lower case. One with no letter may as well be a number. */
export function hashesIn(tag: string): string[] {
  return (tag.length >= 7 && cachedHashes(tag)) || [];
}

function findHashes(tag: string): string[] {
  const found = Array.from(tag.matchAll(HASH), ([, hash = ""]) => hash.toLowerCase());
  const isTimestamp = (hash: string): boolean =>
    (isDateShaped(hash) || EPOCH.test(hash)) && !tag.includes(`sha-${hash}`);
  return found.filter((hash) => !isTimestamp(hash)).slice(0, MAX_HASHES);
}

/** Whether the tag has a hash that cannot be a build number. */
export function isSurelyHashed(tag: string): boolean {
  return hashesIn(tag).some((hash) => /[a-f]/.test(hash));
}

import { findAnchor } from "./anchor.ts";
import { numbersOf, readSuffix, type Suffix } from "./suffix.ts";
import { isStamp, mayBeHash, stampDigits, type TagToken, tokenize } from "./tokens.ts";
import { PULL_REQUEST_WORDS, wordOf } from "./words.ts";

export interface ParsedTag extends Suffix {
  family: string;
  /** The digits of the stamp that decides, or an empty string when `version` does. */
  stamp: string;
  version: string[];
  /** A lone number that counts builds, and so has no order against a dotted version. */
  isBuild: boolean;
}

/** `05-01-2024` is in January or in May, and its first number says little either way. */
const YEAR_LAST_DATE = /(?:^|[^\d.])(?:[0-3]?\d[-_][0-3]?\d[-_]|0\d\.[0-3]\d\.|[1-3]\d\.0\d\.)20[1-3]\d(?![a-z\d])/i;

/** Reads a tag as a prefix, a version or stamp, and a suffix. Undefined when it has nothing to be ordered by. */
export function parseTag(tag: string): ParsedTag | undefined {
  const tokens = tokenize(tag) ?? [];
  const index = findAnchor(tokens);
  const anchor = tokens[index];
  if (!anchor) return undefined;
  const stamped = isStamp(anchor);
  if (!stamped && YEAR_LAST_DATE.test(tag)) return undefined;

  const after = tokens.slice(index + 1);
  const suffix = readSuffix(stamped ? after.filter((token) => !isStamp(token)) : after);
  const hashed = tokens.some(mayBeHash) && suffix.ahead === "0";
  const isBuild = !stamped && anchor.kind !== "dotted" && (hashed || anchor.text.length >= 3);
  // Words after a stamp, or after a counter with a hash, may name a branch just as a prefix does.
  const line = stamped || (isBuild && hashed) ? suffix.variant.replace(/ #\w*/g, "") : "";
  const scheme = stamped || anchor.kind === "digits" ? anchor.kind : "version";
  return {
    family: [scheme, prefixOf(tokens.slice(0, index)), line, suffix.pullRequest].join("/"),
    stamp: stamped ? stampDigits(anchor) : "",
    version: stamped ? [] : numbersOf(anchor),
    isBuild,
    ...suffix,
  };
}

function prefixOf(tokens: TagToken[]): string {
  const isSkipped = (token: TagToken, index: number): boolean =>
    (mayBeHash(token) || isStamp(token)) && !PULL_REQUEST_WORDS.has(wordOf(tokens[index - 1]));
  return tokens
    .filter((token, index) => !isSkipped(token, index))
    .map((token) => token.text)
    .join("-");
}

import { findAnchor } from "./anchor.ts";
import { numbersOf, readSuffix, type Suffix } from "./suffix.ts";
import { isTimestamp, mayBeHash, type TagToken, timestampDigits, tokenize } from "./tokens.ts";
import { PULL_REQUEST_WORDS, wordOf } from "./words.ts";

export interface ParsedTag extends Suffix {
  family: string;
  /** The digits of the timestamp that orders the tag, or "" if `version` orders it. */
  timestamp: string;
  version: string[];
  /** True for a build number, or a lone number with a suffix. It has no order against a dotted version. */
  isBuild: boolean;
}

/** A date with the year last cannot be ordered: `05-01-2024` may be in January or in May. */
const YEAR_LAST_DATE = /(?:^|[^\d.])(?:[0-3]?\d[-_][0-3]?\d[-_]|0\d\.[0-3]\d\.|[1-3]\d\.0\d\.)20[1-3]\d(?![a-z\d])/i;

/** Splits a tag into a prefix, a version or timestamp, and a suffix. Undefined if it has nothing to order it by. */
export function parseTag(tag: string): ParsedTag | undefined {
  const tokens = tokenize(tag) ?? [];
  const found = findAnchor(tokens);
  if (!found) return undefined;
  const { index, group } = found;
  const anchor = tokens[index] as TagToken;
  const hasTimestamp = isTimestamp(anchor);
  if (!hasTimestamp && YEAR_LAST_DATE.test(tag)) return undefined;

  const after = tokens.slice(index + 1);
  const suffix = readSuffix(hasTimestamp ? after.filter((token) => !isTimestamp(token)) : after);
  const hashed = tokens.some(mayBeHash) && suffix.ahead === "0";
  const isBuild = !hasTimestamp && anchor.kind !== "dotted" && (hashed || anchor.text.length >= 3);
  // Words after a timestamp that does not start the tag, or after a build number with a hash, may name a branch.
  const branch = (hasTimestamp ? index > 0 : isBuild && hashed) ? suffix.variant.replace(/ #\w*/g, "") : "";
  // In Java's `8u402` the joined part belongs to the version.
  const hasSuffix = Boolean(after[0]?.separator);
  const scheme = hasTimestamp || anchor.kind === "digits" ? anchor.kind : "version";
  return {
    family: [scheme, prefixOf(tokens.slice(0, index)), branch, suffix.pullRequest, group].join("/"),
    timestamp: hasTimestamp ? timestampDigits(anchor) : "",
    version: hasTimestamp ? [] : numbersOf(anchor),
    isBuild: isBuild || (anchor.kind === "number" && hasSuffix),
    ...suffix,
  };
}

function prefixOf(tokens: TagToken[]): string {
  const isSkipped = (token: TagToken, index: number): boolean =>
    (mayBeHash(token) || isTimestamp(token)) && !PULL_REQUEST_WORDS.has(wordOf(tokens[index - 1]));
  return tokens
    .filter((token, index) => !isSkipped(token, index))
    .map((token) => token.text)
    .join("-");
}

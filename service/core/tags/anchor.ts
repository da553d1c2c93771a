import { isStamp, mayBeHash, stampDigits, type TagToken } from "./tokens.ts";
import { COUNTER_WORDS, PULL_REQUEST_WORDS, TICKET_WORDS, wordOf } from "./words.ts";

/** Lengths at which git and registries abbreviate or print a hash. */
const HASH_LENGTHS: ReadonlySet<number> = new Set([7, 8, 9, 10, 12, 16, 32, 40, 64]);
/** Seconds before 2011. In a tag that has no other hash, these ten digits are the hash. */
const OLDER_THAN_CONTAINERS = /^1[0-2]\d{8}$/;
const YEAR_LAST = /^[0-3]\d[0-3]\d20[1-3]\d(?:\d{4}|\d{6})?$/;

/** The index of the token that decides a tag's order, or -1. What comes before it is the tag's prefix. */
export function findAnchor(tokens: TagToken[]): number {
  const find = (test: (token: TagToken, index: number) => boolean): number =>
    tokens.findIndex((token, index) => test(token, index) && !isName(tokens, index));

  const first = find((token) => token.kind === "dotted" && standsAlone(token));
  // In `cuda-12.1-v1.2.3` the first version names the variant.
  const marked = first > 0 ? find((token) => token.kind === "dotted" && token.marked) : -1;
  const version = marked >= 0 ? marked : first;
  const firstStamp = tokens.findIndex(isStamp);
  if (firstStamp >= 0) return version >= 0 && version < firstStamp ? version : decidingStamp(tokens);

  const afterHash = find((token, index) => token.kind === "number" && mayBeHash(tokens[index - 1]));
  if (version < 0 && afterHash >= 0) return afterHash;
  if (tokens[0]?.kind === "number" && !isName(tokens, 0)) return 0;
  const choices = [
    version,
    find((token) => token.kind === "number" && standsAlone(token)),
    find((token) => token.kind === "dotted"),
    find((token, index) => token.kind === "number" && COUNTER_WORDS.has(wordOf(tokens[index - 1]))),
    longCounter(tokens),
  ];
  return choices.find((index) => index >= 0) ?? -1;
}

function standsAlone(token: TagToken): boolean {
  return token.separator !== "" || token.marked;
}

/** True for the number of a pull request or a ticket (`pr-12`, `12-merge`, `OPS-12`). */
function isName(tokens: TagToken[], index: number): boolean {
  const token = tokens[index];
  const before = wordOf(tokens[index - 1]);
  if (token?.marked) return false;
  if (PULL_REQUEST_WORDS.has(before) || wordOf(tokens[index + 1]) === "merge") return true;
  if (token?.kind === "dotted" || before === "" || COUNTER_WORDS.has(before)) return false;
  return TICKET_WORDS.has(before) || /^[A-Z]{2,}$/.test(tokens[index - 1]?.text ?? "");
}

/** A short hash can look like a stamp, so the longest stamp wins, and the last of equally long ones. */
function decidingStamp(tokens: TagToken[]): number {
  const lengths = tokens.map((token) => (isStamp(token) ? stampDigits(token).length : 0));
  const index = lengths.lastIndexOf(lengths.reduce((a, b) => Math.max(a, b)));
  return OLDER_THAN_CONTAINERS.test(tokens[index]?.text ?? "") && !tokens.some(mayBeHash) ? -1 : index;
}

/** A long run of digits is a number, such as a pipeline's id, only where it is unlikely to be the tag's hash. */
function longCounter(tokens: TagToken[]): number {
  const hasHash = tokens.some((token) => token.kind === "hash");
  const runs = tokens.filter((token) => token.kind === "digits");
  const [run] = runs;
  if (!run || runs.length > 1 || run.text.startsWith("0") || YEAR_LAST.test(run.text)) return -1;
  const index = tokens.indexOf(run);
  const isNumber = (hasHash && run.text.length > 8) || !HASH_LENGTHS.has(run.text.length);
  return isNumber && !isName(tokens, index) ? index : -1;
}

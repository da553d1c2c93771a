import { isTimestamp, mayBeHash, type TagToken, timestampDigits } from "./tokens.ts";
import { COUNTER_WORDS, PULL_REQUEST_WORDS, TICKET_WORDS, wordOf } from "./words.ts";

/** Lengths at which git and registries abbreviate or print a hash. */
const HASH_LENGTHS: ReadonlySet<number> = new Set([7, 8, 9, 10, 12, 16, 32, 40, 64]);
/** Unix times before 2011. In a tag with no other hash, these ten digits are a hash and not a time. */
const OLDER_THAN_CONTAINERS = /^1[0-2]\d{8}$/;
const YEAR_LAST = /^[0-3]\d[0-3]\d20[1-3]\d(?:\d{4}|\d{6})?$/;

/** The index of the token that decides a tag's order, or -1. What comes before it is the tag's prefix. */
export function findAnchor(tokens: TagToken[]): number {
  const find = (test: (token: TagToken, index: number) => boolean): number =>
    tokens.findIndex((token, index) => test(token, index) && !isPullRequestOrTicket(tokens, index));

  const first = find((token) => token.kind === "dotted" && standsAlone(token));
  // In `cuda-12.1-v1.2.3` the first version names the variant.
  const prefixed = first > 0 ? find((token) => token.kind === "dotted" && token.hasVPrefix) : -1;
  const version = prefixed >= 0 ? prefixed : first;
  const firstTimestamp = tokens.findIndex(isTimestamp);
  if (firstTimestamp >= 0) return version >= 0 && version < firstTimestamp ? version : decidingTimestamp(tokens);

  const afterHash = find((token, index) => token.kind === "number" && mayBeHash(tokens[index - 1]));
  if (version < 0 && afterHash >= 0) return afterHash;
  if (tokens[0]?.kind === "number" && !isPullRequestOrTicket(tokens, 0)) return 0;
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
  return token.separator !== "" || token.hasVPrefix;
}

/** True for the number of a pull request or a ticket (`pr-12`, `12-merge`, `OPS-12`). */
function isPullRequestOrTicket(tokens: TagToken[], index: number): boolean {
  const token = tokens[index];
  const before = wordOf(tokens[index - 1]);
  if (token?.hasVPrefix) return false;
  if (PULL_REQUEST_WORDS.has(before) || wordOf(tokens[index + 1]) === "merge") return true;
  if (token?.kind === "dotted" || before === "" || COUNTER_WORDS.has(before)) return false;
  return TICKET_WORDS.has(before) || /^[A-Z]{2,}$/.test(tokens[index - 1]?.text ?? "");
}

/** A short hash can look like a timestamp, so the longest timestamp wins, and the last of equally long ones. */
function decidingTimestamp(tokens: TagToken[]): number {
  const lengths = tokens.map((token) => (isTimestamp(token) ? timestampDigits(token).length : 0));
  const index = lengths.lastIndexOf(lengths.reduce((a, b) => Math.max(a, b)));
  return OLDER_THAN_CONTAINERS.test(tokens[index]?.text ?? "") && !tokens.some(mayBeHash) ? -1 : index;
}

/** Finds a long run of digits that is a counter, such as a pipeline id, and is unlikely to be a hash. */
function longCounter(tokens: TagToken[]): number {
  const hasHash = tokens.some((token) => token.kind === "hash");
  const runs = tokens.filter((token) => token.kind === "digits");
  const [run] = runs;
  if (!run || runs.length > 1 || run.text.startsWith("0") || YEAR_LAST.test(run.text)) return -1;
  const index = tokens.indexOf(run);
  const isNumber = (hasHash && run.text.length > 8) || !HASH_LENGTHS.has(run.text.length);
  return isNumber && !isPullRequestOrTicket(tokens, index) ? index : -1;
}

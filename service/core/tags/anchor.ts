import { isLetterCounter } from "./letter-counter.ts";
import { hasAttempt, runIdGroup } from "./run-id.ts";
import { isTimestamp, mayBeHash, type TagToken, timestampDigits } from "./tokens.ts";
import { COUNTER_WORDS, PULL_REQUEST_WORDS, TICKET_WORDS, wordOf } from "./words.ts";

/** Lengths at which git and registries abbreviate or print a hash. */
const HASH_LENGTHS: ReadonlySet<number> = new Set([7, 8, 9, 10, 12, 16, 32, 40, 64]);
/** Unix times before 2011. In a tag with no other hash, these ten digits are a hash or a run id, and not a time. */
const OLDER_THAN_CONTAINERS = /^1[0-2]\d{8}$/;
const MINUTE_DIGITS = "202501011200".length;
const YEAR_LAST = /^[0-3]\d[0-3]\d20[1-3]\d(?:\d{4}|\d{6})?$/;

/** The token that decides a tag's order. What comes before it is the tag's prefix. */
export interface Anchor {
  index: number;
  /** For digits that may also be a hash, the only run ids that they are ordered against. Otherwise "". */
  group: string;
}

export function findAnchor(tokens: TagToken[]): Anchor | undefined {
  const index = anchorIndex(tokens);
  const token = tokens[index];
  if (!token) return undefined;
  if (!mayBeHashAnchor(tokens, token)) return { index, group: "" };
  const group = isPullRequestOrTicket(tokens, index) ? "" : runIdGroup(token);
  return group ? { index, group } : undefined;
}

function anchorIndex(tokens: TagToken[]): number {
  const find = (test: (token: TagToken, index: number) => boolean): number =>
    tokens.findIndex((token, index) => test(token, index) && !isPullRequestOrTicket(tokens, index));

  const first = find((token) => token.kind === "dotted" && standsAlone(token));
  // In `cuda-12.1-v1.2.3` the first version names the variant.
  const prefixed = first > 0 ? find((token) => token.kind === "dotted" && token.hasVPrefix) : -1;
  const version = prefixed >= 0 ? prefixed : first;
  const firstTimestamp = tokens.findIndex(isTimestamp);
  if (firstTimestamp >= 0) return version >= 0 && version < firstTimestamp ? version : decidingTimestamp(tokens);

  const run = longNumber(tokens);
  if (version < 0 && hasAttempt(tokens, run) && run < find((token) => token.kind === "number" && standsAlone(token)))
    return run;
  const afterHash = find((token, index) => token.kind === "number" && mayBeHash(tokens[index - 1]));
  if (version < 0 && afterHash >= 0) return afterHash;
  if (tokens[0]?.kind === "number" && !isPullRequestOrTicket(tokens, 0)) return 0;
  const choices = [
    version,
    find((token) => token.kind === "number" && standsAlone(token)),
    find((token) => token.kind === "dotted"),
    find((token, index) => token.kind === "number" && COUNTER_WORDS.has(wordOf(tokens[index - 1]))),
    run,
    find((_, index) => isLetterCounter(tokens, index, index === 1)),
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
  const longest = lengths.reduce((a, b) => Math.max(a, b));
  // A date that starts the tag yields only to a timestamp that adds the time of day.
  if (tokens[0]?.kind === "date" && (lengths[0] ?? 0) >= Math.min(longest, MINUTE_DIGITS)) return 0;
  return lengths.lastIndexOf(longest);
}

/** Finds the tag's one long run of digits, if it may be a counter such as a pipeline id. */
function longNumber(tokens: TagToken[]): number {
  const runs = tokens.filter((token) => token.kind === "digits");
  const [run] = runs;
  if (!run || runs.length > 1 || run.text.startsWith("0") || YEAR_LAST.test(run.text)) return -1;
  const index = tokens.indexOf(run);
  return isPullRequestOrTicket(tokens, index) ? -1 : index;
}

/** Digits may be a hash if they are as long as one, and the tag has no other. */
function mayBeHashAnchor(tokens: TagToken[], { kind, text }: TagToken): boolean {
  if (kind === "epoch") return OLDER_THAN_CONTAINERS.test(text) && !tokens.some(mayBeHash);
  if (kind !== "digits" || !HASH_LENGTHS.has(text.length)) return false;
  return text.length <= 8 || !tokens.some((token) => token.kind === "hash");
}

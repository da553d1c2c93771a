import { isLetterCounter } from "./letter-counter.ts";
import { hasAttempt, runIdGroup } from "./run-id.ts";
import { withoutLeadingZeros } from "./text.ts";
import { isTimestamp, mayBeHash, type TagToken, timestampDigits } from "./tokens.ts";
import { COUNTER_WORDS, PRERELEASE_WORDS, PULL_REQUEST_WORDS, RELEASE_WORDS, TICKET_WORDS, wordOf } from "./words.ts";

/** What follows a tag's version or timestamp. */
export interface Suffix {
  prerelease?: { stage: string; numbers: string[] };
  /** The rest of the suffix, without hashes and with `#` for each counter. Counters compare only within one variant. */
  variant: string;
  counters: { digits: string; isTimestamp: boolean }[];
  /** Commits past the version, from `git describe`. */
  ahead: string;
  pullRequest: string;
  /** The variant's first word, unless it is known to mark a release. It may be a prerelease's name, as `debug` is. */
  unrankedWord: string;
  /** Digits that may be a CI run id or a hash. They decide only when all else is equal. */
  runId?: { group: string; digits: string };
}

/** Python writes `1.0a1` and `1.0b2`. After a separator, `b2` is a build. */
const JOINED_STAGES = new Map([
  ["a", "alpha"],
  ["b", "beta"],
]);

export function numbersOf(token: TagToken): string[] {
  return token.text.split(".").map(withoutLeadingZeros);
}

function isNumeric(token: TagToken | undefined): token is TagToken {
  return token?.kind === "number" || token?.kind === "dotted";
}

export function readSuffix(tokens: TagToken[]): Suffix {
  const suffix: Suffix = { variant: "", counters: [], ahead: "0", pullRequest: "", unrankedWord: "" };
  // Whether a number here counts builds, or belongs to the variant's name as in `debian-12`.
  let counting = true;
  for (let index = 0; index < tokens.length; index++) {
    const token = tokens[index] as TagToken;
    const next = tokens[index + 1];
    const stage = suffix.prerelease ? undefined : stageOf(token, next, index === 0);
    if (stage) {
      const numbered = isNumeric(next) && !isGitDescribe(next, tokens[index + 2]);
      suffix.prerelease = { stage, numbers: numbered ? numbersOf(next) : [] };
      if (numbered) index++;
      counting = true;
    } else if (hasAttempt(tokens, index)) {
      suffix.variant += ` #${runIdGroup(token)}`;
      suffix.counters.push({ digits: token.text, isTimestamp: false });
      counting = true;
    } else if (mayBeHash(token)) {
      const group = token.kind === "digits" ? runIdGroup(token) : "";
      if (group) suffix.runId ??= { group, digits: token.text };
      counting = true;
    } else if (isGitDescribe(token, next)) {
      suffix.ahead = withoutLeadingZeros(token.text);
    } else if (isTimestamp(token)) {
      suffix.variant += ` #${token.kind}`;
      suffix.counters.push({ digits: timestampDigits(token), isTimestamp: true });
      counting = true;
    } else if (isNumeric(token) && counting) {
      for (const digits of numbersOf(token)) {
        suffix.variant += " #";
        suffix.counters.push({ digits, isTimestamp: false });
      }
    } else {
      suffix.variant += ` ${token.text}`;
      if (PULL_REQUEST_WORDS.has(wordOf(token)) && isNumeric(next)) suffix.pullRequest = next.text;
      counting = startsCounter(token, next) || isLetterCounter(tokens, index + 1);
    }
  }
  if (!suffix.prerelease) suffix.unrankedWord = unrankedWordOf(tokens);
  return suffix;
}

function unrankedWordOf(tokens: TagToken[]): string {
  const index = tokens.findIndex((token) => token.kind === "word");
  const isMetadata = tokens.slice(0, index + 1).some((token) => token.separator === "+");
  return isMetadata || RELEASE_WORDS.has(wordOf(tokens[index])) ? "" : (tokens[index]?.text ?? "");
}

function stageOf(token: TagToken, next: TagToken | undefined, first: boolean): string | undefined {
  const word = wordOf(token);
  if (PRERELEASE_WORDS.has(word)) return word;
  const joined = first && token.separator === "" && next?.separator === "" && isNumeric(next);
  return joined ? JOINED_STAGES.get(word) : undefined;
}

function isGitDescribe(count: TagToken, hash: TagToken | undefined): boolean {
  return count.kind === "number" && count.separator === "-" && hash?.kind === "hash" && /^g[0-9a-f]/.test(hash.text);
}

/** Whether the next number counts builds: after a known counter word, or in SemVer's form `word.1`. */
function startsCounter(token: TagToken, next: TagToken | undefined): boolean {
  const word = wordOf(token);
  if (word === "" || PULL_REQUEST_WORDS.has(word) || TICKET_WORDS.has(word)) return false;
  return COUNTER_WORDS.has(word) || (next?.kind === "number" && next.separator === ".");
}

import { type ParsedTag, parseTag } from "./parse.ts";
import type { Suffix } from "./suffix.ts";
import { cachedReader, compareDigits, compareText, sameOrUnordered } from "./text.ts";
import { isDateShaped } from "./tokens.ts";
import type { Direction, TagOrder } from "./types.ts";
import { STAGES } from "./words.ts";

/** Negative if the first is older, zero if the next part must decide, undefined if the two have no order. */
type Sign = number | undefined;

const read = cachedReader(10_000, parseTag);

/** Infers the order from the tags' format. In doubt it returns `unordered`, since a false refusal blocks a team. */
export function compareTags(from: string, to: string): Direction {
  if (from === to) return "same";
  const a = read(from);
  const b = read(to);
  const sign = a && b && a.family === b.family ? compareParsed(a, b) : undefined;
  if (!sign) return sameOrUnordered(from, to);
  return sign < 0 ? "up" : "down";
}

export const autoOrder: TagOrder = {
  compare: compareTags,
  family: (tag: string): string | undefined => read(tag)?.family,
  key(tag: string, depth: number): string | undefined {
    const parsed = read(tag);
    return parsed && KEYS[depth]?.(parsed);
  },
};

/** What `compareParsed` looks at, in its order. Tags of different variants or groups of run ids are not compared. */
const KEYS: ((tag: ParsedTag) => string)[] = [
  ({ timestamp, version, prerelease }) => `${timestamp} ${version} ${prerelease?.stage} ${prerelease?.numbers}`,
  ({ variant }) => variant,
  ({ counters, ahead }) => JSON.stringify([counters, ahead]),
  ({ runId }) => runId?.group ?? "",
  ({ runId, isBuild, unrankedWord }) => `${runId?.digits} ${isBuild} ${unrankedWord}`,
];

function compareParsed(a: ParsedTag, b: ParsedTag): Sign {
  const main = a.timestamp ? compareTimestamps(a.timestamp, b.timestamp) : compareVersions(a, b);
  if (main !== 0) return main;
  const stage =
    hasUnrankedStage(a, b) || hasUnrankedStage(b, a) ? undefined : comparePrereleases(a.prerelease, b.prerelease);
  return stage === 0 ? compareBuilds(a, b) : stage;
}

/** A timestamp without seconds covers its whole minute, so it has no order against one within that minute. */
function compareTimestamps(a: string, b: string): Sign {
  if (a === b) return 0;
  return a.startsWith(b) || b.startsWith(a) ? undefined : compareText(a, b);
}

function compareVersions(a: ParsedTag, b: ParsedTag): Sign {
  if ((a.isBuild && b.version.length > 1) || (b.isBuild && a.version.length > 1)) return undefined;
  if (shortensYear(a.version, b.version) || shortensYear(b.version, a.version)) return undefined;
  return isBranchName(a, b) || isBranchName(b, a) ? undefined : compareNumbers(a.version, b.version);
}

/** Beside `v201`, `v2-filter-test` is a branch's name that starts with a number, not a release from long ago. */
function isBranchName(name: ParsedTag, counter: ParsedTag): boolean {
  if (name.version.length > 1 || counter.version.length > 1 || !name.variant || name.variant === counter.variant)
    return false;
  return (counter.version[0]?.length ?? 0) - (name.version[0]?.length ?? 0) >= 2;
}

/** `2023.12` to `24.1` is a calendar version that dropped its century, not a downgrade. */
function shortensYear(long: string[], short: string[]): boolean {
  if (long.length < 2 || long[0]?.length !== 4 || short[0]?.length !== 2) return false;
  const years = 2000 + Number(short[0]) - Number(long[0]);
  return years >= 0 && years <= 2;
}

/** `1.2` has no order against `1.2.3`: the shorter tag may move to any later patch release. */
function compareNumbers(a: string[], b: string[]): Sign {
  for (let index = 0; index < a.length && index < b.length; index++) {
    const x = a[index] as string;
    const y = b[index] as string;
    if (x === y) continue;
    const sign = compareDigits(x, y);
    const mixedPrecision = x.length !== y.length && x.length >= 8 && isDateShaped(x) && isDateShaped(y);
    return mixedPrecision && compareTimestamps(x, y) !== Math.sign(sign) ? undefined : sign;
  }
  return a.length === b.length ? 0 : undefined;
}

/** Beside `1.0-beta.2`, `1.0-debug.4` may be another prerelease. Beside `1.0-beta.2-debug`, it is the release. */
function hasUnrankedStage({ unrankedWord }: Suffix, other: Suffix): boolean {
  return unrankedWord !== "" && other.prerelease !== undefined && !other.variant.split(" ").includes(unrankedWord);
}

function comparePrereleases(a: Suffix["prerelease"], b: Suffix["prerelease"]): Sign {
  if (!a || !b) return Number(!a) - Number(!b);
  if (a.stage === b.stage) return compareNumbers(a.numbers, b.numbers);
  const from = STAGES.indexOf(a.stage);
  const to = STAGES.indexOf(b.stage);
  return from < 0 || to < 0 ? undefined : from - to;
}

function compareBuilds(a: Suffix, b: Suffix): Sign {
  if (a.variant !== b.variant) return undefined;
  for (const [index, { digits, isTimestamp }] of a.counters.entries()) {
    const other = b.counters[index]?.digits ?? "";
    if (digits !== other) return isTimestamp ? compareTimestamps(digits, other) : compareDigits(digits, other);
  }
  return compareDigits(a.ahead, b.ahead) || compareRunIds(a.runId, b.runId);
}

function compareRunIds(a: Suffix["runId"], b: Suffix["runId"]): Sign {
  return a && b && a.group === b.group ? compareDigits(a.digits, b.digits) : undefined;
}

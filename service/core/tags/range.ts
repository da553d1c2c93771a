import semver, { type SemVer } from "semver";
import { semverScale } from "./scales.ts";

/** One comparison of a range. */
interface Term {
  operator: string;
  /** Omitted and wildcard parts are zero. */
  bound: SemVer;
  /** How many of major, minor and patch are given. */
  givenParts: number;
}

const MAX_RANGE_LENGTH = 512;
const IDENTIFIERS = String.raw`[\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*`;
const TERM = new RegExp(
  String.raw`^(!=|>=|=>|<=|=<|~>|[=<>~^])?v?((?:\d+|[xX*])(?:\.(?:\d+|[xX*])){0,2})(-${IDENTIFIERS})?(?:\+${IDENTIFIERS})?$`,
);

/**
 * Whether a version is in a range as Flux means it (Masterminds/semver), which differs from npm in its syntax and
 * in prereleases. Undefined when the range cannot be read, or a number is too large to compare exactly.
 */
export function inRange(range: string, version: string): boolean | undefined {
  if (range.length > MAX_RANGE_LENGTH) return undefined;
  const alternatives = range.split("||").map(termsOf);
  if (!alternatives.every((terms) => terms !== undefined)) return undefined;
  const read = semverScale.read(version);
  if (!read) return false;
  const candidate = semver.parse(
    read.core.join(".") + (read.prerelease.length > 0 ? `-${read.prerelease.join(".")}` : ""),
  );
  if (!candidate) return undefined;
  // If any term of an alternative has a prerelease, such as `-0`, prereleases of every version can match.
  return alternatives.some(
    (terms) =>
      (candidate.prerelease.length === 0 || terms.some(({ bound }) => bound.prerelease.length > 0)) &&
      terms.every((term) => meets(candidate, term)),
  );
}

function termsOf(alternative: string): Term[] | undefined {
  const terms = alternative
    .trim()
    .replace(/([^\s,]+)\s+-\s+([^\s,]+)/g, ">=$1 <=$2")
    .replace(/([=<>~^])\s+/g, "$1")
    .split(/\s*,\s*|\s+/)
    .map(termOf);
  return terms.every((term) => term !== undefined) ? terms : undefined;
}

function termOf(text: string): Term | undefined {
  const [, operator = "=", core, prerelease = ""] = TERM.exec(text) ?? [];
  if (core === undefined) return undefined;
  const parts = core.split(".").map(Number);
  const open = parts.findIndex(Number.isNaN);
  const givenParts = open < 0 ? parts.length : open;
  const bound = semver.parse([0, 1, 2].map((index) => (index < givenParts ? parts[index] : 0)).join(".") + prerelease);
  return bound ? { operator, bound, givenParts } : undefined;
}

function meets(version: SemVer, { operator, bound, givenParts }: Term): boolean {
  const order = version.compare(bound);
  const [own, other] = [coreOf(version), coreOf(bound)];
  const orderOfFirst = (count: number): number =>
    own
      .slice(0, count)
      .map((part, index) => part - (other[index] ?? 0))
      .find((difference) => difference !== 0) ?? 0;
  const within = (count: number): boolean => order >= 0 && orderOfFirst(count) === 0;
  const orderOfGivenParts = givenParts === 3 ? order : orderOfFirst(givenParts);
  switch (operator) {
    case "!=":
      return givenParts === 0 ? order !== 0 : orderOfGivenParts !== 0;
    case ">":
      return (givenParts === 0 ? order : orderOfGivenParts) > 0;
    case "<":
      return order < 0;
    case ">=":
    case "=>":
      return order >= 0;
    case "<=":
    case "=<":
      return orderOfGivenParts <= 0;
    case "~":
    case "~>":
      // `~0.0.0` is any version.
      return within(givenParts === 3 && other.every((part) => part === 0) ? 0 : Math.min(givenParts, 2));
    case "^":
      return within(Math.min(givenParts, other.findIndex((part) => part > 0) + 1 || 3));
    default:
      return givenParts === 3 ? order === 0 : within(givenParts);
  }
}

function coreOf({ major, minor, patch }: SemVer): number[] {
  return [major, minor, patch];
}

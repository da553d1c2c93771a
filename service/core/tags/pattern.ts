import { LRUCache } from "lru-cache";
import { type Matcher, RE2JS } from "re2js";

/** Matching costs up to the program's size times the tag's length, so both are bounded. */
export const MAX_PATTERN_LENGTH = 1000;
const MAX_EXPANDED_PATTERN_LENGTH = 50_000;
const MAX_PATTERN_PROGRAM_SIZE = 2000;
const MAX_FILTERED_TAG_LENGTH = 256;
const MAX_EXTRACT_LENGTH = 256;

const REFERENCE = /\$(?:\$|\{([\p{L}\p{Nd}_]+)\}|([\p{L}\p{Nd}_]+))/gu;

const compiled = new LRUCache<string, RE2JS | string>({ max: 1024 });

/** Why a pattern cannot be used, or undefined when it can. */
export function patternProblem(pattern: string): string | undefined {
  const program = compilePattern(pattern);
  return typeof program === "string" ? program : undefined;
}

/** Applies Flux's `filterTags`. Returns the text to order the tag by, or undefined if the tag is filtered out. */
export function extractTag(pattern: string | undefined, extract: string | undefined, tag: string): string | undefined {
  if (!pattern && !extract) return tag;
  if (tag.length > MAX_FILTERED_TAG_LENGTH || (extract?.length ?? 0) > MAX_EXTRACT_LENGTH) return undefined;
  const program = compilePattern(pattern ?? "");
  if (typeof program === "string") return undefined;
  const match = program.matcher(tag);
  if (!match.find()) return undefined;
  return extract ? expand(extract, match) : tag;
}

/** Text that every tag which matches must start with, or "". */
export function requiredPrefix(pattern: string): string {
  return pattern.includes("|") ? "" : (/^\^([\w-]+)(?![?*{])/.exec(pattern)?.[1] ?? "");
}

/** The compiled pattern, or why it cannot be used. */
export function compilePattern(pattern: string): RE2JS | string {
  if (pattern.length > MAX_PATTERN_LENGTH) {
    return `the pattern has ${pattern.length} characters and the limit is ${MAX_PATTERN_LENGTH}; shorten it`;
  }
  const program = compiled.get(pattern) ?? compile(pattern);
  compiled.set(pattern, program);
  return program;
}

/** Overestimates the compiled size. Compiling a million instructions just to count them takes half a second. */
function expandedLength(pattern: string): number {
  let length = pattern.length;
  let factor = 1;
  for (const [, group, least, most] of pattern.matchAll(/(\))?\{(\d+)(?:,(\d*))?\}/g)) {
    const count = Math.max(1, Number(most || least));
    if (group) factor *= count;
    else length += count;
  }
  return length * factor;
}

function compile(pattern: string): RE2JS | string {
  if (expandedLength(pattern) > MAX_EXPANDED_PATTERN_LENGTH) {
    return `the pattern's repeats multiply out past the limit of ${MAX_EXPANDED_PATTERN_LENGTH} characters; use smaller repeat counts`;
  }
  try {
    const program = RE2JS.compile(pattern);
    const size = program.programSize();
    if (size <= MAX_PATTERN_PROGRAM_SIZE) return program;
    return `the pattern compiles to ${size} instructions and the limit is ${MAX_PATTERN_PROGRAM_SIZE}; use smaller repeat counts`;
  } catch (error) {
    return `the pattern is not valid RE2: ${error instanceof Error ? error.message : String(error)}`;
  }
}

/**
 * As Go's `Regexp.Expand`: `$name` takes the longest name possible, a missing group is empty, and a stray `$` stays.
 */
function expand(template: string, match: Matcher): string {
  return template.replace(REFERENCE, (_text: string, braced?: string, bare?: string): string => {
    const name = braced ?? bare;
    if (name === undefined) return "$";
    if (/^(?:0|[1-9]\d*)$/.test(name))
      return Number(name) <= match.groupCount() ? (match.group(Number(name)) ?? "") : "";
    return Object.hasOwn(match.pattern().namedGroups(), name) ? (match.group(name) ?? "") : "";
  });
}

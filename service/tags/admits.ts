import { extractTag, patternProblem } from "./pattern.ts";
import { inRange } from "./range.ts";
import type { TagSelection } from "./types.ts";

/** Whether Flux could choose this tag. Undefined when the filter or the range cannot be read. */
export function admits({ pattern, extract, range }: TagSelection, tag: string): boolean | undefined {
  if (pattern && (pattern.includes("${") || patternProblem(pattern))) return undefined;
  const text = extractTag(pattern, extract, tag);
  if (text === undefined) return false;
  return range === undefined ? true : inRange(range, text);
}

import { MARKER, markersAbove } from "../yaml/markers-above.ts";
import type { Node } from "../yaml/tree.ts";
import { addEntry, emptyMap, linesOf } from "./build.ts";

const COMMENT = /(?:^|\s)(?:#|\/\/)(.*)$/;
const WORD = /[\w$][\w$./:@+{}-]*/g;
const KEYWORD = /^(?:ARG|ENV|export|local|let|const|readonly)$/i;

/**
 * Reads a value from each line that has a marker on or above it, whatever its syntax, as in a Dockerfile's `ENV`. Lines
 * for which `isTaken` holds are left out. With `everyLine`, no marker is needed.
 */
export function parseMarkedLines(text: string, isTaken: (at: number) => boolean, everyLine: boolean): Node[] {
  if (!everyLine && !MARKER.test(text)) return [];
  const under = new Set(markersAbove(text).map(({ start }) => start));
  const root = emptyMap();
  for (const { line, at } of linesOf(text)) {
    const match = COMMENT.exec(line);
    const [comment, end] = [match?.[1], match?.index];
    if (!(everyLine || under.has(at) || MARKER.test(comment ?? "")) || isTaken(at)) continue;
    const words = [...line.slice(0, end).matchAll(WORD)].filter(([word]) => !KEYWORD.test(word));
    const ranks = words.map(([word], position) => (position > 0 ? versionLikeness(word) : 0));
    const index = ranks.includes(2) ? ranks.lastIndexOf(2) : ranks.lastIndexOf(1);
    // A value with no digit, such as `latest`, is known only by standing alone after its key.
    const chosen = index < 0 && words.length === 2 ? 1 : index;
    const [key, value] = [words[chosen - 1]?.[0], words[chosen]];
    if (!key || !value) continue;
    const start = at + value.index;
    const source = { start, end: start + value[0].length };
    addEntry(root, key.replace(/:$/, ""), { kind: "scalar", text: value[0], source, textAt: start, comment });
  }
  return [root];
}

/** How much a value looks like a version: 2 if plainly, 1 if it has a digit, else 0. */
function versionLikeness(text: string): number {
  if (/\d\.\d|(?:^|:)v\d|\b[0-9a-f]{7}/.test(text)) return 2;
  return Number(/\d/.test(text));
}

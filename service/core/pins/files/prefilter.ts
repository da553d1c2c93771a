import { PIN_PREFILTER } from "../shapes/index.ts";
import type { FilePins } from "../types.ts";

/** The result for a file in which the prefilter matches nothing, and that was therefore not parsed. */
export const UNPARSED: FilePins = { pins: [] };

/** Comparing two slices is many times faster than comparing their characters one by one. */
const BLOCK = 256;

/** Whether the prefilter still matches nothing after an edit. In a large file, that is far quicker than a new search. */
export function staysUnparsed(before: { text: string; filePins: FilePins }, text: string): boolean {
  return before.filePins === UNPARSED && !PIN_PREFILTER.test(editedLines(before.text, text));
}

/** The lines that differ, and one more on each side, since a match may go on across white space. */
function editedLines(old: string, text: string): string {
  const shorter = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head + BLOCK <= shorter && old.slice(head, head + BLOCK) === text.slice(head, head + BLOCK)) head += BLOCK;
  const blockBefore = (it: string): string => it.slice(it.length - tail - BLOCK, it.length - tail);
  while (head + tail + BLOCK <= shorter && blockBefore(old) === blockBefore(text)) tail += BLOCK;
  const above = text.slice(0, text.lastIndexOf("\n", head - 1) + 1).trimEnd();
  const lineEnd = text.indexOf("\n", text.length - tail);
  const below = lineEnd < 0 ? "" : text.slice(lineEnd).trimStart();
  const end = text.indexOf("\n", text.length - below.length);
  return text.slice(above.lastIndexOf("\n") + 1, end < 0 ? undefined : end);
}

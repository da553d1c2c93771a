import type { FilePins, Pin } from "../types.ts";
import { Unreadable } from "../yaml/parse.ts";
import { MAX_ALIASED_VALUES, tooManyAliases } from "../yaml/tree.ts";
import { addFilePins, type Search } from "./collect.ts";
import { lineCounterOf, readSection, readSectionCached } from "./section.ts";

/** Hints for mistakes that the parser's message does not explain, matched against the failing line. */
const HINTS: [RegExp, string][] = [
  [/^\s*```/, "remove the Markdown code fence"],
  [/^\s*\/[/*]/, "neither YAML nor JSON has // comments"],
  [/\u00a0/, "replace the no-break space with a plain one"],
];

/** Words an error in `text`, which starts after `linesBefore` lines of its file. */
export function problemOf(error: unknown, text: string, linesBefore = 0): string {
  const counter = lineCounterOf(text);
  const { line } = counter.linePos(error instanceof Unreadable ? error.offset : 0);
  const written = text.slice(counter.lineStarts[line - 1], counter.lineStarts[line]);
  const hint = HINTS.find(([pattern]) => pattern.test(written))?.[1];
  const reason = error instanceof Error ? error.message : String(error);
  return `line ${linesBefore + line}: ${reason.slice(0, 200)}${hint ? `; ${hint}` : ""}`;
}

/** Reads the sections of one YAML or JSON file. */
export function readSections(texts: string[], search: Search): FilePins {
  const isCacheable = texts.length > 1 && !search.role && !search.customPins && !search.everyValue;
  const filePins: FilePins = { pins: [] };
  let [offset, lines, aliasedValues] = [0, 0, 0];
  for (const text of texts) {
    try {
      const section = isCacheable ? readSectionCached(text) : readSection(text, search);
      aliasedValues += section.aliasedValues;
      if (aliasedValues > MAX_ALIASED_VALUES) throw tooManyAliases(0);
      addFilePins(filePins, { ...section, pins: section.pins.map((pin) => shifted(pin, offset, lines)) });
    } catch (error) {
      return { pins: [], problem: problemOf(error, text, lines) };
    }
    offset += text.length;
    for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  }
  return filePins;
}

function shifted(pin: Pin, offset: number, lines: number): Pin {
  const moved = { ...pin, line: pin.line + lines };
  for (const field of ["tagSpan", "digestSpan"] as const) {
    const span = pin[field];
    if (span) moved[field] = { start: span.start + offset, end: span.end + offset };
  }
  return moved;
}

import { addReading } from "./collect.ts";
import { readDockerfile } from "./dockerfile.ts";
import { readerKind } from "./files.ts";
import { splitSections, Unreadable } from "./parse.ts";
import { lineCounterOf, readSection, readSectionCached } from "./section.ts";
import { PIN_TRACE } from "./shapes/index.ts";
import { MAX_ALIASED_VALUES, tooManyAliases } from "./tree.ts";
import type { Pin, Reading } from "./types.ts";

/** The pins in one file. Never throws. Text with no trace of a pin is not parsed, and so has no problem. */
export function readPins(path: string, text: string): Reading {
  const kind = readerKind(path);
  return kind === "dockerfile" || PIN_TRACE.test(text) ? parseFile(kind, text) : { pins: [] };
}

/** Why the file cannot be read, whether or not it has a trace of a pin. */
export function syntaxProblem(path: string, text: string): string | undefined {
  return parseFile(readerKind(path), text).problem;
}

/** Slips that the parser's own words do not point to, by what the line holds. */
const HINTS: [RegExp, string][] = [
  [/^\s*```/, "remove the Markdown code fence"],
  [/^\s*\/[/*]/, "neither YAML nor JSON has // comments"],
  [/\u00a0/, "replace the no-break space with a plain one"],
];

function parseFile(kind: string, written: string): Reading {
  // A lone carriage return ends a line too. Offsets do not change.
  const text = written.replace(/\r(?!\n)/g, "\n");
  if (kind === "yaml") return readSections(splitSections(text));
  // JSON is YAML, but for tabs as indentation.
  if (kind === "json") return readSections([text.replaceAll("\t", " ")]);
  return kind === "dockerfile" ? readDockerfile(text) : { pins: [] };
}

function readSections(texts: string[]): Reading {
  const read = texts.length > 1 ? readSectionCached : readSection;
  const reading: Reading = { pins: [] };
  let [offset, lines, aliasedValues] = [0, 0, 0];
  for (const text of texts) {
    try {
      const section = read(text);
      aliasedValues += section.aliasedValues;
      if (aliasedValues > MAX_ALIASED_VALUES) throw tooManyAliases(0);
      addReading(reading, { ...section, pins: section.pins.map((pin) => shifted(pin, offset, lines)) });
    } catch (error) {
      const counter = lineCounterOf(text);
      const { line } = counter.linePos(error instanceof Unreadable ? error.offset : 0);
      const written = text.slice(counter.lineStarts[line - 1], counter.lineStarts[line]);
      const hint = HINTS.find(([slip]) => slip.test(written))?.[1];
      const reason = error instanceof Error ? error.message : String(error);
      return { pins: [], problem: `line ${lines + line}: ${reason.slice(0, 200)}${hint ? `; ${hint}` : ""}` };
    }
    offset += text.length;
    for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  }
  return reading;
}

function shifted(pin: Pin, offset: number, lines: number): Pin {
  const moved = { ...pin, line: pin.line + lines };
  for (const field of ["tagSpan", "digestSpan"] as const) {
    const span = pin[field];
    if (span) moved[field] = { start: span.start + offset, end: span.end + offset };
  }
  return moved;
}

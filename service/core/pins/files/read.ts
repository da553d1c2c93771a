import { PIN_PREFILTER } from "../shapes/index.ts";
import type { CustomPin, FilePins, Pin } from "../types.ts";
import { splitSections, Unreadable } from "../yaml/parse.ts";
import { MAX_ALIASED_VALUES, tooManyAliases } from "../yaml/tree.ts";
import { addFilePins } from "./collect.ts";
import { readDockerfile } from "./dockerfile.ts";
import { lineCounterOf, readSection, readSectionCached } from "./section.ts";

const LOCK_FILE = /^\.?(?:(?:package|pnpm|conda|devcontainer)-lock|(?:npm-)?shrinkwrap|.+\.lock)\.(?:json|ya?ml)$/;
const DOCKERFILE = /^(?:docker|container)file(?:$|[._-])|[._-](?:docker|container)file$/i;
/** Files such as `Dockerfile.md`, which are named like a Dockerfile but are not one. */
const ABOUT_DOCKERFILE = /\.(?:dockerignore|containerignore|md|rst|txt|html|[cm]?[jt]s|go|py|rb|rs|sh|png|svg)$/i;

/** Which reader a path gets. Files with the same reader and content have the same pins. */
export function readerKind(path: string): string {
  const name = path.slice(path.lastIndexOf("/") + 1);
  if (LOCK_FILE.test(name)) return "none";
  if (/\.ya?ml$/i.test(name) || name === "Kustomization") return "yaml";
  if (/\.json$/i.test(name)) return "json";
  return DOCKERFILE.test(name) && !ABOUT_DOCKERFILE.test(name) ? "dockerfile" : "none";
}

export function mayHoldPins(path: string): boolean {
  return readerKind(path) !== "none";
}

/** Returns the pins in one file. Never throws. Text that fails the prefilter is not parsed, so reports no problem. */
export function readPins(path: string, text: string, _customPins: CustomPin[] = []): FilePins {
  const kind = readerKind(path);
  return kind === "dockerfile" || PIN_PREFILTER.test(text) ? parseFile(kind, text) : { pins: [] };
}

/** Returns why the file cannot be parsed. Unlike `readPins`, it skips the prefilter. */
export function syntaxProblem(path: string, text: string): string | undefined {
  return parseFile(readerKind(path), text).problem;
}

/** Hints for mistakes that the parser's message does not explain, matched against the failing line. */
const HINTS: [RegExp, string][] = [
  [/^\s*```/, "remove the Markdown code fence"],
  [/^\s*\/[/*]/, "neither YAML nor JSON has // comments"],
  [/\u00a0/, "replace the no-break space with a plain one"],
];

function parseFile(kind: string, written: string): FilePins {
  // A lone carriage return ends a line too. Offsets do not change.
  const text = written.replace(/\r(?!\n)/g, "\n");
  if (kind === "yaml") return readSections(splitSections(text));
  // JSON is valid YAML, except that it may be indented with tabs.
  if (kind === "json") return readSections([text.replaceAll("\t", " ")]);
  return kind === "dockerfile" ? readDockerfile(text) : { pins: [] };
}

function readSections(texts: string[]): FilePins {
  const read = texts.length > 1 ? readSectionCached : readSection;
  const filePins: FilePins = { pins: [] };
  let [offset, lines, aliasedValues] = [0, 0, 0];
  for (const text of texts) {
    try {
      const section = read(text);
      aliasedValues += section.aliasedValues;
      if (aliasedValues > MAX_ALIASED_VALUES) throw tooManyAliases(0);
      addFilePins(filePins, { ...section, pins: section.pins.map((pin) => shifted(pin, offset, lines)) });
    } catch (error) {
      const counter = lineCounterOf(text);
      const { line } = counter.linePos(error instanceof Unreadable ? error.offset : 0);
      const written = text.slice(counter.lineStarts[line - 1], counter.lineStarts[line]);
      const hint = HINTS.find(([pattern]) => pattern.test(written))?.[1];
      const reason = error instanceof Error ? error.message : String(error);
      return { pins: [], problem: `line ${lines + line}: ${reason.slice(0, 200)}${hint ? `; ${hint}` : ""}` };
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

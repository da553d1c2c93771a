import { parseBraces } from "../lines/braces.ts";
import { parseEnv } from "../lines/env.ts";
import { parseMarkedLines } from "../lines/marked-lines.ts";
import { parseTemplate, withoutControl } from "../lines/template.ts";
import type { Pin } from "../types.ts";
import { attachMarkersAbove } from "../yaml/markers-above.ts";
import { AliasBudget, type Node } from "../yaml/tree.ts";
import { collectPins, mayHoldPins, type Search } from "./collect.ts";
import type { Format } from "./format.ts";
import { lineCounterOf } from "./section.ts";

/** What a template or a variable fills in is not written here. */
const NOT_LITERAL = /[${<]/;

function pinsIn(roots: Node[], text: string, search: Search): { pins: Pin[]; needsFullParse: boolean } {
  if (roots.length === 0) return { pins: [], needsFullParse: false };
  const lines = lineCounterOf(text);
  const context = { ...search, text, budget: new AliasBudget(), lineAt: (at: number) => lines.linePos(at).line };
  attachMarkersAbove(roots, text);
  const parts = roots.map((root) => collectPins(root, context));
  const pins = parts.flatMap((part) => part.pins).filter(({ tag, digest }) => !NOT_LITERAL.test(tag + digest));
  return { pins, needsFullParse: parts.some((part) => part.needsFullParse) };
}

/** Reads a format that has no parser here, or a template, as the tree that its lines suggest. Throws `Unreadable`. */
export function readByLine(format: Format, written: string, search: Search): { pins: Pin[]; needsFullParse?: true } {
  if (format !== "env" && !mayHoldPins(written, search)) return { pins: [] };
  const text = format === "template" ? withoutControl(written) : written;
  let roots: Node[];
  if (format === "hcl" || format === "toml" || format === "jsonnet" || format === "cue")
    roots = parseBraces(text, format);
  else roots = format === "env" ? parseEnv(text) : parseTemplate(text);
  const role = format === "template" ? search.role : format === "env" ? format : "code";
  const { pins, needsFullParse } = pinsIn(roots, text, { ...search, role });
  return withMarkedLines(needsFullParse ? { pins, needsFullParse } : { pins }, text, search);
}

/** Adds the values that have a marker, and that the format's own reader found no pin in. */
export function withMarkedLines<T extends { pins: Pin[] }>(found: T, text: string, { everyValue }: Search): T {
  let lines: ReturnType<typeof lineCounterOf> | undefined;
  const taken = new Set(found.pins.map(({ line }) => line));
  const isTaken = (at: number): boolean => {
    lines ??= lineCounterOf(text);
    return taken.has(lines.linePos(at).line);
  };
  const { pins } = pinsIn(parseMarkedLines(text, isTaken, everyValue === true), text, { everyValue });
  if (pins.length === 0) return found;
  // Which word of a line is its value depends on that value.
  return { ...found, pins: [...found.pins, ...pins], needsFullParse: true };
}

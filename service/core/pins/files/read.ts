import type { CustomPin, FilePins } from "../types.ts";
import { splitSections } from "../yaml/parse.ts";
import type { FileRole } from "../yaml/walk.ts";
import { readByLine, withMarkedLines } from "./by-line.ts";
import { readByPattern } from "./by-pattern.ts";
import { mayHoldPins, type Search } from "./collect.ts";
import { readDockerfile } from "./dockerfile.ts";
import { type Format, formatOf, isYamlFormat, MAX_BARE_BYTES } from "./format.ts";
import { UNPARSED } from "./prefilter.ts";
import { problemOf, readSections } from "./yaml-file.ts";

/** After any comments, a YAML map starts with a key or a brace. A licence or a script does not. */
const STARTS_AS_MAP = /^(?!#!)(?:[ \t]*(?:[#%].*|---.*)?\r?\n)*[ \t]*(?:\{|[^\s#-][^\n:]{0,200}:["']?\s)/;
const ROLES: Partial<Record<Format, FileRole>> = { chart: "chart", "env-yaml": "env" };

/**
 * Returns the pins in one file. Never throws. Text that fails the prefilter is not parsed, so reports no problem.
 * `customPins` are the entries of the policy's `pins` whose paths match it.
 */
export function readPins(path: string, text: string, customPins: CustomPin[] = []): FilePins {
  return readFile(path, text, customPins, false);
}

/** Like `readPins`, but every other value that could be a version is a pin too. */
export function readEveryValue(path: string, text: string, customPins: CustomPin[]): FilePins {
  return readFile(path, text, customPins, true);
}

/** Returns why the file cannot be parsed. Unlike `readPins`, it skips the prefilter. */
export function syntaxProblem(path: string, text: string): string | undefined {
  const format = formatOf(path);
  const isParsed = format === "json" || isYamlFormat(format);
  return isParsed ? readYaml(format, withNewlines(text), {}).problem : undefined;
}

/** A lone carriage return ends a line too. Offsets do not change. */
function withNewlines(text: string): string {
  return text.includes("\r") ? text.replace(/\r(?!\n)/g, "\n") : text;
}

function readFile(path: string, written: string, customPins: CustomPin[], everyValue: boolean): FilePins {
  const text = withNewlines(written);
  const hasKeys = customPins.some(({ key }) => key !== undefined);
  const own = formatOf(path);
  // A `key` says that the file is YAML or JSON, whatever its name or size.
  const format = hasKeys && (own === "none" || own === "bare") ? "yaml" : own;
  const search = { customPins: hasKeys ? customPins : undefined, everyValue };
  try {
    let found = readFormat(format, text, search);
    if (!customPins.some(({ pattern }) => pattern !== undefined)) return found;
    // A pattern is for text of any kind, so it also reads a file that does not parse.
    if (found.problem) found = { pins: [], templateProblem: found.problem };
    const pins = readByPattern(text, customPins, found.pins);
    const result: FilePins = { ...found, pins, needsFullParse: true };
    return format === "none" || format === "bare" ? withMarkedLines(result, text, search) : result;
  } catch (error) {
    return { pins: [], problem: problemOf(error, text) };
  }
}

function readFormat(format: Format, text: string, search: Search): FilePins {
  if (format === "none") return { pins: [] };
  if (format === "dockerfile") return withMarkedLines(readDockerfile(text), text, search);
  if (format !== "json" && format !== "bare" && !isYamlFormat(format)) return readByLine(format, text, search);
  if (format === "bare" && (text.length > MAX_BARE_BYTES || !STARTS_AS_MAP.test(text))) return { pins: [] };
  const role = ROLES[format];
  if (!mayHoldPins(text, { ...search, role })) return UNPARSED;
  const found = readYaml(format, text, search);
  if (found.problem === undefined) return found;
  if (format === "bare") return { pins: [] };
  if (format === "json" || !/\{[{%]/.test(text)) return found;
  return { ...readByLine("template", text, { ...search, role }), templateProblem: found.problem };
}

function readYaml(format: Format, text: string, search: Search): FilePins {
  // JSON is valid YAML, except that it may be indented with tabs.
  if (format === "json") return readSections([text.replaceAll("\t", " ")], search);
  return readSections(splitSections(text), { ...search, role: ROLES[format] });
}

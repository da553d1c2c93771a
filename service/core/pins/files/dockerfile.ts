import { type Part, parseReference } from "../image.ts";
import { namesAnImage } from "../shapes/image-string.ts";
import type { FilePins, Pin, Span } from "../types.ts";
import { lineCounterOf } from "./section.ts";

/** One instruction with its continued lines joined, and where each line is in the file. */
interface Instruction {
  text: string;
  parts: Part[];
}

const FROM = /^(\s*FROM\s+(?:--\S+\s+){0,8})(\S+)(?:\s+AS\s+(\S+))?\s*(?:#.*)?$/i;
const ESCAPE_DIRECTIVE = /^(?:#[ \t]*\w+[ \t]*=.*\r?\n){0,8}?#[ \t]*escape[ \t]*=[ \t]*`/i;
const TAKES_HEREDOC = /^\s*(?:ONBUILD\s+)?(?:RUN|COPY|ADD)\s/i;
const QUOTED_OR_HEREDOC = /"[^"]*"|'[^']*'|(?<=\s)\d?<<-?(["']?)([A-Za-z_][\w.-]*)\1/g;

/** Reads the images that `FROM` names. Build arguments are not expanded, since the build may override them. */
export function readDockerfile(text: string): FilePins {
  const pins: Pin[] = [];
  const stages = new Set(["scratch"]);
  const lines = lineCounterOf(text);
  for (const instruction of instructionsOf(text)) {
    const [, lead = "", name = "", stage = ""] = FROM.exec(instruction.text) ?? [];
    const reference = stages.has(name.toLowerCase()) ? undefined : parseReference(name);
    if (stage) stages.add(stage.toLowerCase());
    if (!reference || !(reference.tag || reference.digest || namesAnImage(reference.image))) continue;
    const { image, tag, digest } = reference;
    const { line } = lines.linePos(offsetOf(instruction, lead.length + (tag?.at ?? 0)));
    const place = `FROM[${stage.toLowerCase()}]`;
    const pin: Pin = { document: "", place, image, tag: tag?.text ?? "", digest: digest?.text ?? "", line };
    for (const field of ["tag", "digest"] as const) {
      const part = reference[field];
      const span = part && spanOf(instruction, lead.length + part.at, part.text.length);
      if (span) pin[`${field}Span`] = span;
    }
    pins.push(pin);
  }
  return { pins };
}

function* instructionsOf(text: string): Generator<Instruction> {
  const continuation = ESCAPE_DIRECTIVE.test(text) ? "`" : "\\";
  let parts: Part[] = [];
  /** The delimiters of the open heredocs, in reverse order. */
  let terminators: string[] = [];
  const joined = (): Instruction => ({ text: parts.map((part) => part.text).join(""), parts });
  for (const { 0: whole, index: at } of text.matchAll(/[^\r\n]+/g)) {
    const line = whole.trimEnd();
    if (terminators.length > 0) {
      if (line.trimStart() === terminators.at(-1)) terminators.pop();
      continue;
    }
    if (/^\s*(?:#|$)/.test(line)) continue;
    const continues = line.endsWith(continuation);
    parts.push({ text: continues ? line.slice(0, -1) : line, at });
    if (continues) continue;
    const instruction = joined();
    yield instruction;
    parts = [];
    terminators = heredocsOf(instruction.text).reverse();
  }
  if (parts.length > 0) yield joined();
}

function heredocsOf(instruction: string): string[] {
  if (!TAKES_HEREDOC.test(instruction)) return [];
  return [...instruction.matchAll(QUOTED_OR_HEREDOC)].flatMap((match) => match[2] ?? []);
}

function offsetOf({ parts }: Instruction, offset: number): number {
  let rest = offset;
  for (const { text, at } of parts) {
    if (rest < text.length) return at + rest;
    rest -= text.length;
  }
  return parts[0]?.at ?? 0;
}

/** Returns undefined if a line continuation splits the text. */
function spanOf(instruction: Instruction, offset: number, length: number): Span | undefined {
  const start = offsetOf(instruction, offset);
  const end = offsetOf(instruction, offset + length - 1) + 1;
  return end - start === length ? { start, end } : undefined;
}

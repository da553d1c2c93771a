import { type Part, parseReference } from "../image.ts";
import { namesAnImage } from "../shapes/image-string.ts";
import type { FilePins, Pin, Span } from "../types.ts";
import { BuildArgs } from "./build-args.ts";
import { joinPieces, offsetOf, type Pieces, sliceOf } from "./pieces.ts";
import { lineCounterOf } from "./section.ts";

const FROM = /^(\s*FROM\s+(?:--\S+\s+){0,8})(\S+)(?:\s+AS\s+(\S+))?\s*(?:#.*)?$/i;
const ESCAPE_DIRECTIVE = /^(?:#[ \t]*\w+[ \t]*=.*\r?\n){0,8}?#[ \t]*escape[ \t]*=[ \t]*`/i;
const TAKES_HEREDOC = /^\s*(?:ONBUILD\s+)?(?:RUN|COPY|ADD)\s/i;
const QUOTED_OR_HEREDOC = /"[^"]*"|'[^']*'|(?<=\s)\d?<<-?(["']?)([A-Za-z_][\w.-]*)\1/g;

/** Reads the images that `FROM` names, with the defaults of the build arguments that it uses. */
export function readDockerfile(text: string): FilePins {
  const filePins: FilePins = { pins: [] };
  const stages = new Set(["scratch"]);
  const args = new BuildArgs();
  const lines = lineCounterOf(text);
  let isInStage = false;
  for (const instruction of instructionsOf(text)) {
    const [, lead, name, stage = ""] = FROM.exec(instruction.text) ?? [];
    // Only the arguments before the first stage reach a `FROM`.
    if (!isInStage) args.declare(instruction);
    if (lead === undefined || name === undefined) continue;
    isInStage = true;
    const written = sliceOf(instruction, lead.length, lead.length + name.length);
    // A tag that is written out keeps its name as written too, whatever the arguments make of it.
    const { tag: writtenTag, digest: writtenDigest } = parseReference(name) ?? {};
    const source = (writtenTag ?? writtenDigest)?.text.includes("$") === false ? written : args.expand(written);
    if (source !== written) filePins.needsFullParse = true;
    const reference = stages.has(source.text.toLowerCase()) ? undefined : parseReference(source.text);
    if (stage) stages.add(stage.toLowerCase());
    if (!reference || !(reference.tag || reference.digest || namesAnImage(reference.image))) continue;
    const { image, tag, digest } = reference;
    const [tagSpan, digestSpan] = [spanOf(source, tag, written), spanOf(source, digest, written)];
    const { line } = lines.linePos(tagSpan?.start ?? offsetOf(source, tag?.at ?? 0));
    const place = `FROM[${stage.toLowerCase()}]`;
    const pin: Pin = { document: "", place, image, tag: tag?.text ?? "", digest: digest?.text ?? "", line };
    if (tagSpan) pin.tagSpan = tagSpan;
    if (digestSpan) pin.digestSpan = digestSpan;
    filePins.pins.push(pin);
  }
  return filePins;
}

/**
 * The span of a tag or digest. If an argument gives a piece of it, that piece's. Undefined if a continuation splits it.
 */
function spanOf(source: Pieces, part: Part | undefined, written: Pieces): Span | undefined {
  if (!part) return undefined;
  const { parts } = sliceOf(source, part.at, part.at + part.text.length);
  // Arguments are declared before the `FROM`.
  const fromArguments = parts.filter(({ at }) => at < offsetOf(written, 0));
  const piece = parts.length === 1 ? parts[0] : (fromArguments.find(({ text }) => /\d/.test(text)) ?? fromArguments[0]);
  return piece && { start: piece.at, end: piece.at + piece.text.length };
}

/** Yields each instruction with its continued lines joined. */
function* instructionsOf(text: string): Generator<Pieces> {
  const continuation = ESCAPE_DIRECTIVE.test(text) ? "`" : "\\";
  let parts: Part[] = [];
  /** The delimiters of the open heredocs, in reverse order. */
  let terminators: string[] = [];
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
    const instruction = joinPieces(parts);
    yield instruction;
    parts = [];
    terminators = heredocsOf(instruction.text).reverse();
  }
  if (parts.length > 0) yield joinPieces(parts);
}

function heredocsOf(instruction: string): string[] {
  if (!TAKES_HEREDOC.test(instruction)) return [];
  return [...instruction.matchAll(QUOTED_OR_HEREDOC)].flatMap((match) => match[2] ?? []);
}

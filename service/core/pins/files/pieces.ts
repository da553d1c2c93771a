import type { Part } from "../image.ts";

/** A text that is put together from pieces of a file, and where each piece is. */
export interface Pieces {
  text: string;
  parts: Part[];
}

export function joinPieces(parts: Part[]): Pieces {
  return { text: parts.map((part) => part.text).join(""), parts };
}

export function sliceOf({ parts }: Pieces, start: number, end: number): Pieces {
  const kept: Part[] = [];
  let offset = 0;
  for (const { text, at } of parts) {
    const [from, to] = [Math.max(0, start - offset), Math.min(text.length, end - offset)];
    if (from < to) kept.push({ text: text.slice(from, to), at: at + from });
    offset += text.length;
  }
  return joinPieces(kept);
}

/** Converts an offset in the text to one in the file. */
export function offsetOf(pieces: Pieces, offset: number): number {
  return sliceOf(pieces, offset, offset + 1).parts[0]?.at ?? pieces.parts[0]?.at ?? 0;
}

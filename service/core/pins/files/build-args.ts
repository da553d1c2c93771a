import type { Part } from "../image.ts";
import { joinPieces, type Pieces, sliceOf } from "./pieces.ts";

const DECLARATION = /\s(\w+)=(?:"([^"]*)"|'([^']*)'|(\S*))/g;
const VARIABLE = /\$(?:(\w+)|\{(\w+)(?::?-([^{}]*))?\})/g;
/** No reference is longer. Arguments that repeat one another would otherwise double with each line. */
const MAX_LENGTH = 1024;

/** The defaults of a Dockerfile's `ARG` instructions. */
export class BuildArgs {
  private readonly values = new Map<string, Pieces>();

  declare(instruction: Pieces): void {
    if (!/^\s*ARG\s/i.test(instruction.text) || instruction.text.length > 4 * MAX_LENGTH) return;
    for (const { 0: whole, 1: name = "", 2: double, 3: single, 4: plain, index } of instruction.text.matchAll(
      DECLARATION,
    )) {
      const value = double ?? single ?? plain ?? "";
      const end = index + whole.length - (plain === undefined ? 1 : 0);
      this.values.set(name, this.expand(sliceOf(instruction, end - value.length, end)));
    }
  }

  /** Fills in each variable that has a default. Returns `source` itself if there is none. */
  expand(source: Pieces): Pieces {
    if (source.text.length > MAX_LENGTH) return source;
    const parts: Part[] = [];
    let done = 0;
    for (const { 0: whole, 1: bare, 2: braced, 3: fallback, index } of source.text.matchAll(VARIABLE)) {
      const end = index + whole.length;
      let value = this.values.get(bare ?? braced ?? "");
      if (!value?.text && fallback !== undefined) value = sliceOf(source, end - 1 - fallback.length, end - 1);
      if (!value || value.text.length > MAX_LENGTH) continue;
      parts.push(...sliceOf(source, done, index).parts, ...value.parts);
      done = end;
    }
    if (done === 0) return source;
    const expanded = joinPieces([...parts, ...sliceOf(source, done, source.text.length).parts]);
    return expanded.text.length > MAX_LENGTH ? source : expanded;
  }
}

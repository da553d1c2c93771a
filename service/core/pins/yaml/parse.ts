import { Composer, type Document, Parser } from "yaml";
import { MAX_YAML_DEPTH } from "../../limits.ts";
import { LenientLexer } from "./lexer.ts";

/** Why a text cannot be parsed, and the offset of the error. */
export class Unreadable extends Error {
  offset: number;
  #located = false;

  constructor(reason: string, offset: number) {
    super(reason);
    this.offset = offset;
  }

  /** Converts the offset from one in embedded YAML to one in the file. Only the first call has an effect. */
  locate(inFile: (offset: number) => number): void {
    if (!this.#located) this.offset = inFile(this.offset);
    this.#located = true;
  }
}

/** The text may be valid YAML, but it exceeds a limit on nesting or aliases. */
export class TooCostly extends Unreadable {}

export function tooDeep(offset: number): Unreadable {
  return new TooCostly(`nested more than the limit of ${MAX_YAML_DEPTH} levels deep`, offset);
}

/** Splits before each `---`. At the start of a line, it always begins a new document. */
export function splitSections(text: string): string[] {
  // A directive belongs to the document after it.
  if (!text.includes("\n---") || /(?:^|\n)%(?:YAML|TAG)/.test(text)) return [text];
  const starts = [0, ...Array.from(text.matchAll(/\n---(?=\s)/g), ({ index }) => index + 1)];
  return starts.map((start, index) => text.slice(start, starts[index + 1]));
}

// Every scalar stays text. The check for duplicate keys is quadratic, and they are allowed anyway.
const OPTIONS = { schema: "failsafe", resolveKnownTags: false, merge: false, uniqueKeys: false } as const;

/** Errors under YAML 1.2 that the Go parsers used in clusters accept. */
const TOLERATED = /^Comments must be separated|^The : indicator must be at most 1024/;

/** Parses YAML or JSON. Throws `Unreadable` at the first error. */
export function parseDocuments(text: string): Document.Parsed[] {
  const parser = new Parser();
  const composer = failFastComposer();
  const documents: Document.Parsed[] = [];
  const compose = (tokens: ReturnType<Parser["end"]>): void => {
    for (const token of tokens) {
      if (token.type === "error") throw new Unreadable(token.message, token.offset);
      documents.push(...composer.next(token));
    }
  };
  for (const lexeme of new LenientLexer().lex(text)) {
    compose(parser.next(lexeme));
    // The stack also holds the document and a scalar. Stopping here keeps the recursive steps shallow.
    if (parser.stack.length > MAX_YAML_DEPTH + 2) throw tooDeep(parser.offset);
  }
  compose(parser.end());
  documents.push(...composer.end());
  const error = documents.flatMap((document) => document.errors)[0];
  if (error) throw new Unreadable(error.message, error.pos[0]);
  return documents;
}

type ErrorSource = number | number[] | { offset: number };

/**
 * Throws at the first error. By default the composer builds an Error for every problem and custom tag, which takes
 * seconds in a large file.
 */
function failFastComposer(): Composer {
  let first: Unreadable | undefined;
  const onError = (source: ErrorSource, _code: string, message: string, warning?: boolean): void => {
    if (warning || TOLERATED.test(message)) return;
    const offset = typeof source === "number" ? source : Array.isArray(source) ? (source[0] ?? 0) : source.offset;
    first ??= new Unreadable(message, offset);
    throw first;
  };
  const composer = new Composer(OPTIONS);
  Object.assign(composer, { onError });
  return composer;
}

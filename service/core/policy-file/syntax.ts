import { Composer, type CST, type Document, isScalar, Lexer, LineCounter, Parser } from "yaml";
import { MAX_YAML_DEPTH } from "../limits.ts";

export const MAX_POLICY_VALUES = 10_000;
export const TOO_MANY_VALUES = `more than the limit of ${MAX_POLICY_VALUES} values, counting each use of an alias`;
/** Allows for a key, its value, their punctuation and the lexer's control tokens. */
const LEXEMES_PER_VALUE = 6;

/** An error that stops the parsing of a policy file. */
export class PolicySyntaxError extends Error {
  readonly line: number;

  constructor(message: string, line: number) {
    super(message);
    this.line = line;
  }
}

export interface ParsedYaml {
  /** Absent in a file of blank lines and comments. */
  document: Document.Parsed | undefined;
  lineAt(offset: number): number;
}

export const QUOTE_HINT = 'put a glob that starts with *, ! or { in quotes, as in "*"';

/** The one YAML document of a policy file. Throws PolicySyntaxError. */
export function parseYaml(written: string): ParsedYaml {
  // Text pasted from a web page is indented with no-break spaces, which YAML would read as part of a key.
  const text = written
    .replace(/^\uFEFF+/, "")
    .replace(/\r{1,2}\n|\r/g, "\n")
    .replace(/[\u00A0\u2007\u202F\u3000]/g, " ");
  const end = text.trimEnd().length;
  const lines = new LineCounter();
  lines.addNewLine(0);
  const lineAt = (offset: number): number => lines.linePos(Math.min(offset, end)).line;
  const tokens = tokenize(text, new Parser(lines.addNewLine), lineAt);
  // The library's own check for duplicate keys takes quadratic time.
  const documents = new Composer({ uniqueKeys: false, version: "1.2" }).compose(tokens, true, text.length);
  let found: Document.Parsed | undefined;
  for (const document of documents) {
    const error = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
    if (error) {
      const hint = hintFor(error.message, text.slice(error.pos[0]));
      throw new PolicySyntaxError(`not valid YAML: ${error.message.slice(0, 200)}${hint}`, lineAt(error.pos[0]));
    }
    const { contents } = document;
    if (!contents || (isScalar(contents) && contents.value === null)) continue;
    if (found) throw new PolicySyntaxError("a policy is one YAML document; remove the ---", lineAt(document.range[0]));
    found = document;
  }
  return { document: found, lineAt };
}

function hintFor(message: string, rest: string): string {
  if (rest.startsWith("```")) return "; remove the Markdown fence";
  if (/^\w+:\S/.test(rest)) return "; put a space after the colon";
  return /alias|tag\b/i.test(message) ? `; ${QUOTE_HINT}` : "";
}

/** Checks the limits while tokenizing, since building a document recurses and costs far more. */
function tokenize(text: string, parser: Parser, lineAt: (offset: number) => number): CST.Token[] {
  const tokens: CST.Token[] = [];
  let significant = 0;
  for (const lexeme of new Lexer().lex(text)) {
    if (!/^[\s#]/.test(lexeme)) significant += 1;
    if (significant > MAX_POLICY_VALUES * LEXEMES_PER_VALUE) {
      throw new PolicySyntaxError(TOO_MANY_VALUES, lineAt(parser.offset));
    }
    tokens.push(...parser.next(lexeme));
    // The stack also holds the document and the scalar being read.
    if (parser.stack.length > MAX_YAML_DEPTH + 2) {
      throw new PolicySyntaxError(`nested deeper than the limit of ${MAX_YAML_DEPTH} levels`, lineAt(parser.offset));
    }
    if (tokens.at(-1)?.type === "error") break;
  }
  return [...tokens, ...parser.end()];
}

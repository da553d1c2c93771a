import { Composer, type CST, type Document, isScalar, Lexer, LineCounter, Parser } from "yaml";
import { MAX_YAML_DEPTH } from "../limits.ts";

/** A fault that ends the reading of a policy file. */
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
export function parseYaml(text: string): ParsedYaml {
  const lines = new LineCounter();
  lines.addNewLine(0);
  const lineAt = (offset: number): number => lines.linePos(Math.min(offset, text.trimEnd().length)).line;
  const tokens = tokenize(text, new Parser(lines.addNewLine), lineAt);
  // The library's own check for duplicate keys takes quadratic time.
  const documents = new Composer({ uniqueKeys: false, version: "1.2" }).compose(tokens, true, text.length);
  let found: Document.Parsed | undefined;
  for (const document of documents) {
    const fault = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
    if (fault) {
      const hint = /alias|tag\b/i.test(fault.message) ? `; ${QUOTE_HINT}` : "";
      throw new PolicySyntaxError(`not valid YAML: ${fault.message.slice(0, 200)}${hint}`, lineAt(fault.pos[0]));
    }
    const { contents } = document;
    if (!contents || (isScalar(contents) && contents.value === null)) continue;
    if (found) throw new PolicySyntaxError("a policy is one YAML document; remove the ---", lineAt(document.range[0]));
    found = document;
  }
  return { document: found, lineAt };
}

/** Checks the depth while reading, since building a document recurses. */
function tokenize(text: string, parser: Parser, lineAt: (offset: number) => number): CST.Token[] {
  const tokens: CST.Token[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    // The stack also holds the document and the scalar being read.
    if (parser.stack.length > MAX_YAML_DEPTH + 2) {
      throw new PolicySyntaxError(`nested deeper than the limit of ${MAX_YAML_DEPTH} levels`, lineAt(parser.offset));
    }
    if (tokens.at(-1)?.type === "error") break;
  }
  return [...tokens, ...parser.end()];
}

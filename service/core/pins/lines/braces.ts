import { MAX_YAML_DEPTH } from "../../limits.ts";
import { tooDeep } from "../yaml/parse.ts";
import { type Node, type Scalar, scalarAt } from "../yaml/tree.ts";
import { addAt, emptyMap } from "./build.ts";
import { type Lexeme, tokensIn } from "./tokens.ts";

export type BracesDialect = "hcl" | "toml" | "jsonnet" | "cue";

const ASSIGNS = /^(?:=|\+?:+)$/;
const MAX_KEYS = 20;

/** An open `{` or `[`. */
interface Frame {
  node: Node;
  /** The keys that it stands under, in the frame around it. */
  path: string[];
}

/** Reads the keys and literal values of HCL, TOML, Jsonnet or CUE as a tree. Nothing is evaluated. */
export function parseBraces(text: string, dialect: BracesDialect): Node[] {
  const reader = new BracesReader(dialect);
  for (const token of tokensIn(text, dialect === "cue")) reader.read(token);
  reader.endStatement();
  return [reader.root];
}

class BracesReader {
  readonly root = emptyMap();
  private readonly frames: Frame[] = [];
  /** In TOML, the table that keys go in. */
  private table: Node = this.root;
  private isInHeader = false;
  /** The present statement: its keys so far, and the tokens after them. */
  private path: string[] = [];
  private tokens: Lexeme[] = [];
  /** The last value on this line, which a comment at its end belongs to. */
  private last: Scalar | undefined;

  constructor(private readonly dialect: BracesDialect) {}

  private get parent(): Node {
    return this.frames.at(-1)?.node ?? this.table;
  }

  read(token: Lexeme): void {
    const { type, text } = token;
    if (type === "comment" || type === "newline") this.endLine(token);
    else if (type !== "sign") this.tokens.push(token);
    else if (this.isInHeader) return;
    else if (text === "{" || text === "[") this.open(text, token.at);
    else if (text === "}" || text === "]") this.close();
    else if (text === "," || text === ";") this.endStatement();
    else if (!ASSIGNS.test(text) || !this.takeKey()) this.tokens.push(token);
  }

  endStatement(): void {
    const { path, tokens } = this;
    [this.path, this.tokens] = [[], []];
    const literal = literalIn(tokens);
    if (literal && (path.length > 0 || this.parent.kind === "list")) {
      this.add(path, this.scalarOf(literal));
      return;
    }
    // A reference may also be a function's argument, unless more is joined to it.
    for (const [index, token] of tokens.entries()) {
      const isWhole = [tokens[index - 1], tokens[index + 1]].every((it) => !it || it.text === "(" || it.text === ")");
      if (token.type === "string" && token.text.includes("/") && isWhole) this.add([], this.scalarOf(token));
    }
  }

  private endLine({ type, text }: Lexeme): void {
    if (this.isInHeader) {
      this.table = emptyMap();
      addAt(this.root, this.tokens.splice(0).flatMap(keysIn).slice(0, MAX_KEYS), this.table);
      this.isInHeader = false;
    }
    // A value may start on the line after its key.
    if (this.tokens.length > 0) this.endStatement();
    if (type === "comment" && this.last) this.last.comment = text;
    this.last = undefined;
  }

  /** Takes the token before `=` or `:` as a key. Keys chain, as in CUE's `image: tag: "1.2.0"`. */
  private takeKey(): boolean {
    const { path, tokens } = this;
    const key = tokens.findLast(({ text, type }) => type !== "sign" || !/[?!]/.test(text));
    const isChained = path.length > 0;
    if (!key || key.type === "sign" || (isChained && tokens.length > 1) || path.length >= MAX_KEYS) return false;
    path.push(...(this.dialect === "toml" ? tokens.flatMap(keysIn).slice(0, MAX_KEYS) : [key.text]));
    this.tokens = [];
    return true;
  }

  private open(sign: string, at: number): void {
    if (this.dialect === "toml" && this.frames.length === 0 && this.path.length === 0) {
      this.isInHeader = true;
      return;
    }
    if (this.frames.length >= MAX_YAML_DEPTH) throw tooDeep(at);
    const isBlock = this.dialect === "hcl" && sign === "{" && this.path.length === 0;
    const labels = isBlock && this.tokens.every(({ type }) => type !== "sign") ? this.tokens.slice(0, MAX_KEYS) : [];
    const path = [...this.path, ...labels.map(({ text }) => text)];
    [this.path, this.tokens] = [[], []];
    const node: Node = sign === "{" ? emptyMap() : { kind: "list", items: [] };
    this.frames.push({ node, path });
  }

  private close(): void {
    this.endStatement();
    const frame = this.frames.pop();
    if (!frame) return;
    const { node, path } = frame;
    const [name, value] = [scalarAt(node, "name"), scalarAt(node, "value")];
    const fallback = path[0] === "variable" && node.kind === "map" ? node.entries.get("default") : undefined;
    // A Terraform variable stands for its default, and `set` in a helm_release for the value that it sets.
    if (fallback) this.add(path, fallback);
    else if (path[0] === "set" && name && value) this.add(["set", ...name.text.split(".", MAX_KEYS)], value);
    else this.add(path.length === 1 && name && isRepeatable(path) ? [`${path[0]}[${name.text}]`] : path, node);
  }

  private add(path: string[], node: Node): void {
    // Jsonnet's and JSON's outer braces are the file itself.
    if (this.parent === this.root && path.length === 0 && node.kind === "map") {
      for (const map of [node, ...(node.alternatives ?? [])]) {
        for (const [key, inner] of map.entries) addAt(this.root, [key], inner);
      }
    } else addAt(this.parent, path, node);
  }

  private scalarOf({ type, text, at }: Lexeme): Scalar {
    // A bare number cannot be edited into any other version, so it gets no position.
    const textAt = type === "string" ? at : undefined;
    this.last = { kind: "scalar", text, source: { start: at, end: at + text.length }, textAt };
    return this.last;
  }
}

/** HCL's blocks for containers, which are told apart by name as list items are. */
function isRepeatable([key = ""]: string[]): boolean {
  return /containers?$/i.test(key);
}

function keysIn({ type, text }: Lexeme): string[] {
  if (type === "sign") return [];
  return type === "word" ? text.split(".").filter(Boolean) : [text];
}

/** A string or a number on its own, or CUE's default as in `string | *"1.2.0"`. */
function literalIn(tokens: Lexeme[]): Lexeme | undefined {
  const [first] = tokens;
  if (tokens.length === 1) return first?.type === "string" || /^\d/.test(first?.text ?? "") ? first : undefined;
  const isChoice = tokens.some(({ type, text }) => type === "sign" && text === "|");
  return isChoice ? tokens.find(({ type }, index) => type === "string" && tokens[index - 1]?.text === "*") : undefined;
}

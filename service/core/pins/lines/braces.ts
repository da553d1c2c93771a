import { MAX_YAML_DEPTH } from "../../limits.ts";
import { namesAVersion } from "../yaml/markers-above.ts";
import { tooDeep } from "../yaml/parse.ts";
import { type Node, type Scalar, scalarAt } from "../yaml/tree.ts";
import { addAt, emptyMap } from "./build.ts";
import { literalIn, referenceArguments, scalarFrom } from "./expression.ts";
import { type Lexeme, tokensIn } from "./tokens.ts";

export type BracesDialect = "hcl" | "toml" | "jsonnet" | "cue";

const ASSIGNS = /^(?:=|\+?:+)$/;
const MAX_KEYS = 20;

/** An open `{` or `[`. */
interface Frame {
  node: Node;
  /** The keys that it stands under, in the frame around it. */
  path: string[];
  /** The statement that goes on after it, if it is a function's argument. */
  outer: { path: string[]; parentheses: number };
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
  /** The brackets that have opened a TOML header on this line. */
  private headerBrackets = 0;
  private readonly lists = new Map<string, { items: Node[] }>();
  /** The present statement: its keys so far, and the tokens after them. */
  private path: string[] = [];
  private tokens: Lexeme[] = [];
  private parentheses = 0;
  /** The value on this line that a comment at its end belongs to. */
  private last: { scalar: Scalar; isVersion: boolean } | undefined;

  constructor(private readonly dialect: BracesDialect) {}

  private get parent(): Node {
    return this.frames.at(-1)?.node ?? this.table;
  }

  read(token: Lexeme): void {
    const { type, text } = token;
    if (type === "sign" && text === "(") this.parentheses++;
    if (type === "sign" && text === ")") this.parentheses = Math.max(0, this.parentheses - 1);
    if (type === "comment" || type === "newline") this.endLine(token);
    else if (type !== "sign") this.tokens.push(token);
    else if (this.headerBrackets > 0) this.headerBrackets += Number(text === "[");
    else if (text === "{" || text === "[") this.open(text, token.at);
    else if (text === "}" || text === "]") this.close();
    else if ((text === "," && this.parentheses === 0) || text === ";") this.endStatement();
    else if (!ASSIGNS.test(text) || this.parentheses > 0 || !this.takeKey()) this.tokens.push(token);
  }

  endStatement(): void {
    const { path, tokens } = this;
    [this.path, this.tokens, this.parentheses] = [[], [], 0];
    const literal = literalIn(tokens);
    if (literal && (path.length > 0 || this.parent.kind === "list")) {
      const scalar = scalarFrom(literal);
      this.add(path, scalar);
      const isVersion = namesAVersion(path.at(-1) ?? "");
      if (isVersion || !this.last?.isVersion) this.last = { scalar, isVersion };
    } else for (const argument of referenceArguments(tokens)) this.add(path, argument);
  }

  private endLine({ type, text }: Lexeme): void {
    if (this.headerBrackets > 0) this.startTable();
    // A value may start on the line after its key.
    if (this.tokens.length > 0 && this.parentheses === 0) this.endStatement();
    if (type === "comment" && this.last) this.last.scalar.comment = text;
    this.last = undefined;
  }

  /** `[[name]]` adds an item to a list, and `[name.inner]` then goes in that item. */
  private startTable(): void {
    const path = this.tokens.splice(0).flatMap(keysIn).slice(0, MAX_KEYS);
    const depth = path.findLastIndex((_, index) => this.lists.has(path.slice(0, index + 1).join(".")));
    const list = this.lists.get(path.slice(0, depth + 1).join("."));
    const [parent, rest] = [list?.items.at(-1) ?? this.root, path.slice(depth + 1)];
    this.table = emptyMap();
    if (list && rest.length === 0) list.items.push(this.table);
    else if (this.headerBrackets > 1) {
      const fresh = { kind: "list" as const, items: [this.table] };
      this.lists.set(path.join("."), fresh);
      addAt(parent, rest, fresh);
    } else addAt(parent, rest, this.table);
    this.headerBrackets = 0;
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
      this.headerBrackets = 1;
      return;
    }
    if (this.frames.length >= MAX_YAML_DEPTH) throw tooDeep(at);
    const isBlock = this.dialect === "hcl" && sign === "{" && this.path.length === 0;
    const labels = isBlock && this.tokens.every(({ type }) => type !== "sign") ? this.tokens.slice(0, MAX_KEYS) : [];
    const path = [...this.path, ...labels.map(({ text }) => text)];
    const outer = { path: this.parentheses > 0 ? this.path : [], parentheses: this.parentheses };
    for (const argument of referenceArguments(this.tokens)) this.add(this.path, argument);
    [this.path, this.tokens, this.parentheses] = [[], [], 0];
    const node: Node = sign === "{" ? emptyMap() : { kind: "list", items: [] };
    this.frames.push({ node, path, outer });
  }

  private close(): void {
    this.endStatement();
    const frame = this.frames.pop();
    if (!frame) return;
    const { node, path, outer } = frame;
    [this.path, this.parentheses] = [outer.path, outer.parentheses];
    const name = scalarAt(node, "name");
    const settings = path[0] === "set" ? (node.kind === "list" ? node.items : [node]).flatMap(settingIn) : [];
    const fallback = path[0] === "variable" && node.kind === "map" ? node.entries.get("default") : undefined;
    // A Terraform variable stands for its default, and `set` in a helm_release for the value that it sets.
    if (fallback) this.add(path, fallback);
    else if (settings.length > 0) for (const [keys, value] of settings) this.add(["set", ...keys], value);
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
}

function settingIn(node: Node): [string[], Scalar][] {
  const [name, value] = [scalarAt(node, "name"), scalarAt(node, "value")];
  return name && value ? [[name.text.split(".", MAX_KEYS), value]] : [];
}

/** HCL's blocks for containers, which are told apart by name as list items are. */
function isRepeatable([key = ""]: string[]): boolean {
  return /containers?$/i.test(key);
}

function keysIn({ type, text }: Lexeme): string[] {
  if (type === "sign") return [];
  return type === "word" ? text.split(".").filter(Boolean) : [text];
}

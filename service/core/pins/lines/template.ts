import { MAX_YAML_DEPTH } from "../../limits.ts";
import { tooDeep, Unreadable } from "../yaml/parse.ts";
import { AliasBudget, expandAlias, mergeInto, type Node, parseFull, type Scalar } from "../yaml/tree.ts";
import { addAt, emptyMap, linesOf, scalarInLine } from "./build.ts";

/** Comments, Jinja's statements, and Go's actions that have their lines to themselves. */
const CONTROL =
  /\{\{-? ?\/\*(?:(?!\{\{-? ?\/\*)[\s\S]){0,8000}?\*\/ ?-?\}\}|\{#[^#]{0,8000}#\}|\{%[^%]{0,2000}%\}|^[ \t]*(?:\{\{[^{}]{0,2000}\}\}[ \t]*)+$/gm;
const KEY = /^(?:((?:\{\{[^{}]*\}\}|[\w./@-])+|<<)|"([^"]*)"|'([^']*)')[ \t]*:(?:[ \t]+|$)/;
const DASH = /^-(?:[ \t]+|$)/;
const ANCHOR = /^[&!]\S*[ \t]*/;
const BLOCK = /^[|>][\d+-]*(?:[ \t]|$)/;

/** Blanks out what only steers a template. Offsets do not change. */
export function withoutControl(text: string): string {
  return text.replace(CONTROL, (control) => control.replace(/[^\r\n]/g, " "));
}

/** A map or list that later lines at `indent` add to. */
interface Level {
  indent: number;
  node: Node;
}

/** Reads a YAML template by its indentation, and passes over any line that makes no sense. */
export function parseTemplate(text: string): Node[] {
  const outline = new Outline(text);
  for (const { line, at } of linesOf(text)) outline.read(line, at);
  outline.endBlock(text.length);
  return outline.roots;
}

class Outline {
  readonly roots: Node[] = [];
  private readonly anchors = new Map<string, Node>();
  private readonly budget = new AliasBudget();
  private lineAt = 0;
  private levels: Level[] = [];
  /** A key or a dash whose value may follow on the next lines. */
  private open: { indent: number; key?: string; add(node: Node): void } | undefined;
  private block: { indent: number; scalar: Scalar; bodyAt: number } | undefined;

  constructor(private readonly text: string) {}

  read(line: string, at: number): void {
    let indent = line.search(/\S/);
    if (indent < 0 || (this.block && indent > this.block.indent)) return;
    this.endBlock(at);
    this.lineAt = at;
    if (/^---(?:\s|$)/.test(line)) [this.levels, this.open] = [[], undefined];
    let isItem = false;
    for (let dash = DASH.exec(line.slice(indent)); dash; dash = DASH.exec(line.slice(indent))) {
      const list = this.levelAt(indent, "list");
      this.open = { indent, add: (node) => addAt(list, [], node) };
      indent += dash[0].length;
      isItem = true;
    }
    const match = KEY.exec(line.slice(indent));
    if (match) {
      const [map, key] = [this.levelAt(indent, "map"), match[1] ?? match[2] ?? match[3] ?? ""];
      this.open = { indent, key, add: (node) => addOrMerge(map, key, node) };
    }
    // A value may stand on the line under its key.
    if (match || isItem || (this.open && indent > this.open.indent))
      this.value(line.slice(indent + (match?.[0].length ?? 0)), at + line.length);
  }

  endBlock(at: number): void {
    if (!this.block) return;
    const { scalar, bodyAt } = this.block;
    Object.assign(scalar, { text: this.text.slice(bodyAt, at), textAt: bodyAt });
    this.block = undefined;
  }

  /** `written` ends at `end`. */
  private value(written: string, end: number): void {
    const rest = written.replace(ANCHOR, "");
    const { open } = this;
    if (!open) return;
    const anchor = /^&(\S+)/.exec(written)?.[1];
    if (anchor) this.anchor(open, anchor);
    if (rest === "" || rest.startsWith("#")) return;
    const at = end - rest.length;
    const scalar = scalarInLine(rest, at);
    if (BLOCK.test(rest)) this.block = { indent: open.indent, scalar, bodyAt: end };
    const aliased = this.anchors.get(/^\*(\S+)/.exec(rest)?.[1] ?? "");
    if (aliased) open.add(expandAlias(aliased, this.levels.length, at, this.budget));
    else open.add(/^(?:\[|\{(?!\{))/.test(rest) ? (flowCollection(rest, at) ?? scalar) : scalar);
    this.open = undefined;
  }

  private anchor(open: { add(node: Node): void }, name: string): void {
    const { add } = open;
    open.add = (node): void => {
      this.anchors.set(name, node);
      add(node);
    };
  }

  /** The map or list that a line at this indent adds to. */
  private levelAt(indent: number, kind: "map" | "list"): Node {
    const { open, levels } = this;
    // A list may stand at the indent of its key.
    const isValue = open && (indent > open.indent || (indent === open.indent && kind === "list" && open.key));
    if (!isValue) {
      for (let top = levels.at(-1); top && top.indent >= indent; top = levels.at(-1)) {
        if (top.indent === indent && top.node.kind === kind) return top.node;
        levels.pop();
      }
    }
    const node: Node = kind === "map" ? emptyMap() : { kind, items: [] };
    if (levels.length > MAX_YAML_DEPTH) throw tooDeep(this.lineAt);
    if (isValue) open.add(node);
    else this.roots.push(node);
    levels.push({ indent, node });
    return node;
  }
}

function addOrMerge(map: Node, key: string, node: Node): void {
  if (key !== "<<") addAt(map, [key], node);
  else if (map.kind === "map") mergeInto(map.entries, [node]);
}

/** Parses `[a, b]` or `{a: b}` on one line, which starts at `at`. */
function flowCollection(line: string, at: number): Node | undefined {
  try {
    const [root] = parseFull(line, new AliasBudget());
    return root && shifted(root, at);
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
}

function shifted(node: Node, by: number): Node {
  if (node.kind === "list") return { kind: "list", items: node.items.map((item) => shifted(item, by)) };
  if (node.kind === "map")
    return { kind: "map", entries: new Map([...node.entries].map(([key, it]) => [key, shifted(it, by)])) };
  const source = { start: node.source.start + by, end: node.source.end + by };
  return { ...node, source, textAt: node.textAt === undefined ? undefined : node.textAt + by };
}

import { type Alias, isAlias, isMap, isScalar, type ParsedNode, type YAMLMap, type Scalar as YamlScalar } from "yaml";
import { MAX_YAML_DEPTH } from "../../limits.ts";
import type { Span } from "../types.ts";
import { parseDocuments, TooCostly, tooDeep, Unreadable } from "./parse.ts";

/** How many values the aliases of one file may expand to. */
export const MAX_ALIASED_VALUES = 250_000;

export interface Scalar {
  kind: "scalar";
  /** Never a number or a boolean. Null is "". */
  text: string;
  /** The scalar as written, with its quotes or block header. */
  source: Span;
  /** The offset at which `text` appears verbatim. Absent if it is written with escapes or folded lines. */
  textAt?: number;
  /** The comment that ends its line, without the `#`. */
  comment?: string;
  /** A marker that stands alone on the line above. */
  above?: string;
  /** Written with `|` or `>`. */
  block?: true;
  /** Set if an alias refers to it. */
  shared?: true;
}

export interface Mapping {
  kind: "map";
  entries: Map<string, Node>;
  /** Only outside YAML: the same map with other values for keys that are repeated, as in a template's branches. */
  alternatives?: Mapping[];
}

interface List {
  kind: "list";
  items: Node[];
}

/** A document as a cluster sees it: aliases and merge keys expanded, and the last of duplicate keys kept. */
export type Node = Scalar | Mapping | List;

export function tooManyAliases(offset: number): Unreadable {
  return new TooCostly(`aliases expand past the limit of ${MAX_ALIASED_VALUES} values`, offset);
}

/** Counts what aliases expand to, across documents and the documents in their scalars. */
export class AliasBudget {
  spent = 0;

  spend(values: number, offset: number): void {
    this.spent += values;
    if (this.spent > MAX_ALIASED_VALUES) throw tooManyAliases(offset);
  }
}

export function child(node: Node | undefined, key: string): Node | undefined {
  return node?.kind === "map" ? node.entries.get(key) : undefined;
}

export function scalarAt(node: Node | undefined, key: string): Scalar | undefined {
  const value = child(node, key);
  return value?.kind === "scalar" ? value : undefined;
}

const NO_COMMENTS: string[] = [];

/** The comments in which this scalar's markers may be. */
export function commentsOf(scalar: Scalar | undefined): string[] {
  if (scalar?.comment === undefined && scalar?.above === undefined) return NO_COMMENTS;
  return [scalar.comment, scalar.above].filter((comment) => comment !== undefined);
}

const NULL = /^(?:~|null|Null|NULL)$/;
const LINE_COMMENT = /[ \t]*(?:,[ \t]*)?#([^\r\n]*)/y;

/** The scalar written from `start` to `end` of `file`. `verbatim` says that it is known to have no escapes or folds. */
export function scalarOf(
  file: string,
  value: string,
  start: number,
  end: number,
  style: "plain" | "quoted" | "block",
  verbatim = false,
): Scalar {
  const isNull = style === "plain" && value.length <= 4 && NULL.test(value);
  const text = isNull ? "" : value;
  const quote = style === "plain" ? 0 : 1;
  const isLiteral = style !== "block" && !isNull && (verbatim || file.slice(start + quote, end - quote) === text);
  const scalar: Scalar = {
    kind: "scalar",
    text,
    source: { start, end },
    textAt: isLiteral ? start + quote : undefined,
  };
  let after = end;
  if (style === "block") {
    scalar.block = true;
    after = start + (/^[|>][\d+-]*/.exec(file.slice(start, start + 3))?.[0].length ?? 0);
  }
  if (file[after] === "\n" || file[after] === ":") return scalar;
  LINE_COMMENT.lastIndex = after;
  const comment = LINE_COMMENT.exec(file)?.[1];
  if (comment !== undefined) scalar.comment = comment;
  return scalar;
}

/** Applies merge keys (`<<`): adds the entries of `merged` that `entries` lacks. */
export function mergeInto(entries: Map<string, Node>, merged: Node[]): void {
  for (const base of merged.flatMap((node) => (node.kind === "list" ? node.items : [node]))) {
    if (base.kind !== "map") continue;
    for (const [key, value] of base.entries) if (!entries.has(key)) entries.set(key, value);
  }
}

/** Expands the alias at `offset` into a copy of `node`, and charges it to the budget. */
export function expandAlias(node: Node, depth: number, offset: number, budget: AliasBudget): Node {
  // Long text counts as several values, since every copy of it is searched.
  budget.spend(1 + (node.kind === "scalar" ? node.text.length >> 6 : 0), offset);
  if (node.kind === "scalar") {
    node.shared = true;
    return { ...node };
  }
  if (depth > MAX_YAML_DEPTH) throw tooDeep(offset);
  const copy = (inner: Node): Node => expandAlias(inner, depth + 1, offset, budget);
  if (node.kind === "list") return { kind: "list", items: node.items.map(copy) };
  return { kind: "map", entries: new Map([...node.entries].map(([key, value]) => [key, copy(value)])) };
}

/** Builds the tree of one document. Throws `Unreadable` past a limit. */
class TreeBuilder {
  readonly #budget: AliasBudget;
  readonly #text: string;
  readonly #anchors = new Map<string, Node>();

  constructor(text: string, budget: AliasBudget) {
    this.#budget = budget;
    this.#text = text;
  }

  build(parsed: ParsedNode, depth = 1): Node {
    const [start] = parsed.range;
    if (isAlias(parsed)) {
      const target = this.#anchors.get(parsed.source);
      if (!target) throw new Unreadable(`the alias *${parsed.source} has no anchor before it`, start);
      return expandAlias(target, depth, start, this.#budget);
    }
    const node = this.#convert(parsed, depth);
    if (parsed.anchor) this.#anchors.set(parsed.anchor, node);
    return node;
  }

  #convert(parsed: Exclude<ParsedNode, Alias.Parsed>, depth: number): Node {
    const [start, end] = parsed.range;
    if (isScalar(parsed)) return this.#scalar(parsed);
    if (depth > MAX_YAML_DEPTH) throw tooDeep(start);
    if (!isMap(parsed)) {
      return { kind: "list", items: parsed.items.map((item) => this.build(item, depth + 1)) };
    }
    // An unquoted template parses as a map within a map.
    if (parsed.flow && this.#text.startsWith("{{", start)) {
      return { kind: "scalar", text: this.#text.slice(start, end), source: { start, end }, textAt: start };
    }
    return this.#mapping(parsed, depth);
  }

  #scalar(parsed: YamlScalar.Parsed): Scalar {
    const [start, end] = parsed.range;
    const block = parsed.type === "BLOCK_FOLDED" || parsed.type === "BLOCK_LITERAL";
    return scalarOf(
      this.#text,
      parsed.source,
      start,
      end,
      parsed.type === "PLAIN" ? "plain" : block ? "block" : "quoted",
    );
  }

  #mapping(parsed: YAMLMap.Parsed, depth: number): Mapping {
    const entries = new Map<string, Node>();
    const merged: Node[] = [];
    for (const pair of parsed.items) {
      const key = this.build(pair.key, depth + 1);
      const end = pair.key.range[1];
      const value: Node = pair.value
        ? this.build(pair.value, depth + 1)
        : { kind: "scalar", text: "", source: { start: end, end } };
      if (key.kind !== "scalar") continue;
      if (key.text === "<<") merged.push(value);
      else entries.set(key.text, value);
    }
    mergeInto(entries, merged);
    return { kind: "map", entries };
  }
}

/** Yields the tree of each document, using the full parser. Throws `Unreadable`. */
export function* parseFull(text: string, budget: AliasBudget): Generator<Node> {
  for (const { contents } of parseDocuments(text)) if (contents) yield new TreeBuilder(text, budget).build(contents);
}

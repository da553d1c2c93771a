import { isAlias, isMap, isScalar, type ParsedNode, type Scalar, type YAMLMap } from "yaml";
import { MAX_POLICY_BYTES } from "../limits.ts";
import { MAX_POLICY_VALUES, PolicySyntaxError, parseYaml, QUOTE_HINT, TOO_MANY_VALUES } from "./syntax.ts";

/** A policy file as plain values, with a way to look up the line of each. */
export interface PolicySource {
  value: unknown;
  /** Returns the value at a path and its line. For a missing value, the line is that of its nearest parent. */
  at(path: PropertyKey[]): { value: unknown; line: number };
}

/** Throws PolicySyntaxError. */
export function readSource(text: string): PolicySource {
  const { document, lineAt } = parseYaml(text);
  const reader = new ValueReader(lineAt);
  const root = reader.read(document?.contents ?? null) ?? {};
  const at = (path: PropertyKey[]): { value: unknown; line: number } => {
    let value: unknown = root;
    let line = lineAt(document?.contents?.range[0] ?? 0);
    for (const step of path) {
      // A single value may be written in place of a list of one.
      if (step === 0 && !Array.isArray(value)) continue;
      if (typeof value !== "object" || value === null) return { value: undefined, line };
      line = reader.lines.get(value)?.get(step) ?? line;
      value = Reflect.get(value, step);
    }
    return { value, line };
  };
  return { value: root, at };
}

class ValueReader {
  readonly lines = new WeakMap<object, Map<PropertyKey, number>>();
  readonly #anchors = new Map<string, { value: unknown; count: number; characters: number }>();
  readonly #lineAt: (offset: number) => number;
  #count = 0;
  #characters = 0;

  constructor(lineAt: (offset: number) => number) {
    this.#lineAt = lineAt;
  }

  read(node: ParsedNode | null): unknown {
    if (!node) return null;
    if (isAlias(node)) {
      const anchor = this.#anchors.get(node.source);
      if (!anchor) throw this.#error(`the alias *${node.source.slice(0, 60)} has no anchor; ${QUOTE_HINT}`, node);
      this.#spend(anchor.count, anchor.characters, node);
      return anchor.value;
    }
    const [count, characters] = [this.#count, this.#characters];
    this.#spend(1, isScalar(node) ? node.source.length : 0, node);
    const value = isScalar(node) ? scalarValue(node) : isMap(node) ? this.#map(node) : this.#list(node.items);
    if (node.anchor) {
      this.#anchors.set(node.anchor, { value, count: this.#count - count, characters: this.#characters - characters });
    }
    return value;
  }

  #list(items: ParsedNode[]): unknown[] {
    // `!!pairs` and `!!omap` hold pairs, which have no range and no meaning here.
    const values = items.map((item) => (item.range ? this.read(item) : null));
    this.lines.set(values, new Map(items.map((item, index) => [index, this.#lineAt(item.range?.[0] ?? 0)])));
    return values;
  }

  #map(node: YAMLMap.Parsed): object {
    const own = new Map<string, unknown>();
    const merged = new Map<string, unknown>();
    const lines = new Map<PropertyKey, number>();
    for (const pair of node.items) {
      if (!isScalar(pair.key)) throw this.#error(`a key must be a plain word; ${QUOTE_HINT}`, pair.key ?? node);
      const key = pair.key.source;
      const value = this.read(pair.value);
      if (own.has(key)) {
        throw this.#error(`the key "${key.slice(0, 60)}" is already set on line ${lines.get(key)}; keep one`, pair.key);
      }
      lines.set(key, this.#lineAt(pair.key.range[0]));
      if (key !== "<<") own.set(key, value);
      else for (const base of [value].flat().reverse()) this.#merge(base, merged, pair.key);
    }
    const map = Object.fromEntries([...merged, ...own]);
    this.lines.set(map, lines);
    return map;
  }

  #merge(base: unknown, into: Map<string, unknown>, place: ParsedNode): void {
    if (typeof base !== "object" || base === null) throw this.#error("<< must be followed by a map's alias", place);
    for (const [key, value] of Object.entries(base)) into.set(key, value);
  }

  #spend(count: number, characters: number, node: ParsedNode): void {
    this.#count += count;
    this.#characters += characters;
    if (this.#count > MAX_POLICY_VALUES) throw this.#error(TOO_MANY_VALUES, node);
    if (this.#characters > MAX_POLICY_BYTES) {
      throw this.#error(`larger than the limit of ${MAX_POLICY_BYTES / 1024} KiB, counting each use of an alias`, node);
    }
  }

  #error(message: string, node: ParsedNode): PolicySyntaxError {
    return new PolicySyntaxError(message, this.#lineAt(node.range[0]));
  }
}

/** A number keeps its source text, so that the branch `1.10` is not `1.1`. An empty string is an empty value. */
function scalarValue({ value, source }: Scalar.Parsed): string | boolean | null {
  if (value === null || typeof value === "boolean") return value;
  return source.trim() || null;
}

import type { Mapping, Node, Scalar } from "../yaml/tree.ts";

/** Longer lines hold data, such as a certificate or a minified dashboard. */
const MAX_LINE_LENGTH = 4096;
const MAX_SIBLINGS = 32;

const VALUE = /^(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(.*?))[ \t]*(?:(?:^|(?<=[ \t"']))(?:#|\/\/)(.*))?$/;
const ownKeys = new WeakMap<Mapping, Set<string>>();

export function emptyMap(): Mapping {
  return { kind: "map", entries: new Map() };
}

export function* linesOf(text: string): Generator<{ line: string; at: number }> {
  for (const { 0: line, index: at } of text.matchAll(/[^\r\n]+/g)) {
    if (line.length <= MAX_LINE_LENGTH) yield { line: line.trimEnd(), at };
  }
}

/** Reads the rest of a line, which starts at `at`: a value with or without quotes, and then any comment. */
export function scalarInLine(rest: string, at: number): Scalar {
  // A very long run of blanks would make the pattern backtrack.
  const [, double, single, plain = "", comment] = /[ \t]{200}/.test(rest) ? [] : (VALUE.exec(rest) ?? []);
  const quoted = double ?? single;
  const text = quoted ?? plain;
  const quotes = quoted === undefined ? 0 : 1;
  const source = { start: at, end: at + text.length + 2 * quotes };
  return { kind: "scalar", text, source, textAt: at + quotes, comment };
}

/** Sets a key. If it is set already, as in the two branches of an `if`, the new value goes in an alternative. */
export function addEntry(map: Mapping, key: string, node: Node): void {
  if (!map.entries.has(key)) {
    map.entries.set(key, node);
    return;
  }
  let latest = map.alternatives?.at(-1);
  if (!latest || ownKeys.get(latest)?.has(key)) {
    const siblings = map.entries.size > MAX_SIBLINGS ? [] : [...map.entries];
    latest = {
      kind: "map",
      entries: new Map(siblings.filter(([, it]) => it.kind === "scalar" && !/[\s{[]/.test(it.text))),
    };
    ownKeys.set(latest, new Set());
    map.alternatives ??= [];
    map.alternatives.push(latest);
  }
  ownKeys.get(latest)?.add(key);
  latest.entries.set(key, node);
}

/** Adds a value under a path of keys, or as an item if `parent` is a list. */
export function addAt(parent: Node, path: string[], node: Node): void {
  if (parent.kind === "list") parent.items.push(node);
  if (parent.kind !== "map") return;
  let map = parent;
  for (const key of path.slice(0, -1)) {
    const existing = map.entries.get(key);
    const next = existing?.kind === "map" ? existing : emptyMap();
    if (next !== existing) addEntry(map, key, next);
    map = next;
  }
  addEntry(map, path.at(-1) ?? "", node);
}

import type { CustomPin } from "../types.ts";
import { type Node, scalarAt } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";
import { type FoundPin, referenceIn, releaseIn, type Shape, versionIn } from "./shape.ts";

/** `a.b[0].c` and `$.a.b.0.c` have the same segments. */
function segmentsOf(key: string): string[] {
  return key
    .replace(/^\$(?=[.[])/, "")
    .replace(/\[["']?([^\]"']*)["']?\]/g, (_, inner: string) => `.${inner || "*"}`)
    .replaceAll("\\.", ".")
    .split(".")
    .filter(Boolean);
}

/** Takes each piece between stars at its first place, which needs no backtracking. */
function matchesSegment(segment: string, name: string): boolean {
  const [first = "", ...pieces] = segment.split("*");
  const last = pieces.pop();
  if (last === undefined) return name === first;
  let at = name.startsWith(first) ? first.length : -1;
  for (const piece of pieces) {
    const found = at < 0 ? -1 : name.indexOf(piece, at);
    at = found < 0 ? -1 : found + piece.length;
  }
  return at >= 0 && name.length - last.length >= at && name.endsWith(last);
}

function childrenOf(node: Node): [names: string[], child: Node][] {
  if (node.kind === "scalar") return [];
  if (node.kind === "list")
    return node.items.map((item, index) => [[String(index), scalarAt(item, "name")?.text ?? String(index)], item]);
  return [node, ...(node.alternatives ?? [])].flatMap(({ entries }) => [...entries].map(([key, it]) => [[key], it]));
}

function* select(node: Node, segments: string[]): Generator<Node> {
  const [segment] = segments;
  if (segment === undefined) return yield node;
  for (const [names, inner] of childrenOf(node)) {
    // A name that has dots of its own takes up several segments.
    const lengths = names.flatMap((name) => {
      if (matchesSegment(segment, name)) return [1];
      const length = name.split(".").length;
      return length > 1 && segments.slice(0, length).join(".") === name ? [length] : [];
    });
    for (const length of new Set(lengths)) yield* select(inner, segments.slice(length));
  }
}

/** The values in one document that the `key` entries of the policy's `pins` name. The first entry for a value wins. */
export function customKeysIn(root: Node, customPins: CustomPin[]): Map<Node, CustomPin> {
  const entries = new Map<Node, CustomPin>();
  for (const entry of customPins.toReversed()) {
    for (const node of entry.key === undefined ? [] : select(root, segmentsOf(entry.key))) entries.set(node, entry);
  }
  return entries;
}

export function customKeyFinder(entries: Map<Node, CustomPin>): Shape["find"] {
  return ({ node, place }: NodeContext): FoundPin[] => {
    const entry = entries.get(node);
    if (!entry || node.kind !== "scalar") return [];
    const { kind, image = "" } = entry;
    const value = versionIn(node) ?? (/[:@]/.test(node.text) ? referenceIn(node) : undefined) ?? releaseIn(node);
    return value ? [{ place, kind, image, ...value, scalars: [node] }] : [];
  };
}

import { AliasBudget, type Node, parseFull, scalarAt } from "../pins/yaml/tree.ts";
import { isVersionKey } from "./tokens.ts";

type Segment = { key: string } | { itemName: string | undefined };

/** The documents of a YAML or JSON text, or none if it does not parse. */
export function parsedDocuments(text: string): Node[] {
  try {
    return [...parseFull(text.replaceAll("\t", " "), new AliasBudget())];
  } catch {
    return [];
  }
}

/** The `key` of a `pins` entry for the value at this offset. Undefined if every key would take in other values too. */
export function keyAt(documents: Node[], offset: number): string | undefined {
  const path = documents.map((root) => pathTo(root, offset)).find((found) => found !== undefined);
  const last = path?.at(-1);
  if (!path || !last || !("key" in last)) return undefined;
  // Every item's `version` is a version, but not every item's `value`.
  const anyItem = isVersionKey(last.key) ? "*" : undefined;
  const segments = path.map((segment) => ("key" in segment ? segment.key : (anyItem ?? segment.itemName)));
  return segments.every(Boolean) ? segments.join(".") : undefined;
}

function pathTo(node: Node, offset: number): Segment[] | undefined {
  if (node.kind === "scalar") return node.source.start <= offset && offset < node.source.end ? [] : undefined;
  for (const [key, child] of node.kind === "map" ? node.entries : node.items.entries()) {
    const rest = pathTo(child, offset);
    if (rest) return [typeof key === "string" ? { key } : { itemName: scalarAt(child, "name")?.text }, ...rest];
  }
  return undefined;
}

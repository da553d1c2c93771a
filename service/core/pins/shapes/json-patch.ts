import { type Assignment, assemble } from "../yaml/assemble.ts";
import { child, type Node, scalarAt } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";
import type { FlattenedTree } from "./shape.ts";

/** The operations of a JSON 6902 patch, read as the fields that they set. */
export const jsonPatch: FlattenedTree = {
  prefilter: /\/tag\b/,
  unflatten({ node }: NodeContext): Node | undefined {
    if (node.kind !== "list" || node.items.length === 0 || !node.items.every(isOperation)) return undefined;
    const fields: Assignment[] = [];
    const insertions: Node[] = [];
    for (const operation of node.items) {
      const [op, pointer] = [scalarAt(operation, "op")?.text, scalarAt(operation, "path")];
      const value = child(operation, "value");
      if (!pointer || !value || (op !== "add" && op !== "replace")) continue;
      const path = pointer.text.split("/").slice(1);
      const offset = pointer.source.start;
      // An added list item is identified by its name, not its index, and several may be added at one index.
      if (/^(?:-|\d+)$/.test(path.at(-1) ?? "")) {
        insertions.push(assemble([{ path: path.slice(0, -1), value: { kind: "list", items: [value] }, offset }]));
      } else fields.push({ path, value, offset });
    }
    return { kind: "list", items: [assemble(fields), ...insertions] };
  },
};

function isOperation(item: Node): boolean {
  return scalarAt(item, "op") !== undefined && (scalarAt(item, "path")?.text.startsWith("/") ?? false);
}

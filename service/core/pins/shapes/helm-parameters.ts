import { type Assignment, assemble } from "../yaml/assemble.ts";
import { type Node, scalarAt } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";
import type { FlattenedTree } from "./shape.ts";

/** Argo CD's `helm.parameters`, read as the values that its rows set. */
export const helmParameters: FlattenedTree = {
  prefilter: /\.tag\b|name["']?:\s*["']?tag\b/,
  unflatten({ node, key, parent }: NodeContext): Node | undefined {
    if (node.kind !== "list" || key !== "parameters" || parent?.key !== "helm") return undefined;
    return assemble(
      node.items.flatMap((row): Assignment[] => {
        const [name, value] = [scalarAt(row, "name"), scalarAt(row, "value")];
        return name && value ? [{ path: name.text.split(/(?<!\\)\./), value, offset: name.source.start }] : [];
      }),
    );
  },
};

import { assemble } from "../yaml/assemble.ts";
import type { Node, Scalar } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";
import type { FlattenedTree } from "./shape.ts";

const LITERAL = /^([\w.-]+)=(["']?)(.*)\2$/s;

/** The `literals` of a kustomize generator, read as the keys that they set. */
export const literals: FlattenedTree = {
  prefilter: /literals/,
  unflatten({ node, key }: NodeContext): Node | undefined {
    if (node.kind !== "list" || key !== "literals") return undefined;
    const assignments = node.items.flatMap((item) => {
      if (item.kind !== "scalar") return [];
      const [, name, quote = "", text = ""] = LITERAL.exec(item.text) ?? [];
      if (!name) return [];
      const textAt = item.textAt === undefined ? undefined : item.textAt + name.length + 1 + quote.length;
      const value: Scalar = { ...item, text, textAt };
      return [{ path: [name], value, offset: item.source.start }];
    });
    return assignments.length === node.items.length ? assemble(assignments) : undefined;
  },
};

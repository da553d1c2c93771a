import type { NodeContext } from "../yaml/walk.ts";
import { type FoundPin, referenceIn, versionIn } from "./shape.ts";

/** Reads any scalar as if it had a marker. This finds what became of a value whose marker was taken off. */
export function anyValue({ node, place }: NodeContext): FoundPin[] {
  if (node.kind !== "scalar") return [];
  const value = versionIn(node) ?? referenceIn(node);
  return value ? [{ place, image: "", ...value, scalars: [node] }] : [];
}

import { parseReference } from "../image.ts";
import type { Scalar } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";
import { type FoundPin, referenceIn, type Shape, versionIn } from "./shape.ts";

const MARKER = /(?:^|#)\s*highwater:\s*([^\s#]+)\s*(?:#|$)/;

/** The image that a scalar's marker names. */
export function markedImageOf(scalar: Scalar | undefined): string | undefined {
  const name = scalar?.comment === undefined ? undefined : MARKER.exec(scalar.comment)?.[1];
  return name && parseReference(name)?.image;
}

/** Any scalar with `# highwater: IMAGE`. It holds a tag, a digest or a whole reference. */
export const ownMarker: Shape = {
  prefilter: /highwater:/,
  startsAt: "scalar",
  find({ node, place }: NodeContext): FoundPin[] {
    if (node.kind !== "scalar") return [];
    const image = markedImageOf(node);
    return image ? [{ place, image, ...(versionIn(node) ?? referenceIn(node)), scalars: [node] }] : [];
  },
};

import { parseReference } from "../image.ts";
import { commentsOf, type Scalar } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";
import { hostedReferenceIn } from "./any-reference.ts";
import { fluxMarkerOf } from "./flux-marker.ts";
import { type FoundPin, referenceIn, type Shape, versionIn } from "./shape.ts";

const MARKER = /(?:^|#)\s*highwater:\s*([^\s#]+)\s*(?:#|$)/;

/** The image that a scalar's marker names. */
export function markedImageOf(scalar: Scalar | undefined): string | undefined {
  for (const comment of commentsOf(scalar)) {
    const name = MARKER.exec(comment)?.[1];
    if (name) return parseReference(name)?.image;
  }
  return undefined;
}

/** Whether it has Highwater's marker or Flux's, which make it an image. */
export function isMarked(scalar: Scalar): boolean {
  return Boolean(markedImageOf(scalar) || fluxMarkerOf(scalar));
}

/** Any scalar with `# highwater: IMAGE`. It holds a tag, a digest or a whole reference. */
export const ownMarker: Shape = {
  prefilter: /highwater:/,
  startsAt: "scalar",
  find({ node, place }: NodeContext): FoundPin[] {
    if (node.kind !== "scalar") return [];
    const image = markedImageOf(node);
    if (!image) return [];
    const needsMarker = !hostedReferenceIn(node);
    return [{ place, image, ...(versionIn(node) ?? referenceIn(node)), scalars: [node], needsMarker }];
  },
};

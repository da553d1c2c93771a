import { type Node, scalarAt } from "../yaml/tree.ts";
import { type NodeContext, placeOf } from "../yaml/walk.ts";
import { namesAnImage } from "./image-string.ts";
import { isMarked } from "./own-marker.ts";
import { dependencyOf } from "./renovate.ts";
import { type FoundPin, referenceIn, type Shape, versionIn } from "./shape.ts";

/** Beside a chart, a Terraform module's source or a tag, `version` is not the image's. */
function ownsVersion([key, value]: [string, Node]): boolean {
  return (
    /^(?:chart|source|digest)$|tag$/i.test(key) && value.kind === "scalar" && !/^(?:true|false)?$/.test(value.text)
  );
}

/** `{image: acme/web, version: 1.2.0}`. It is the pin that `image` alone would be, with a tag. */
export const imageVersion: Shape = {
  prefilter: /image(?![a-z])/,
  startsAt: "map",
  find({ node, place }: NodeContext): FoundPin[] {
    const [name, scalar] = [scalarAt(node, "image"), scalarAt(node, "version")];
    if (node.kind !== "map" || !name || !scalar?.text || isMarked(scalar)) return [];
    if ((dependencyOf(scalar)?.kind ?? "image") !== "image" || [...node.entries].some(ownsVersion)) return [];
    const [reference, version] = [referenceIn(name), versionIn(scalar)];
    if (!reference || reference.tag || reference.digest || !namesAnImage(reference.image) || !version) return [];
    return [{ place: placeOf(place, "image"), image: reference.image, ...version, scalars: [scalar, name] }];
  },
};

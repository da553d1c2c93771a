import type { Node } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";
import { argoImage } from "./argo-image.ts";
import { fluxMarker } from "./flux-marker.ts";
import { helmParameters } from "./helm-parameters.ts";
import { imageMap } from "./image-map.ts";
import { imageString } from "./image-string.ts";
import { imageTag } from "./image-tag.ts";
import { jsonPatch } from "./json-patch.ts";
import { kustomizeImage } from "./kustomize-image.ts";
import { ociRepository } from "./oci-repository.ts";
import { ownMarker } from "./own-marker.ts";
import type { FlattenedTree, Shape } from "./shape.ts";

/** A scalar belongs to the first shape that matches it: outer nodes before inner ones, then in this order. */
const SHAPES: readonly Shape[] = [
  ociRepository,
  argoImage,
  kustomizeImage,
  imageTag,
  imageMap,
  imageString,
  fluxMarker,
  ownMarker,
];
const FLATTENED_TREES: readonly FlattenedTree[] = [helmParameters, jsonPatch];

function findersAt(kind: Node["kind"]): Shape["find"][] {
  return SHAPES.filter(({ startsAt }) => startsAt === kind).map(({ find }) => find);
}

export const FINDERS = { map: findersAt("map"), list: findersAt("list"), scalar: findersAt("scalar") };

export function unflatten(context: NodeContext): Node {
  if (context.node.kind !== "list") return context.node;
  for (const flattened of FLATTENED_TREES) {
    const node = flattened.unflatten(context);
    if (node) return node;
  }
  return context.node;
}

export const PIN_PREFILTER = new RegExp(
  [...FLATTENED_TREES, ...SHAPES].map(({ prefilter }) => prefilter.source).join("|"),
  "i",
);

import type { Node } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";
import { anyReference } from "./any-reference.ts";
import { argoImage } from "./argo-image.ts";
import { chartVersion } from "./chart.ts";
import { chartFile } from "./chart-file.ts";
import { fluxMarker } from "./flux-marker.ts";
import { gitRef } from "./git-ref.ts";
import { helmParameters } from "./helm-parameters.ts";
import { imageMap } from "./image-map.ts";
import { imageString } from "./image-string.ts";
import { imageTag } from "./image-tag.ts";
import { imageVersion } from "./image-version.ts";
import { jsonPatch } from "./json-patch.ts";
import { kustomizeImage } from "./kustomize-image.ts";
import { literals } from "./literals.ts";
import { ociRepository } from "./oci-repository.ts";
import { ownMarker } from "./own-marker.ts";
import { remoteBase } from "./remote-base.ts";
import { renovate, withRenovate } from "./renovate.ts";
import type { FlattenedTree, Shape } from "./shape.ts";
import { variable } from "./variable.ts";

/**
 * A scalar belongs to the first shape that matches it: outer nodes before inner ones, then in this order. Charts and
 * refs start at their scalars, after the markers, so that a marked value is an image wherever it stands.
 */
const SHAPES: readonly Shape[] = [
  ociRepository,
  argoImage,
  kustomizeImage,
  imageTag,
  imageMap,
  imageVersion,
  withRenovate(variable),
  imageString,
  fluxMarker,
  ownMarker,
  chartVersion,
  ...[chartFile, gitRef, remoteBase, anyReference].map(withRenovate),
  renovate,
];
const FLATTENED_TREES: readonly FlattenedTree[] = [helmParameters, jsonPatch, literals];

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
  [...new Set([...FLATTENED_TREES, ...SHAPES].map(({ prefilter }) => prefilter.source))].join("|"),
  "i",
);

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
import type { FoldedTree, Shape } from "./shape.ts";

/** A scalar goes to the first shape that wants it: at an outer node before an inner one, then in this order. */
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
const FOLDED_TREES: readonly FoldedTree[] = [helmParameters, jsonPatch];

function findersAt(kind: Node["kind"]): Shape["find"][] {
  return SHAPES.filter(({ startsAt }) => startsAt === kind).map(({ find }) => find);
}

export const FINDERS = { map: findersAt("map"), list: findersAt("list"), scalar: findersAt("scalar") };

export function unfold(site: NodeContext): Node {
  if (site.node.kind !== "list") return site.node;
  for (const folded of FOLDED_TREES) {
    const node = folded.unfold(site);
    if (node) return node;
  }
  return site.node;
}

export const PIN_TRACE = new RegExp([...FOLDED_TREES, ...SHAPES].map(({ trace }) => trace.source).join("|"), "i");

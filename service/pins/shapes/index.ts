import { fluxMarker } from "./flux-marker.ts";
import { imageMap } from "./image-map.ts";
import { imageString } from "./image-string.ts";
import { imageTag } from "./image-tag.ts";
import { kustomizeImage } from "./kustomize-image.ts";
import type { Shape } from "./shape.ts";

/** A scalar goes to the first shape that wants it: at an outer node before an inner one, then in this order. */
export const SHAPES: readonly Shape[] = [kustomizeImage, imageTag, imageMap, imageString, fluxMarker];

export const PIN_TRACE = new RegExp(SHAPES.map((shape) => shape.trace.source).join("|"), "i");

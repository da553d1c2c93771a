import type { NodeContext } from "../yaml/walk.ts";
import { type FoundPin, isImageKey, referenceIn, type Shape } from "./shape.ts";

const SWITCH = /^(?:true|false|yes|no|on|off|none|always|never|auto|default|string)$/;
const FILE_NAME = /\.(?:png|jpe?g|gif|svg|webp|avif|ico|bmp|tiff?|iso|img|qcow2|tar|t?gz|xz|ya?ml|json)$/i;

/** Whether text without a tag is an image name, and not a switch such as `always` or a file name. */
export function namesAnImage(image: string): boolean {
  return /(?:^|\/)[a-z\d][a-z\d._-]*$/.test(image) && !SWITCH.test(image) && !FILE_NAME.test(image);
}

/** `image: ghcr.io/acme/web:1.2.0`, under any key that ends in `image`. */
export const imageString: Shape = {
  prefilter: /image(?![a-z])/,
  startsAt: "scalar",
  find({ node, key, place, document }: NodeContext): FoundPin[] {
    if (node.kind !== "scalar" || !isImageKey(key)) return [];
    const reference = referenceIn(node);
    if (!reference || /^[\d.]+$|^sha256$/.test(reference.image)) return [];
    // An ImageRepository says what to scan, not what to run.
    const untagged = namesAnImage(reference.image) && document.kind !== "ImageRepository";
    return reference.tag || reference.digest || untagged ? [{ place, ...reference, scalars: [node] }] : [];
  },
};

import type { Node } from "../yaml/tree.ts";
import { namesAnImage } from "./image-string.ts";
import { referenceIn } from "./shape.ts";

/** A tag, where an image's name might be expected. */
export const BARE_TAG = /^(?:[vr]?\d+(?:$|[.+_-])|(?:main|master|dev|build|sha)-\w*\d)[\w.+-]*$/;

const simplifiedMaps = new WeakMap<Node, Map<string, Node>>();

function simplified(key: string): string {
  return key.replace(/[_-]/g, "").toLowerCase();
}

/** For `WEB_TAG`, the image in `WEB_IMAGE` or `WEB_REPOSITORY`, or "". With it, another image starts a new pin. */
export function imageBeside(map: Node | undefined, tagKey: string): string {
  if (map?.kind !== "map") return "";
  const entries = simplifiedMaps.get(map) ?? new Map([...map.entries].map(([key, it]) => [simplified(key), it]));
  simplifiedMaps.set(map, entries);
  const stem = simplified(tagKey).replace(/(?:image)?(?:tag|version)$/, "");
  for (const ending of ["image", "imagename", "imagerepository", "imagerepo", "repository", "repo"]) {
    const sibling = entries.get(stem + ending);
    const reference = sibling?.kind === "scalar" && !BARE_TAG.test(sibling.text) ? referenceIn(sibling) : undefined;
    if (reference && !reference.tag && namesAnImage(reference.image)) return reference.image;
  }
  return "";
}

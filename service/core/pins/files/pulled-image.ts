import { imageRegistry } from "../image.ts";
import { markedImageOf } from "../shapes/own-marker.ts";
import type { FoundPin } from "../shapes/shape.ts";
import { child, type Node, scalarAt } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";

const REGISTRY_KEY = /registry(?:[_-]?(?:url|host))?$|^hub$/i;
/** In the pin's own map, these hold a part of its name. */
const NAME_KEYS = ["repository", "repo", "imageRepository", "imageName"];
const NO_NAME = /^(?:true|false|)$/;

/** The name that an image is pulled by, or "" if that is in doubt. A marker, or the policy's `named`, settles it. */
export function pulledImage(found: FoundPin, context: NodeContext, named: string | undefined): string {
  const { image, scalars, pulledAs } = found;
  const stated = named ?? scalars.map(markedImageOf).find(Boolean);
  const own = pulledAs ?? (isNameInDoubt(found, context) ? "" : image);
  return imageRegistry(own) ? own : (stated ?? own);
}

/** Cached, since a map may have thousands of keys and of pins. */
const registriesByMap = new WeakMap<Node, string[]>();

/** The registries that a map names, itself or under `global`. */
function registriesIn(node: Node): string[] {
  if (node.kind !== "map") return [];
  let registries = registriesByMap.get(node);
  if (registries) return registries;
  registries = [];
  const global = child(node, "global");
  for (const map of [node, global, child(global, "image"), child(global, "images")]) {
    if (map?.kind !== "map") continue;
    for (const [key, it] of map.entries) if (it.kind === "scalar" && REGISTRY_KEY.test(key)) registries.push(it.text);
  }
  registries = [...new Set(registries)].filter((text) => !NO_NAME.test(text));
  registriesByMap.set(node, registries);
  return registries;
}

/**
 * Whether a key around the pin, such as `global.imageRegistry`, holds a part of a name that its image lacks. Only a
 * template knows how the two are put together.
 */
function isNameInDoubt({ image, tag, digest }: FoundPin, context: NodeContext): boolean {
  const isWhole = (tag ?? digest)?.scalar.text.includes(image);
  if (!image || (isWhole && imageRegistry(image))) return false;
  const isLacking = (part: string | undefined = ""): boolean =>
    !NO_NAME.test(part) && !`/${image}/`.includes(`/${part.replace(/\/$/, "")}/`);
  if (!isWhole && NAME_KEYS.some((key) => isLacking(scalarAt(context.node, key)?.text))) return true;
  for (let around: NodeContext | undefined = context; around; around = around.parent) {
    if (registriesIn(around.node).some(isLacking)) return true;
  }
  return false;
}

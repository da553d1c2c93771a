import { scalarAt } from "../yaml/tree.ts";
import { type NodeContext, placeOf } from "../yaml/walk.ts";
import { imageBeside } from "./image-beside.ts";
import { type FoundPin, referenceIn, type Shape, versionIn } from "./shape.ts";

const TAG_KEY = /(image)[_-]?tag$/i;

/** `imageTag: 1.2.0`, alone or beside `image`, `imageName` or `imageRepository`. */
export const imageTag: Shape = {
  prefilter: /image[_-]?tag/,
  startsAt: "map",
  find({ node, place, document }: NodeContext): FoundPin[] {
    if (node.kind !== "map") return [];
    const hasVariables = document.role === "env" || document.role === "code";
    const found: FoundPin[] = [];
    for (const key of node.entries.keys()) {
      const tag = TAG_KEY.test(key) && scalarAt(node, key);
      if (!tag || /^(?:true|false)$/.test(tag.text)) continue;
      const stem = key.replace(TAG_KEY, "$1");
      const version = versionIn(tag);
      if (!version) continue;
      const name = [stem, `${stem}Repository`, `${stem}Name`, ...(stem === "image" ? ["repository"] : [])]
        .map((nameKey) => scalarAt(node, nameKey))
        .find((scalar) => referenceIn(scalar) && !referenceIn(scalar)?.tag);
      const image = referenceIn(name)?.image ?? (hasVariables ? imageBeside(node, key) : "");
      found.push({ place: placeOf(place, stem), image, ...version, scalars: [tag, name] });
    }
    return found;
  },
};

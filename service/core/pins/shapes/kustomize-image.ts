import { scalarAt } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";
import { digestIn, type FoundPin, referenceIn, type Shape, versionIn } from "./shape.ts";

/** An entry of `images`, in a kustomization, a Flux Kustomization or a post-renderer. */
export const kustomizeImage: Shape = {
  prefilter: /images/,
  startsAt: "map",
  find({ node, place, parent, document }: NodeContext): FoundPin[] {
    if (parent?.key !== "images" || parent.node.kind !== "list" || scalarAt(node, "tag")) return [];
    const [name, newName, newTag, digest] = ["name", "newName", "newTag", "digest"].map((key) => scalarAt(node, key));
    const renamed = referenceIn(newName);
    const image = (renamed ?? referenceIn(name))?.image;
    const version = versionIn(newTag);
    const tag = version?.tag ?? renamed?.tag;
    const first = tag?.scalar ?? newTag ?? newName ?? name;
    if (!first || (newTag ? !version : !image)) return [];
    // A kustomization need not state its kind.
    const inKustomization = /^(?:Kustomization|Component)$/.test(document.kind) || parent.place === "images";
    if (!newTag && !newName && !digest && (!inKustomization || scalarAt(node, "image"))) return [];
    return [
      {
        place,
        image: image ?? "",
        tag,
        digest: digestIn(digest) ?? version?.digest ?? renamed?.digest,
        scalars: [first, newTag, digest, newName, name],
      },
    ];
  },
};

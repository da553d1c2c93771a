import { child, scalarAt } from "../yaml/tree.ts";
import { type NodeContext, placeOf } from "../yaml/walk.ts";
import { digestIn, type FoundPin, referenceIn, type Shape, versionIn } from "./shape.ts";

/** `spec.ref.tag` and `spec.ref.digest` of a Flux OCIRepository. A patch may have no `url`. */
export const ociRepository: Shape = {
  prefilter: /OCIRepository/,
  startsAt: "map",
  find({ node, key, place, document }: NodeContext): FoundPin[] {
    if (key !== "spec" || document.kind !== "OCIRepository") return [];
    const [ref, url] = [child(node, "ref"), scalarAt(node, "url")];
    const [tag, digest] = [scalarAt(ref, "tag"), scalarAt(ref, "digest")];
    const version = versionIn(tag);
    const first = tag ?? digest;
    if (!first || (tag && !version)) return [];
    const image = referenceIn(url)?.image ?? "";
    const parts = { tag: version?.tag, digest: digestIn(digest) ?? version?.digest };
    return [{ place: placeOf(place, "ref"), image, ...parts, scalars: [first, digest, url] }];
  },
};

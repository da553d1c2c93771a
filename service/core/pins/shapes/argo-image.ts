import { imageName, parseReference } from "../image.ts";
import type { NodeContext } from "../yaml/walk.ts";
import type { FoundPin, ScalarPart, Shape } from "./shape.ts";

/** An entry of Argo CD's `kustomize.images`: `[old=]new[:tag][@digest]`. */
export const argoImage: Shape = {
  prefilter: /images/,
  startsAt: "scalar",
  find({ node, parent }: NodeContext): FoundPin[] {
    if (node.kind !== "scalar" || parent?.node.kind !== "list") return [];
    if (parent.key !== "images" || parent.parent?.key !== "kustomize") return [];
    const text = node.text.trim();
    const start = text.indexOf("=") + 1;
    const reference = parseReference(text.slice(start));
    if (!reference) return [];
    const replaced = (start > 0 && parseReference(text.slice(0, start - 1))) || reference;
    const [tag, digest] = [reference.tag, reference.digest].map(
      (part): ScalarPart | undefined => part && { text: part.text, at: start + part.at, scalar: node },
    );
    const place = `${parent.place}[${imageName(replaced.image)}]`;
    return [{ place, image: reference.image, tag, digest, scalars: [node] }];
  },
};

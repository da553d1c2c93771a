import { imageRegistry } from "../image.ts";
import { type Node, type Scalar, scalarAt } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";
import { namesAnImage } from "./image-string.ts";
import { digestIn, type FoundPin, isImageKey, referenceIn, type Shape, versionIn } from "./shape.ts";

/** `{registry, repository, tag, digest}` and its variants, down to `image.tag` with no name. */
export const imageMap: Shape = {
  prefilter: /image(?![a-z])|repository|\btag(?:["']\s*:|\s*:(?![\w/+]))/,
  startsAt: "map",
  find({ node, key, place }: NodeContext): FoundPin[] {
    if (node.kind !== "map") return [];
    const inImage = isImageKey(key);
    const tag = tagScalar(node, inImage);
    const digest = scalarAt(node, "digest");
    if (!inImage && !tag && !node.entries.has("repository")) return [];

    const names = nameScalars(node, inImage);
    const name = names.at(-1);
    const reference = referenceIn(name);
    const version = versionIn(tag);
    if (tag && !version) return [];
    if (name ? !reference : !inImage) return [];
    // A full reference under `image` is a pin by itself, so a `tag` beside it means something else.
    if (!inImage && reference?.tag && name === scalarAt(node, "image")) return [];

    const image = joined([scalarAt(node, "registry")?.text, names.at(-2)?.text, reference?.image]);
    const parts = {
      tag: version?.tag ?? reference?.tag,
      digest: version?.digest ?? digestIn(digest) ?? reference?.digest,
    };
    const first = parts.tag?.scalar ?? tag ?? name ?? parts.digest?.scalar;
    if (!first) return [];
    const untagged = namesAnImage(image) && (inImage || isPlainlyImage(node, image));
    if (!tag && !parts.digest && !(inImage && parts.tag) && !untagged) return [];
    // Outside an image map, one word under `name` is as likely the application's name.
    const pulledAs = !inImage && name === scalarAt(node, "name") && !image.includes("/") ? "" : undefined;
    return [{ place, image, pulledAs, ...parts, scalars: [first, tag, digest, ...names] }];
  },
};

function tagScalar(node: Node, inImage: boolean): Scalar | undefined {
  const tag = scalarAt(node, "tag");
  const version = inImage ? scalarAt(node, "version") : undefined;
  return !tag || (!tag.text && version?.text) ? version : tag;
}

/** The scalars that name the image: one, or two (path, then name) if the name is split. */
function nameScalars(node: Node, inImage: boolean): Scalar[] {
  const filled = (key: string): Scalar | undefined => (scalarAt(node, key)?.text ? scalarAt(node, key) : undefined);
  const repository = filled("repository") ?? (inImage ? filled("repo") : undefined);
  const last = filled("image") ?? (inImage || !repository ? filled("name") : undefined);
  if (!repository || !last) return [repository ?? last].filter((scalar) => scalar !== undefined);
  const path = referenceIn(repository);
  if (!path || imageRegistry(last.text)) return [last];
  return path.tag || `/${path.image}`.endsWith(`/${last.text}`) ? [repository] : [repository, last];
}

/** Outside an image map, `repository` alone is as likely a git or chart repository. */
function isPlainlyImage(node: Node, image: string): boolean {
  if (scalarAt(node, "version") || /^(?:github|gitlab)\.com\//.test(image)) return false;
  return imageRegistry(image) !== "" || scalarAt(node, "pullPolicy") !== undefined;
}

/** Joins from the right, and stops once the name has its registry. */
function joined(parts: (string | undefined)[]): string {
  let image = parts.pop() ?? "";
  for (const part of parts.reverse()) {
    if (image && part && !imageRegistry(image)) image = `${part.replace(/\/$/, "")}/${image}`;
  }
  return image;
}

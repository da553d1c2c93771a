import { compilePattern } from "../tags/pattern.ts";

/** An entry of a kustomization's `images`. What it leaves out is "". */
export interface ImageEntry {
  name: string;
  newName: string;
  newTag: string;
  digest: string;
  tagSuffix: string;
  /** The lines that it is written on. */
  lines: number[];
}

export interface ImageParts {
  name: string;
  tag: string;
  digest: string;
}

const VERSION = "(:[a-zA-Z0-9_.{}-]*)?(@sha256:[a-zA-Z0-9_.{}-]*)?";
const ONLY_VERSION = new RegExp(`^${VERSION}$`);

/** Splits as kustomize does, which takes any text for an image. */
export function splitImage(image: string): ImageParts {
  const pathAt = Math.max(0, image.indexOf("/"));
  const digestAt = image.includes("@", pathAt) ? image.indexOf("@", pathAt) : image.length;
  const colon = image.indexOf(":", pathAt);
  const nameEnd = colon >= 0 && colon < digestAt ? colon : digestAt;
  return { name: image.slice(0, nameEnd), tag: image.slice(nameEnd + 1, digestAt), digest: image.slice(digestAt + 1) };
}

export function givesVersion({ newName, newTag, digest }: ImageEntry): boolean {
  return Boolean(newTag || digest) || splitImage(newName).name !== newName;
}

/** Kustomize reads `name` as a regular expression, without escaping it. */
export function matchesImage({ name }: ImageEntry, image: string): boolean {
  if (/^[\w./:@-]*$/.test(name)) {
    const isPrefix = name.length <= image.length && [...name].every((it, index) => it === "." || it === image[index]);
    return isPrefix && ONLY_VERSION.test(image.slice(name.length));
  }
  const program = compilePattern(`^${name}${VERSION}$`);
  return typeof program !== "string" && program.matcher(image).find();
}

/** The image after an entry that matches it. A new tag alone drops the digest, and a new digest alone the tag. */
export function applyEntry(entry: ImageEntry, image: string): string {
  const old = splitImage(image);
  const { tag, digest } = entry.newTag || entry.digest ? { tag: entry.newTag, digest: entry.digest } : old;
  return `${entry.newName || old.name}${tag && `:${tag}`}${digest && `@${digest}`}`;
}

import { type ImageVersion, type Part, parseReference, parseVersion } from "../image.ts";
import type { Node, Scalar } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";

/** A part of one scalar's text. */
export interface ScalarPart extends Part {
  scalar: Scalar;
}

/** A pin as a shape reports it. Its line, spans and document are added later. */
export interface FoundPin {
  place: string;
  image: string;
  tag?: ScalarPart;
  digest?: ScalarPart;
  /** The scalars it was read from, the tag's first. Later shapes skip them, and their markers apply to this pin. */
  scalars: [Scalar, ...(Scalar | undefined)[]];
}

/** One way of writing a pin. */
export interface Shape {
  /** Must match, ignoring case, any text that contains this shape. Text that matches no prefilter is not parsed. */
  prefilter: RegExp;
  /** The only kind of node that `find` is asked about. */
  startsAt: Node["kind"];
  /** The pins that start at this node. */
  find(context: NodeContext): FoundPin[];
}

/** A list that encodes a tree, such as Helm parameters or a JSON patch. */
export interface FlattenedTree extends Pick<Shape, "prefilter"> {
  /** Returns the tree that this list encodes. The shapes read it instead of the list. */
  unflatten(context: NodeContext): Node | undefined;
}

export type VersionParts = Pick<FoundPin, "tag" | "digest">;

function versionPartsOf(scalar: Scalar, { tag, digest }: ImageVersion): VersionParts {
  return { tag: tag && { scalar, ...tag }, digest: digest && { scalar, ...digest } };
}

/** Reads a scalar that holds a whole reference. */
export function referenceIn(scalar: Scalar | undefined): (VersionParts & { image: string }) | undefined {
  const reference = scalar && parseReference(scalar.text.trim());
  return reference && { image: reference.image, ...versionPartsOf(scalar, reference) };
}

/** Reads a scalar that holds `tag`, `tag@digest`, a digest or nothing. */
export function versionIn(scalar: Scalar | undefined): VersionParts | undefined {
  if (!scalar) return undefined;
  const digest = digestIn(scalar);
  if (digest) return { digest };
  const version = parseVersion(scalar.text.trim());
  return version && versionPartsOf(scalar, version);
}

/** Reads a scalar that holds only a digest. */
export function digestIn(scalar: Scalar | undefined): ScalarPart | undefined {
  const text = scalar?.text.trim() ?? "";
  return scalar && /^sha\d+:\w+$/.test(text) ? { text, at: 0, scalar } : undefined;
}

export function isImageKey(key: string): boolean {
  return /image$/i.test(key);
}

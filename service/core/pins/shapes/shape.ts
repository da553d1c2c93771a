import { type ImageVersion, type Part, parseReference, parseVersion } from "../image.ts";
import type { Node, Scalar } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";

/** A part of one scalar's text. */
export interface Piece extends Part {
  scalar: Scalar;
}

/** A pin as a shape sees it. Lines, spans and the document are added later. */
export interface Found {
  place: string;
  image: string;
  tag?: Piece;
  digest?: Piece;
  /** The scalars it was read from, the tag's first. No later shape gets a pin from them. Their markers are its. */
  scalars: [Scalar, ...(Scalar | undefined)[]];
}

/** One way of writing a pin. */
export interface Shape {
  /** Matches, in any case, every text that holds this shape. Other text is not parsed. */
  trace: RegExp;
  /** The only kind of node that `find` is asked about. */
  startsAt: Node["kind"];
  /** The pins that start at this node. */
  find(site: NodeContext): Found[];
}

/** One way of writing a tree as a list. */
export interface FoldedTree extends Pick<Shape, "trace"> {
  /** The tree that this list stands for, which the shapes then read in its stead. */
  unfold(site: NodeContext): Node | undefined;
}

export type Pieces = Pick<Found, "tag" | "digest">;

export function piecesOf(scalar: Scalar, { tag, digest }: ImageVersion): Pieces {
  return { tag: tag && { scalar, ...tag }, digest: digest && { scalar, ...digest } };
}

/** Reads a scalar that holds a whole reference. */
export function referenceIn(scalar: Scalar | undefined): (Pieces & { image: string }) | undefined {
  const reference = scalar && parseReference(scalar.text.trim());
  return reference && { image: reference.image, ...piecesOf(scalar, reference) };
}

/** Reads a scalar that holds `tag`, `tag@digest`, a digest or nothing. */
export function versionIn(scalar: Scalar | undefined): Pieces | undefined {
  if (!scalar) return undefined;
  const digest = digestIn(scalar);
  if (digest) return { digest };
  const version = parseVersion(scalar.text.trim());
  return version && piecesOf(scalar, version);
}

/** Reads a scalar that holds only a digest. */
export function digestIn(scalar: Scalar | undefined): Piece | undefined {
  const text = scalar?.text.trim() ?? "";
  return scalar && /^sha\d+:\w+$/.test(text) ? { text, at: 0, scalar } : undefined;
}

export function isImageKey(key: string): boolean {
  return /image$/i.test(key);
}

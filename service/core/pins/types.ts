import type { TagSelection } from "../tags/types.ts";

/** Offsets into a file's decoded text, end exclusive. */
export interface Span {
  start: number;
  end: number;
}

/** One place in one file that names an image version. Plain data: it crosses threads. */
export interface Pin {
  /** `Kind/namespace/name` of the enclosing document, or "" when it has no name. */
  document: string;
  /** The way to the image within the document. It holds no list positions, so reordering does not change it. */
  place: string;
  /** The name with its registry, or "" when the file gives none. */
  image: string;
  /** The scalar's source text, or "" when the image is named without a tag. */
  tag: string;
  /** Such as `sha256:...`, or "". */
  digest: string;
  /** The ImagePolicy that a Flux marker names, as `namespace:name`. */
  marker?: string;
  /** The order that a Flux v1 annotation gives it. */
  order?: "semver";
  /** The line of the tag, else of the image, from 1. */
  line: number;
  /** Where the tag's text stands, without quotes. Absent when there is none, or it is written with escapes or folds. */
  tagSpan?: Span;
  digestSpan?: Span;
}

/** What a Flux ImagePolicy selects. Many state no order, since kustomize patches it in. */
export interface ImagePolicy extends TagSelection {
  name: string;
  /** "" when the file gives none. */
  namespace: string;
}

/** What one version of one file holds. */
export interface FilePins {
  pins: Pin[];
  /** Absent when there are none. */
  imagePolicies?: ImagePolicy[];
  /** Why the file cannot be read. It then holds no pins. */
  problem?: string;
  /** Some tag's text is also read as something else (a name, or through an alias), so any edit needs a parse. */
  entangled?: true;
}

/** One file on both sides of a commit. A side is absent where the file does not exist. */
export interface FileChange {
  path: string;
  before?: { blob: string; reading: FilePins };
  after?: { blob: string; reading: FilePins };
}

/** A pin where it stands. `file` and `key` are its address, under which the ledger keeps its history. */
export interface PlacedPin {
  file: string;
  /** Unique within the file, and stable while the pin stays in its place with the same image. */
  key: string;
  image: string;
  tag: string;
  digest: string;
  marker?: string;
  order?: "semver";
  line: number;
}

/** One pin across a commit: added (no `before`), deleted (no `after`), or moved or changed. */
export interface PinChange {
  before?: PlacedPin;
  after?: PlacedPin;
}

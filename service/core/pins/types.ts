import type { TagSelection } from "../tags/types.ts";

/** Offsets into a file's decoded text, end exclusive. */
export interface Span {
  start: number;
  end: number;
}

/** One place in one file that names an image version. Plain data, since it is sent between threads. */
export interface Pin {
  /** `Kind/namespace/name` of the enclosing document, or "" when it has no name. */
  document: string;
  /** The path to the image within the document. It has no list indexes, so reordering does not change it. */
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
  /** The tag's position, without quotes. Absent if there is no tag, or it is written with escapes or folded lines. */
  tagSpan?: Span;
  digestSpan?: Span;
}

/** The tags that a Flux ImagePolicy selects. Many give no order, because a kustomize patch adds it. */
export interface ImagePolicy extends TagSelection {
  name: string;
  /** "" when the file gives none. */
  namespace: string;
}

/** The pins and ImagePolicies in one version of one file. */
export interface FilePins {
  pins: Pin[];
  /** Absent when there are none. */
  imagePolicies?: ImagePolicy[];
  /** Why the file cannot be read. It then holds no pins. */
  problem?: string;
  /** Set if a tag's text is also used elsewhere (in a name, or through an alias), so any edit needs a full parse. */
  needsFullParse?: true;
}

/** One file on both sides of a commit. A side is absent where the file does not exist. */
export interface FileChange {
  path: string;
  before?: { blob: string; filePins: FilePins };
  after?: { blob: string; filePins: FilePins };
}

/** A pin with its location. The ledger keeps its history under `file` and `key`. */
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

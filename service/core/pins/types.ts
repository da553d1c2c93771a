import type { TagSelection } from "../tags/types.ts";
import type { PinKind } from "./kind.ts";

/** Offsets into a file's decoded text, end exclusive. */
export interface Span {
  start: number;
  end: number;
}

/** An entry of the policy's `pins`: a place that no shape covers. It has either `key` or `pattern`. */
export interface CustomPin {
  paths: string[];
  key?: string;
  pattern?: string;
  image?: string;
  kind?: PinKind;
}

/** One place in one file that names a version. Plain data, since it is sent between threads. */
export interface Pin {
  /** Absent for an image. */
  kind?: PinKind;
  /** `Kind/namespace/name` of the enclosing document, or "" when it has no name. */
  document: string;
  /** The path to the image within the document. It has no list indexes, so reordering does not change it. */
  place: string;
  /** The image's name with its registry, or the chart's or project's. "" when the file gives none. */
  image: string;
  /** The scalar's source text, or "" when the image is named without a tag. */
  tag: string;
  /** Such as `sha256:...`, or "". */
  digest: string;
  /** For a chart, the repository that it comes from, if the file says. */
  source?: string;
  /** The ImagePolicy that a Flux marker names, as `namespace:name`. */
  marker?: string;
  /** The order that a Flux v1 annotation gives it. */
  order?: "semver";
  /** The versions that this annotation lets Flux v1 write. Absent while the document is locked. */
  range?: string;
  /** Its name in a registry, where `image` is not that: a chart's whole name, or "" if the file leaves it in doubt. */
  pulledAs?: string;
  /** For a chart, the Flux HelmRepository that it comes from, as `namespace:name`. The namespace may be empty. */
  helmRepository?: string;
  /** Set if it has a marker, without which it would be no pin, or have another name. */
  needsMarker?: true;
  /** Set if its marker has just been taken off, so this is the last value that is seen. */
  ends?: true;
  /** The line of the tag, else of the image, from 1. */
  line: number;
  /**
   * The tag's position, without quotes. For a tag that is put together, as in `${V:-1.2}-slim`, it is that of the
   * variable's value. Absent if there is no tag, or it is written with escapes or folded lines.
   */
  tagSpan?: Span;
  digestSpan?: Span;
}

/** The tags that a Flux ImagePolicy selects. Many give no order, because a kustomize patch adds it. */
export interface ImagePolicy extends TagSelection {
  name: string;
  /** "" when the file gives none. */
  namespace: string;
  /** Its ImageRepository, as `namespace:name`. With no namespace, it is in the ImagePolicy's. */
  repository?: string;
}

/** A Flux object that says where images or charts are. */
export interface FluxRepository {
  kind: "ImageRepository" | "HelmRepository";
  name: string;
  /** "" when the file gives none. */
  namespace: string;
  /** The image, or the path that the charts are under: "" if that is in no registry. A patch may leave it out. */
  address?: string;
  /** An ImageRepository's `exclusionList`. */
  exclusions?: string[];
}

/** The pins and Flux objects in one version of one file. */
export interface FilePins {
  pins: Pin[];
  /** Absent when there are none. */
  imagePolicies?: ImagePolicy[];
  repositories?: FluxRepository[];
  /** Why the file cannot be read. It then holds no pins. */
  problem?: string;
  /** For YAML that was read line by line, as a template is: why it does not parse as it stands. */
  templateProblem?: string;
  /** Set if a tag's text is also used elsewhere (in a name, or through an alias), so any edit needs a full parse. */
  needsFullParse?: true;
}

/** One file on both sides of a commit. A side is absent where the file does not exist. */
export interface FileChange {
  path: string;
  before?: { blob: string; filePins: FilePins; text?: string };
  after?: { blob: string; filePins: FilePins; text?: string };
}

/** A pin with its location. The ledger keeps its history under `file` and `key`. */
export interface PlacedPin {
  file: string;
  /** Unique within the file, and stable while the pin stays in its place with the same image. */
  key: string;
  /** Absent for an image. */
  kind?: PinKind;
  image: string;
  tag: string;
  digest: string;
  source?: string;
  marker?: string;
  order?: "semver";
  range?: string;
  pulledAs?: string;
  helmRepository?: string;
  line: number;
  /** Set if no entry of this overlay gives the value: the file that it comes from instead. */
  inheritedFrom?: string;
  /** The pin takes this value and then no longer exists, since its marker or its overlay's entry is gone. */
  ends?: true;
}

/** One pin across a commit: added (no `before`), deleted (no `after`), or moved or changed. */
export interface PinChange {
  before?: PlacedPin;
  after?: PlacedPin;
}

/** A file that held pins, and cannot be read after the commit. */
export interface UnreadableFile {
  file: string;
  problem: string;
  /** Set if it held no image: the kind of its first pin. */
  kind?: PinKind;
  /** The file itself is sound, but what it deploys through its bases cannot be worked out. */
  isOverlay?: true;
}

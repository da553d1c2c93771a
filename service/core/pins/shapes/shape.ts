import { type ImageVersion, type Part, parseReference, parseVersion } from "../image.ts";
import type { PinKind } from "../kind.ts";
import type { Node, Scalar } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";

/** A part of one scalar's text. */
export interface ScalarPart extends Part {
  scalar: Scalar;
  /** What stands at `at`, if `text` is put together from more than that. */
  literal?: string;
}

/** A pin as a shape reports it. Its line, spans and document are added later. */
export interface FoundPin {
  place: string;
  /** By default, image. */
  kind?: PinKind;
  image: string;
  tag?: ScalarPart;
  digest?: ScalarPart;
  /** The scalars it was read from, the tag's first. Later shapes skip them, and their markers apply to this pin. */
  scalars: [Scalar, ...(Scalar | undefined)[]];
  source?: string;
  pulledAs?: string;
  helmRepository?: string;
  needsMarker?: boolean;
  /** With another tag in its place, it might be no pin. */
  dependsOnValue?: true;
}

/** One way of writing a pin. */
export interface Shape {
  /**
   * Must match, ignoring case, any text that contains this shape. Text that matches no prefilter is not parsed. A match
   * may cross only one run of white space.
   */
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

const DEFAULT = /\$\{\w+:?[-=]([\w.+-]+)\}/;
const WHOLE_DEFAULT = /^(\$\{\w+:?[-=])([^{}]+)\}$/;
const RANGE_OR_BRANCH = /^(?=.{1,128}$)(?:[\w.+/-]+|[\dvxX*.\s<>=!~^|,]+(?:-[\w.]+)?(?:[\s,][\dvxX*.\s<>=!~^|,-]+)?)$/;

/** Fills in the defaults of `${TAG:-1.2.0}-slim`, which is what deploys unless the variable is set. */
function withDefaults(tag: ScalarPart): ScalarPart {
  const match = tag.text.includes("$") ? DEFAULT.exec(tag.text) : null;
  if (!match?.[1]) return tag;
  let { text } = tag;
  while (DEFAULT.test(text)) text = text.replace(DEFAULT, "$1");
  return { ...tag, text, at: tag.at + match.index + match[0].length - match[1].length - 1, literal: match[1] };
}

function versionPartsOf(scalar: Scalar, { tag, digest }: ImageVersion, offset = 0): VersionParts {
  const placed = ({ text, at }: Part): ScalarPart => ({ scalar, text, at: offset + at });
  return { tag: tag && withDefaults(placed(tag)), digest: digest && placed(digest) };
}

/** Reads a scalar that holds a whole reference. */
export function referenceIn(scalar: Scalar | undefined): (VersionParts & { image: string }) | undefined {
  if (!scalar) return undefined;
  const text = scalar.text.trim();
  const [, lead = "", inner] = (text.startsWith("$") && WHOLE_DEFAULT.exec(text)) || [];
  const fallback = inner === undefined ? undefined : parseReference(inner);
  if (fallback?.tag || fallback?.digest)
    return { image: fallback.image, ...versionPartsOf(scalar, fallback, lead.length) };
  const reference = parseReference(text);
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

/** Reads the version of a chart or a project, which may also be a range or a branch. */
export function releaseIn(scalar: Scalar): VersionParts | undefined {
  const text = scalar.text.trim();
  return versionIn(scalar) ?? (RANGE_OR_BRANCH.test(text) ? { tag: { text, at: 0, scalar } } : undefined);
}

/** A chart's or repository's name, without what differs between ways to fetch it. */
export function projectName(url: string): string {
  return url
    .slice(0, 500)
    .trim()
    .replace(/^(?:git::)?(?:[a-z+]+:\/\/)?(?:[^@/]+@)?/, "")
    .replace(/^([\w.-]+):(?!\d+\/)/, "$1/")
    .replace(/\.git(?=$|\/)/, "")
    .replace(/\/+/g, "/")
    .replace(/\/$/, "");
}

/** Reads a scalar that holds only a digest. */
export function digestIn(scalar: Scalar | undefined): ScalarPart | undefined {
  const text = scalar?.text.trim() ?? "";
  return scalar && /^sha\d+:\w+$/.test(text) ? { text, at: 0, scalar } : undefined;
}

export function isImageKey(key: string): boolean {
  return /image$/i.test(key);
}

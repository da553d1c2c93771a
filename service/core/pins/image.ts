/** A part of some text, and where in that text it starts. */
export interface Part {
  text: string;
  at: number;
}

export interface ImageVersion {
  tag?: Part;
  digest?: Part;
}

export interface Reference extends ImageVersion {
  image: string;
}

const MAX_REFERENCE_LENGTH = 1024;
const TEMPLATE = /\{\{.*?\}\}|\$\{(?:[^{}]|\{[^{}]*\})*\}|\$\([^()]*\)/g;
const SCHEME = /^(?:docker:\/\/|oci:(?:\/\/|:))/;
const NAME = /^[\w$][\w$.-]*(?::[\d$]+(?=\/))?(?:\/[\w$][\w$.-]*)*$/;
const VERSION = /^([\w$<][\w$.+<>-]*)?(?:@([\w$][\w$:.+-]*))?$/;

/** Masks templates, so that their colons and slashes are not read as separators. Offsets do not change. */
function masked(text: string): string {
  if (!text.includes("{") && !text.includes("$")) return text;
  return text.replace(TEMPLATE, (template: string): string => "$".repeat(template.length));
}

/** Reads `tag`, `tag@digest` or nothing at all. Undefined when the text is something else, such as a sentence. */
export function parseVersion(text: string, at = 0): ImageVersion | undefined {
  const match = text.length > MAX_REFERENCE_LENGTH ? null : VERSION.exec(masked(text));
  if (!match) return undefined;
  const tagLength = match[1]?.length ?? 0;
  const version: ImageVersion = {};
  if (tagLength > 0) version.tag = { text: text.slice(0, tagLength), at };
  if (match[2]) version.digest = { text: text.slice(tagLength + 1), at: at + tagLength + 1 };
  return version;
}

/** Reads `[registry[:port]/]name[:tag][@digest]`. Undefined when the text is no image reference. */
export function parseReference(text: string): Reference | undefined {
  if (text.length > MAX_REFERENCE_LENGTH) return undefined;
  const start = SCHEME.exec(text)?.[0].length ?? 0;
  const mask = masked(text);
  const lastSegment = mask.lastIndexOf("/") + 1;
  const separator = mask.slice(lastSegment).search(/[:@]/);
  const end = separator < 0 ? text.length : lastSegment + separator;
  if (!NAME.test(mask.slice(start, end))) return undefined;
  const versionAt = mask[end] === ":" ? end + 1 : end;
  const version = parseVersion(text.slice(versionAt), versionAt);
  return version && { image: text.slice(start, end), ...version };
}

/** The last path segment: what stays the same when an image changes registry or owner. */
export function imageName(image: string): string {
  return image.slice(masked(image).lastIndexOf("/") + 1);
}

/** The name in lower case, and for Docker Hub in its shortest spelling. */
export function withoutHub(image: string): string {
  return image.toLowerCase().replace(/^(index\.)?docker\.io\/(library\/)?/, "");
}

/** The host that the name starts with, or "". */
export function imageRegistry(image: string): string {
  const first = image.slice(0, Math.max(0, masked(image).indexOf("/")));
  return /[.:$]|\{\{|^localhost$/.test(first) ? first : "";
}

/** The path between the registry and the last segment. Docker Hub's `library` counts as no owner, even on a mirror. */
export function imageOwner(image: string): string {
  const registry = imageRegistry(image);
  const end = Math.max(0, image.length - imageName(image).length - 1);
  const owner = image.slice(registry ? registry.length + 1 : 0, end);
  return owner === "library" ? "" : owner;
}

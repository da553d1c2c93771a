import { imageRegistry } from "../image.ts";
import type { Scalar } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";
import { type FoundPin, referenceIn, type Shape } from "./shape.ts";

const HOST = /^(?:(?:[a-z\d-]+\.)+[a-z]{2,}|(?:\d+\.){3}\d+)(?::\d+)?$|^[a-z\d.-]+:\d+$/;
/** Digits alone are a network's size. */
const PATH = /^(?!\/\d+$)(?:\/[a-z\d][a-z\d._-]*)+$/;
/** Labels, taints, device counts and source repositories are written like references. */
const NO_REGISTRY = /(?:^|\.)kubernetes\.io$|^(?:nvidia|amd|intel|github|gitlab)\.com$|^bitbucket\.org$/;
/** As in a line of a file: `example.com/app/main.go:12`. */
const FILE = /\.(?:ya?ml|json|conf|go|py|[jt]s|sh|md|txt|git|sock)$/;

/** A schema or a comment shows what a value may be and deploys nothing, and what ends an address is a port. */
const OTHER_KEY = /^(?:examples?|enum|description|title|comment)$|(?:endpoints?|address(?:es)?|addrs?|hosts?)$/i;

/** Reads a scalar that holds `HOST/PATH:TAG`, which is an image wherever it stands. */
export function hostedReferenceIn(scalar: Scalar): ReturnType<typeof referenceIn> {
  const reference = scalar.text.includes("/") ? referenceIn(scalar) : undefined;
  if (!reference || !(reference.tag || reference.digest)) return undefined;
  const { image, digest } = reference;
  const host = imageRegistry(image);
  if (!HOST.test(host) || NO_REGISTRY.test(host) || !PATH.test(image.slice(host.length))) return undefined;
  return FILE.test(image) || (digest && !/^sha\d+:/.test(digest.text)) ? undefined : reference;
}

/** `bundle: quay.io/acme/web:1.2.0`, as a value or a list item under any key. */
export const anyReference: Shape = {
  prefilter: /(?<!\/)\/[\w.-]{1,200}[:@][\w${<]/,
  startsAt: "scalar",
  find({ node, key, place, parent }: NodeContext): FoundPin[] {
    const reference = node.kind === "scalar" && hostedReferenceIn(node);
    return reference && !OTHER_KEY.test(key || (parent?.key ?? "")) ? [{ place, ...reference, scalars: [node] }] : [];
  },
};

import { hasSemverFilter } from "./flux-v1.ts";
import { imagePolicyAt, isImagePolicy } from "./image-policy.ts";
import { fluxMarkerOf } from "./shapes/flux-marker.ts";
import { SHAPES } from "./shapes/index.ts";
import type { Found, Piece } from "./shapes/shape.ts";
import { type DocumentName, visitSites } from "./sites.ts";
import type { Node, Scalar } from "./tree.ts";
import type { Pin, Reading, Span } from "./types.ts";

/** Keys whose values go into the names of documents, places and images, or give an order. */
const NAMING_KEY = /^(?:kind|name|namespace|registry|repo|repository)$|fluxcd\.io\/|^flux\.weave\.works\//;

/** Runs every shape over one document. */
export function collectPins(root: Node, lineAt: (offset: number) => number): Reading {
  const reading: Reading = { pins: [] };
  const claimed = new Set<Scalar>();
  const versions = new Set<Node | undefined>();
  visitSites(root, (site) => {
    for (const shape of SHAPES) {
      for (const found of shape.find(site)) {
        if (claimed.has(found.scalars[0])) continue;
        for (const scalar of found.scalars) if (scalar) claimed.add(scalar);
        versions.add(found.tag?.scalar).add(found.digest?.scalar);
        reading.pins.push(toPin(found, site.document, lineAt));
      }
    }
    const { node, key } = site;
    if (node.kind === "scalar" && versions.has(node)) {
      if (node.shared || NAMING_KEY.test(key) || isImagePolicy(site.document.root)) reading.entangled = true;
    }
    const policy = imagePolicyAt(site);
    if (policy) addReading(reading, { pins: [], imagePolicies: [policy] });
  });
  return reading;
}

/** Adds what one part of a file holds to the whole. */
export function addReading(whole: Reading, part: Reading): void {
  for (const pin of part.pins) whole.pins.push(pin);
  for (const policy of part.imagePolicies ?? []) {
    whole.imagePolicies ??= [];
    whole.imagePolicies.push(policy);
  }
  if (part.entangled) whole.entangled = true;
}

function toPin(
  { place, image, tag, digest, scalars }: Found,
  document: DocumentName,
  lineAt: (offset: number) => number,
): Pin {
  const line = lineAt(scalars[0].source.start);
  const pin: Pin = { document: document.id, place, image, tag: tag?.text ?? "", digest: digest?.text ?? "", line };
  const marker = scalars.map(fluxMarkerOf).find(Boolean);
  const [tagSpan, digestSpan] = [spanOf(tag), spanOf(digest)];
  if (marker) pin.marker = marker.policy;
  if (hasSemverFilter(document.root, place)) pin.order = "semver";
  if (tagSpan) pin.tagSpan = tagSpan;
  if (digestSpan) pin.digestSpan = digestSpan;
  return pin;
}

function spanOf(piece: Piece | undefined): Span | undefined {
  if (piece?.scalar.textAt === undefined) return undefined;
  const { text, textAt } = piece.scalar;
  // Shapes read the text trimmed.
  const start = textAt + text.length - text.trimStart().length + piece.at;
  return { start, end: start + piece.text.length };
}

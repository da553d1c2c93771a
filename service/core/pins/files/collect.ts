import { fluxMarkerOf } from "../shapes/flux-marker.ts";
import { FINDERS, unfold } from "../shapes/index.ts";
import { markedImageOf } from "../shapes/own-marker.ts";
import type { Found, Piece } from "../shapes/shape.ts";
import type { FilePins, Pin, Span } from "../types.ts";
import { Unreadable } from "../yaml/parse.ts";
import { type AliasBudget, child, type Node, type Scalar, scalarAt } from "../yaml/tree.ts";
import { type NodeContext, visitSites } from "../yaml/walk.ts";
import { type EmbeddedSource, embeddedDocuments, mayEmbed } from "./embedded.ts";
import { hasSemverFilter } from "./flux-v1.ts";
import { imagePolicyAt, isImagePolicy } from "./image-policy.ts";

/** Keys whose values go into the names of documents, places and images, or give an order. */
const NAMING_KEY =
  /^(?:kind|name|namespace|registry|repo|repository|chart|path|\w+Selector)$|fluxcd\.io\/|^flux\.weave\.works\//;
const PATCH_PLACE = /^(?:patches\[\]\.patch|patchesStrategicMerge\[\])$/;

/** What stays the same throughout a stretch of a file. */
export interface CollectContext {
  text: string;
  lineAt(offset: number): number;
  budget: AliasBudget;
}

/** Runs every shape over one document, and over the documents in its scalars. */
export function collectPins(root: Node, context: CollectContext): FilePins {
  return collect(root, { text: context.text, level: 0, exact: true, locate: (offset) => offset }, context, "");
}

/** Adds what one part of a file holds to the whole. */
export function addReading(whole: FilePins, part: FilePins): void {
  for (const pin of part.pins) whole.pins.push(pin);
  for (const policy of part.imagePolicies ?? []) {
    whole.imagePolicies ??= [];
    whole.imagePolicies.push(policy);
  }
  if (part.entangled) whole.entangled = true;
}

function collect(root: Node, source: EmbeddedSource, context: CollectContext, kind: string): FilePins {
  const reading: FilePins = { pins: [] };
  const claimed = new Set<Node>();
  const versions = new Set<Node | undefined>();
  const visit = (site: NodeContext): void => {
    for (const find of FINDERS[site.node.kind]) {
      for (const found of find(site)) {
        if (claimed.has(found.scalars[0])) continue;
        for (const scalar of found.scalars) if (scalar) claimed.add(scalar);
        versions.add(found.tag?.scalar).add(found.digest?.scalar);
        reading.pins.push(toPin(found, site, source, context));
      }
    }
    if (site.node.kind === "scalar") {
      if (mayEmbed(site) && !claimed.has(site.node) && collectEmbedded(reading, site, source, context))
        versions.add(site.node);
      if (versions.size > 0 && versions.has(site.node) && isReadTwice(site.node, site)) reading.entangled = true;
    }
    // One in a scalar is a patch or a sample, not the policy itself.
    const policy = source.level === 0 ? imagePolicyAt(site) : undefined;
    if (policy) addReading(reading, { pins: [], imagePolicies: [policy] });
  };
  try {
    visitSites(root, { visit, unfold, kind });
  } catch (error) {
    // Faults from deeper levels come located already.
    if (error instanceof Unreadable) error.locate(source.locate);
    throw error;
  }
  return reading;
}

function isReadTwice({ shared }: Scalar, { key, document }: NodeContext): boolean {
  return shared === true || NAMING_KEY.test(key) || isImagePolicy(document.root);
}

/** Whether the scalar's text held any pins. */
function collectEmbedded(
  reading: FilePins,
  site: NodeContext,
  outer: EmbeddedSource,
  context: CollectContext,
): boolean {
  const count = reading.pins.length;
  for (const { root, source } of embeddedDocuments(site, outer, context.budget)) {
    const targetKind = scalarAt(child(site.parent?.node, "target"), "kind")?.text ?? "";
    const inner = collect(root, source, context, targetKind);
    addReading(reading, { ...inner, pins: inner.pins.map((pin) => enclosed(pin, site)) });
  }
  return reading.pins.length > count;
}

function enclosed(pin: Pin, { document, place }: NodeContext): Pin {
  // A kustomization's patch that names its own target is that document, as it would be in a file of its own.
  if (pin.document && !document.id && PATCH_PLACE.test(place)) return pin;
  const within = pin.place.replace(/^\[\]\./, "");
  return { ...pin, document: document.id, place: [place, pin.document, within].filter(Boolean).join(" > ") };
}

function toPin(
  { place, image, tag, digest, scalars }: Found,
  { document }: NodeContext,
  source: EmbeddedSource,
  file: CollectContext,
): Pin {
  const pin: Pin = {
    document: document.id,
    place,
    image: image || (scalars.map(markedImageOf).find(Boolean) ?? ""),
    tag: tag?.text ?? "",
    digest: digest?.text ?? "",
    line: file.lineAt(source.locate(scalars[0].source.start)),
  };
  const marker = scalars.map(fluxMarkerOf).find(Boolean);
  const [tagSpan, digestSpan] = [spanOf(tag, source, file), spanOf(digest, source, file)];
  if (marker) pin.marker = marker.policy;
  if (hasSemverFilter(document.root, place)) pin.order = "semver";
  if (tagSpan) pin.tagSpan = tagSpan;
  if (digestSpan) pin.digestSpan = digestSpan;
  return pin;
}

function spanOf(piece: Piece | undefined, source: EmbeddedSource, file: CollectContext): Span | undefined {
  if (piece?.scalar.textAt === undefined || !source.exact) return undefined;
  const { text }: Scalar = piece.scalar;
  // Shapes read the text trimmed.
  const start = source.locate(piece.scalar.textAt + text.length - text.trimStart().length + piece.at);
  return file.text.startsWith(piece.text, start) ? { start, end: start + piece.text.length } : undefined;
}

import { anyValue } from "../shapes/any-value.ts";
import { customKeyFinder, customKeysIn } from "../shapes/custom-key.ts";
import { fluxMarkerOf } from "../shapes/flux-marker.ts";
import { FINDERS, PIN_PREFILTER, unflatten } from "../shapes/index.ts";
import { markedImageOf } from "../shapes/own-marker.ts";
import type { FoundPin, ScalarPart } from "../shapes/shape.ts";
import type { CustomPin, FilePins, Pin, Span } from "../types.ts";
import { attachMarkersAbove } from "../yaml/markers-above.ts";
import { Unreadable } from "../yaml/parse.ts";
import { type AliasBudget, child, type Node, type Scalar, scalarAt } from "../yaml/tree.ts";
import { type FileRole, type NodeContext, type Walk, walkNodes } from "../yaml/walk.ts";
import { type EmbeddedSource, embeddedDocuments, mayEmbed } from "./embedded.ts";
import { fluxRepositoryAt, fluxRepositoryKindOf } from "./flux-repository.ts";
import { isLocked, semverFilterOf } from "./flux-v1.ts";
import { imagePolicyAt, isImagePolicy } from "./image-policy.ts";
import { pulledImage } from "./pulled-image.ts";

/** Keys whose values become part of a pin's document, place or image, or set its tag order. */
const NAMING_KEY =
  /^(?:kind|name|namespace|hub|oci|repo|repository|chart|chartName|path|url|repoURL|\w+Selector)$|registry|fluxcd\.io\/|^flux\.weave\.works\//i;
const PATCH_PLACE = /^(?:patches\[\]\.patch|patchesStrategicMerge\[\])$/;

/** What to look for in one file, besides the shapes. */
export interface Search {
  role?: FileRole;
  /** Set if the policy names keys in this file. */
  customPins?: CustomPin[];
  everyValue?: boolean;
}

/** False if the text can hold no pin, so need not be parsed. The prefilter knows only the shapes of ordinary files. */
export function mayHoldPins(text: string, { role, customPins, everyValue }: Search): boolean {
  return role !== undefined || customPins !== undefined || everyValue === true || PIN_PREFILTER.test(text);
}

/** State shared by all documents in one section of a file. */
export interface CollectContext extends Search {
  text: string;
  lineAt(offset: number): number;
  budget: AliasBudget;
}

/** Runs every shape over one document, and over the YAML embedded in its strings. */
export function collectPins(root: Node, section: CollectContext): FilePins {
  return collect(root, { text: section.text, level: 0, exact: true, locate: (offset) => offset }, section, "");
}

/** Adds the pins and Flux objects from one part of a file to those of the whole file. */
export function addFilePins(whole: FilePins, part: FilePins): void {
  for (const pin of part.pins) whole.pins.push(pin);
  for (const policy of part.imagePolicies ?? []) {
    whole.imagePolicies ??= [];
    whole.imagePolicies.push(policy);
  }
  for (const repository of part.repositories ?? []) {
    whole.repositories ??= [];
    whole.repositories.push(repository);
  }
  if (part.needsFullParse) whole.needsFullParse = true;
}

function collect(root: Node, source: EmbeddedSource, section: CollectContext, kind: string): FilePins {
  const walk = new PinWalk(root, source, section, kind);
  try {
    walkNodes(root, walk);
  } catch (error) {
    // Errors from more deeply embedded YAML already have their file offset, and keep it.
    if (error instanceof Unreadable) error.locate(source.locate);
    throw error;
  }
  return walk.filePins;
}

/** Gathers the pins of one document. */
class PinWalk implements Walk {
  readonly filePins: FilePins = { pins: [] };
  readonly unflatten = unflatten;
  readonly role: FileRole | undefined;
  private readonly claimed = new Set<Node>();
  private readonly versions = new Set<Node | undefined>();
  private readonly named: Map<Node, CustomPin> | undefined;
  private readonly finders: typeof FINDERS;

  constructor(
    root: Node,
    private readonly source: EmbeddedSource,
    private readonly section: CollectContext,
    readonly kind: string,
  ) {
    this.role = source.level === 0 ? section.role : undefined;
    this.named = section.customPins && source.level === 0 ? customKeysIn(root, section.customPins) : undefined;
    this.finders = findersFor(this.named, section.everyValue);
  }

  visit(context: NodeContext): void {
    const { filePins, source, section, versions } = this;
    const { node } = context;
    for (const find of this.finders[node.kind]) for (const found of find(context)) this.claim(found, context);
    if (node.kind === "scalar") {
      const isOpen = mayEmbed(context, section.everyValue) && !this.claimed.has(node);
      if (isOpen && collectEmbedded(filePins, context, source, section)) versions.add(node);
      if (versions.size > 0 && versions.has(node) && isUsedElsewhere(node, context)) filePins.needsFullParse = true;
    }
    // A Flux object embedded in a string is a patch or a sample, not the object itself.
    if (source.level > 0 || node !== context.document.root) return;
    const [policy, repository] = [imagePolicyAt(context), fluxRepositoryAt(context)];
    if (repository) addFilePins(filePins, { pins: [], repositories: [repository] });
    if (policy) addFilePins(filePins, { pins: [], imagePolicies: [policy] });
  }

  private claim(found: FoundPin, context: NodeContext): void {
    if (this.claimed.has(found.scalars[0])) return;
    for (const scalar of found.scalars) if (scalar) this.claimed.add(scalar);
    this.versions.add(found.tag?.scalar).add(found.digest?.scalar);
    if (found.dependsOnValue) this.filePins.needsFullParse = true;
    // The policy has the last word on a kind, whichever shape found the value.
    const { kind, image } = this.named?.get(found.scalars[0]) ?? {};
    const pin = toPin(kind ? { ...found, kind } : found, context, this.source, this.section);
    const pulledAs = pin.kind ? found.pulledAs : pulledImage(found, context, image);
    if (pulledAs !== undefined && (pin.kind || pulledAs !== pin.image)) pin.pulledAs = pulledAs;
    this.filePins.pins.push(pin);
  }
}

function findersFor(named: Map<Node, CustomPin> | undefined, everyValue = false): typeof FINDERS {
  if (!named && !everyValue) return FINDERS;
  const custom = named ? [customKeyFinder(named)] : [];
  return { ...FINDERS, scalar: [...FINDERS.scalar, ...custom, ...(everyValue ? [anyValue] : [])] };
}

function isUsedElsewhere({ shared }: Scalar, { key, document }: NodeContext): boolean {
  return (
    shared === true || NAMING_KEY.test(key) || isImagePolicy(document.root) || !!fluxRepositoryKindOf(document.root)
  );
}

/** Adds the pins of the YAML embedded in a scalar. Returns whether there were any. */
function collectEmbedded(
  filePins: FilePins,
  context: NodeContext,
  outer: EmbeddedSource,
  section: CollectContext,
): boolean {
  const count = filePins.pins.length;
  for (const { root, source } of embeddedDocuments(context, outer, section.budget, section.everyValue)) {
    const targetKind = scalarAt(child(context.parent?.node, "target"), "kind")?.text ?? "";
    attachMarkersAbove([root], source.text);
    const inner = collect(root, source, section, targetKind);
    addFilePins(filePins, { ...inner, pins: inner.pins.map((pin) => relativeToOuter(pin, context)) });
  }
  return filePins.pins.length > count;
}

function relativeToOuter(pin: Pin, { document, place }: NodeContext): Pin {
  // A kustomization's patch that names its target counts as that document, as it would in a file of its own.
  if (pin.document && !document.id && PATCH_PLACE.test(place)) return pin;
  const within = pin.place.replace(/^\[\]\./, "");
  return { ...pin, document: document.id, place: [place, pin.document, within].filter(Boolean).join(" > ") };
}

function toPin(
  { place, kind, image, tag, digest, scalars, source: chartSource, helmRepository, needsMarker }: FoundPin,
  { document }: NodeContext,
  source: EmbeddedSource,
  section: CollectContext,
): Pin {
  const pin: Pin = {
    document: document.id,
    place,
    image: image || (scalars.map(markedImageOf).find(Boolean) ?? ""),
    tag: tag?.text ?? "",
    digest: digest?.text ?? "",
    line: section.lineAt(source.locate(scalars[0].source.start)),
  };
  const marker = scalars.map(fluxMarkerOf).find(Boolean);
  const [tagSpan, digestSpan] = [spanOf(tag, source, section), spanOf(digest, source, section)];
  if (kind && kind !== "image") pin.kind = kind;
  if (chartSource) pin.source = chartSource;
  if (needsMarker) pin.needsMarker = true;
  if (marker) pin.marker = marker.policy;
  if (helmRepository) pin.helmRepository = helmRepository;
  const range = semverFilterOf(document.root, place);
  if (range !== undefined) pin.order = "semver";
  if (range && !isLocked(document.root)) pin.range = range;
  if (tagSpan) pin.tagSpan = tagSpan;
  if (digestSpan) pin.digestSpan = digestSpan;
  return pin;
}

function spanOf(part: ScalarPart | undefined, source: EmbeddedSource, section: CollectContext): Span | undefined {
  if (part?.scalar.textAt === undefined || !source.exact) return undefined;
  const { text }: Scalar = part.scalar;
  // Shapes report offsets into the trimmed text.
  const start = source.locate(part.scalar.textAt + text.length - text.trimStart().length + part.at);
  const written = part.literal ?? part.text;
  return section.text.startsWith(written, start) ? { start, end: start + written.length } : undefined;
}

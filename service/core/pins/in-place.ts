import { imageName } from "./image.ts";
import type { Pin, PinChange, PlacedPin } from "./types.ts";

/** What a file says of a pin, besides its place and its value. */
const TRAITS = ["image", "kind", "source", "marker", "order", "range", "pulledAs", "helmRepository"] as const;

export function hasSameTraits(a: Pin | PlacedPin, b: Pin | PlacedPin): boolean {
  return TRAITS.every((trait) => a[trait] === b[trait]);
}

/** A pin's key without the occurrence number. */
export function slotOf({ document, place, image }: Pick<Pin, "document" | "place" | "image">): string {
  return JSON.stringify([document, place, imageName(image)]);
}

export function placed(file: string, key: string, found: Pin): PlacedPin {
  const { kind, image, tag, digest, line, source, marker, order, range, pulledAs, helmRepository, ends } = found;
  const pin: PlacedPin = { file, key, image, tag, digest, line };
  if (kind) pin.kind = kind;
  if (source) pin.source = source;
  if (ends) pin.ends = ends;
  if (marker) pin.marker = marker;
  if (order) pin.order = order;
  if (range) pin.range = range;
  if (pulledAs !== undefined) pin.pulledAs = pulledAs;
  if (helmRepository) pin.helmRepository = helmRepository;
  return pin;
}

/** Fast path for a file where only tags and digests changed. Returns undefined if the pins need full pairing. */
export function changesInPlace(file: string, before: Pin[], after: Pin[]): PinChange[] | undefined {
  if (before.length !== after.length) return undefined;
  const changes: PinChange[] = [];
  const places = new Set<string>();
  const slots = new Set<string>();
  for (const [index, is] of after.entries()) {
    const was = before[index];
    if (!was || was.document !== is.document || was.place !== is.place) return undefined;
    if (!hasSameTraits(was, is) || is.ends) return undefined;
    if (was.tag === is.tag && was.digest === is.digest) continue;
    const slot = slotOf(is);
    places.add(is.place);
    slots.add(slot);
    changes.push({ before: placed(file, slot, was), after: placed(file, slot, is) });
  }
  // Pins that share a slot are told apart by their values, and may have swapped.
  const near = after.filter((pin) => places.has(pin.place));
  const occupants = near.length === changes.length ? near : near.filter((pin) => slots.has(slotOf(pin)));
  return occupants.length === slots.size ? changes : undefined;
}

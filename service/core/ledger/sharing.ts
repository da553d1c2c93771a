import { hasSameTraits } from "../pins/in-place.ts";
import type { PinChange, PlacedPin } from "../pins/types.ts";
import type { Writer } from "../policy/types.ts";

export function isSameWriter(a: Writer, b: Writer): boolean {
  return a.name === b.name && a.email === b.email && a.pusher === b.pusher && a.key === b.key;
}

/** Saves memory by reusing the equal strings and objects of `existing`. Steps parsed from JSON share nothing. */
export function shareWith(existing: PlacedPin, change: PinChange): void {
  const { before, after } = change;
  if (after) shareTexts(existing, after);
  if (before && isSamePin(existing, before)) change.before = existing;
  else if (before) shareTexts(existing, before);
}

function shareTexts(existing: PlacedPin, pin: PlacedPin): void {
  if (pin.file === existing.file) pin.file = existing.file;
  if (pin.key === existing.key) pin.key = existing.key;
  if (pin.image === existing.image) pin.image = existing.image;
  if (pin.marker && pin.marker === existing.marker) pin.marker = existing.marker;
}

function isSamePin(a: PlacedPin, b: PlacedPin): boolean {
  const sameValue = a.tag === b.tag && a.digest === b.digest;
  const samePlace = a.file === b.file && a.key === b.key && a.line === b.line;
  const sameOrigin = a.inheritedFrom === b.inheritedFrom && a.ends === b.ends;
  return sameValue && samePlace && sameOrigin && hasSameTraits(a, b);
}

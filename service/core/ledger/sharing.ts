import type { PinChange, PlacedPin } from "../pins/types.ts";
import type { Writer } from "../policy/types.ts";

export function isSameWriter(a: Writer, b: Writer): boolean {
  return a.name === b.name && a.email === b.email && a.pusher === b.pusher && a.key === b.key;
}

/** Swaps the parts of a change for equal ones that are in memory already. Steps read from JSON share nothing. */
export function shareWith(known: PlacedPin, change: PinChange): void {
  const { before, after } = change;
  if (after) shareTexts(known, after);
  if (before && isSamePin(known, before)) change.before = known;
  else if (before) shareTexts(known, before);
}

function shareTexts(known: PlacedPin, pin: PlacedPin): void {
  if (pin.file === known.file) pin.file = known.file;
  if (pin.key === known.key) pin.key = known.key;
  if (pin.image === known.image) pin.image = known.image;
  if (pin.marker && pin.marker === known.marker) pin.marker = known.marker;
}

function isSamePin(a: PlacedPin, b: PlacedPin): boolean {
  const sameValue = a.image === b.image && a.tag === b.tag && a.digest === b.digest;
  const samePlace = a.file === b.file && a.key === b.key && a.line === b.line;
  return sameValue && samePlace && a.marker === b.marker && a.order === b.order;
}

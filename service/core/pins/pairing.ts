import { groupBy } from "../group-by.ts";
import { imageName } from "./image.ts";
import { pairAlike } from "./nearest.ts";
import type { Pin, PlacedPin } from "./types.ts";

/** A pin, with the path and key that identify it. */
export interface PairingEntry extends Pin {
  placed: PlacedPin;
  /** Its key without the occurrence number. */
  slot: string;
}

/** The pins of one file or document before and after a commit, to be paired with each other. */
export interface Sides {
  before: PairingEntry[];
  after: PairingEntry[];
}

/** Pins with the same key are paired. A pin with no key is skipped. */
type PairingKey = (pin: PairingEntry) => string | undefined;

const join = (...parts: (string | undefined)[]): string => parts.join("\0");

/** The most specific key comes first, so that reordering similar pins is not seen as a change. */
const SAME_PLACE: PairingKey[] = [
  (pin) => join(pin.slot, pin.image, pin.marker, pin.tag, pin.digest),
  (pin) => pin.marker && join(pin.slot, pin.marker),
  (pin) => join(pin.slot, pin.image, pin.tag, pin.digest),
  (pin) => join(pin.slot, pin.image, pin.tag),
  (pin) => join(pin.slot, pin.image),
  (pin) => join(pin.slot, pin.tag, pin.digest),
  (pin) => pin.slot,
  (pin) => pin.marker && join(pin.document, pin.place, pin.marker),
];

/** What a pin is of. A chart shares its name with its image and its `appVersion`, and many remotes end in `default`. */
function subjectOf({ kind, image, place }: PairingEntry): string {
  if (kind === "chart") return join(kind, imageName(image), String(place === "appVersion"));
  return kind ? join(kind, image) : imageName(image);
}

/** For pins that moved. These keys pair only when exactly one pin on each side has the key. */
const OTHER_PLACE: PairingKey[] = [
  (pin) => pin.marker,
  (pin) => (pin.image ? join(pin.document, subjectOf(pin)) : undefined),
  (pin) => (pin.image ? join(pin.place, subjectOf(pin)) : undefined),
  (pin) => (pin.image ? subjectOf(pin) : undefined),
  // Without an image name, only an equal tag and digest show that it is the same image.
  (pin) => (pin.image ? undefined : join(pin.kind, pin.tag, pin.digest)),
];

/** Matches each pin before a commit to the same pin after it. */
export class Pairing {
  readonly #partners = new Map<PairingEntry, PairingEntry>();

  partnerOf(pin: PairingEntry): PairingEntry | undefined {
    return this.#partners.get(pin);
  }

  unpaired(pins: PairingEntry[]): PairingEntry[] {
    return pins.filter((pin) => !this.#partners.has(pin));
  }

  pairInPlace(sides: Sides): void {
    for (const keyOf of SAME_PLACE) this.#pair(sides, keyOf, () => true);
    // Adding or removing the image name does not make it a different pin, and nor does losing the marker that named it.
    this.#pair(
      sides,
      (pin) => join(pin.document, pin.place),
      (before, after) =>
        oneEach(before, after) &&
        ([...before, ...after].some((pin) => !pin.image) || before[0]?.needsMarker !== after[0]?.needsMarker),
    );
  }

  pairAcrossPlaces(sides: Sides): void {
    for (const keyOf of OTHER_PLACE) this.#pair(sides, keyOf, oneEach);
  }

  #pair(sides: Sides, keyOf: PairingKey, allows: (before: PairingEntry[], after: PairingEntry[]) => boolean): void {
    const [oldPins, newPins] = [this.unpaired(sides.before), this.unpaired(sides.after)];
    if (oldPins.length === 0 || newPins.length === 0) return;
    const candidates = groupBy(newPins, keyOf);
    for (const [key, before] of groupBy(oldPins, keyOf)) {
      const after = candidates.get(key);
      if (!after || !allows(before, after)) continue;
      for (const [pin, partner] of pairAlike(before, after)) this.#partners.set(pin, partner).set(partner, pin);
    }
  }
}

function oneEach(before: PairingEntry[], after: PairingEntry[]): boolean {
  return before.length === 1 && after.length === 1;
}

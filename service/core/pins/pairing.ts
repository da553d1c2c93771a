import { imageName } from "./image.ts";
import type { Pin, PlacedPin } from "./types.ts";

/** A pin with its address. */
export interface PairingEntry extends Pin {
  placed: PlacedPin;
  /** Its key without the occurrence number. */
  slot: string;
}

/** Pins that may be each other's. */
export interface Sides {
  before: PairingEntry[];
  after: PairingEntry[];
}

/** Pins with the same answer belong together. No answer, no pair. */
type Trait = (pin: PairingEntry) => string | undefined;

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string | undefined): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key !== undefined) groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return groups;
}

const join = (...parts: (string | undefined)[]): string => parts.join("\0");

/** Among equals, the best evidence first, so that reordering changes nothing. */
const SAME_PLACE: Trait[] = [
  (pin) => join(pin.slot, pin.image, pin.marker, pin.tag, pin.digest),
  (pin) => pin.marker && join(pin.slot, pin.marker),
  (pin) => join(pin.slot, pin.image, pin.tag, pin.digest),
  (pin) => join(pin.slot, pin.image, pin.tag),
  (pin) => join(pin.slot, pin.image),
  (pin) => join(pin.slot, pin.tag, pin.digest),
  (pin) => pin.slot,
  (pin) => pin.marker && join(pin.document, pin.place, pin.marker),
];

/** These pair only one with one. */
const OTHER_PLACE: Trait[] = [
  (pin) => pin.marker,
  (pin) => (pin.image ? join(pin.document, imageName(pin.image)) : undefined),
  (pin) => (pin.image ? join(pin.place, imageName(pin.image)) : undefined),
  (pin) => imageName(pin.image) || undefined,
  // With no name to go by, only the value shows that it is the same image.
  (pin) => (pin.image ? undefined : join(pin.tag, pin.digest)),
];

/** Which pin became which, across one commit. */
export class Pairing {
  readonly #partners = new Map<PairingEntry, PairingEntry>();

  partnerOf(pin: PairingEntry): PairingEntry | undefined {
    return this.#partners.get(pin);
  }

  unpaired(pins: PairingEntry[]): PairingEntry[] {
    return pins.filter((pin) => !this.#partners.has(pin));
  }

  pairInPlace(sides: Sides): void {
    for (const trait of SAME_PLACE) this.#pair(sides, trait, () => true);
    // A pin that gains or loses its image's name is not another image.
    this.#pair(
      sides,
      (pin) => join(pin.document, pin.place),
      (before, after) => oneEach(before, after) && [...before, ...after].some((pin) => !pin.image),
    );
  }

  pairAcrossPlaces(sides: Sides): void {
    for (const trait of OTHER_PLACE) this.#pair(sides, trait, oneEach);
  }

  #pair(sides: Sides, trait: Trait, allows: (before: PairingEntry[], after: PairingEntry[]) => boolean): void {
    const [left, arrived] = [this.unpaired(sides.before), this.unpaired(sides.after)];
    if (left.length === 0 || arrived.length === 0) return;
    const candidates = groupBy(arrived, trait);
    for (const [key, before] of groupBy(left, trait)) {
      const after = candidates.get(key);
      if (!after || !allows(before, after)) continue;
      for (const [index, pin] of before.entries()) {
        const partner = after[index];
        if (partner) this.#partners.set(pin, partner).set(partner, pin);
      }
    }
  }
}

function oneEach(before: PairingEntry[], after: PairingEntry[]): boolean {
  return before.length === 1 && after.length === 1;
}

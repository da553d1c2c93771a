import type { Ledger, PinEvent } from "../history/ledger.ts";
import type { PlacedPin } from "../pins/types.ts";
import { settingsFor } from "../policy/settings.ts";
import type { Policy } from "../policy/types.ts";
import { orderFor } from "../rules/pin-order.ts";
import type { Direction } from "../tags/types.ts";
import { addressOf, type Offer, type Wish } from "./offers.ts";

/** A wish, and its pin on the target as it is now. */
export interface Item {
  wish: Wish;
  current: PlacedPin | undefined;
}

/** The wishes of one offer that land together or not at all. */
export interface Bundle {
  offer: Offer;
  items: Item[];
}

export function directionOn(ledger: Ledger, policy: Policy, pin: PlacedPin, from: string, to: string): Direction {
  const { order } = settingsFor(policy, pin.file, pin.image);
  return orderFor(order, pin, ledger.selectorFor(pin.marker)).compare(from, to);
}

/** Finds a pin that the offer knew, also if the target has moved it since. */
function finderFor(ledger: Ledger): (offer: Offer, wish: Wish) => PlacedPin | undefined {
  let byIdentity: Map<object, PinEvent> | undefined;
  return ({ leftAt }, { before }) => {
    const position = ledger.positionOf(leftAt);
    const then = position === undefined ? undefined : ledger.fork(position).latest(before);
    let now = ledger.latest(before);
    if (then && then.identity !== now?.identity) {
      byIdentity ??= new Map(ledger.latestEvents().map((event) => [event.identity, event]));
      now = byIdentity.get(then.identity);
    }
    return now && !now.deleted ? now.pin : undefined;
  };
}

/** For each pin, or each marker within a file, the bundles that want it: the highest first, then the latest. */
export function rivalBundles(ledger: Ledger, policy: Policy, offers: Offer[]): Bundle[][] {
  const find = finderFor(ledger);
  const byPlace = new Map<string, Map<string, Bundle>>();
  for (const offer of offers.toSorted((a, b) => a.time - b.time)) {
    // A writer's later word on a pin replaces its earlier one. Clusters that share a side branch stay rivals.
    const { name, email, pusher, key } = offer.writer;
    const source = offer.from === undefined ? offer.id : JSON.stringify([offer.from, name, email, pusher, key]);
    for (const wish of offer.wishes) {
      const current = find(offer, wish);
      const pin = current ?? wish.before;
      const place = pin.marker ? `${pin.file}\0\0${pin.marker}` : addressOf(pin);
      const rivals = byPlace.get(place) ?? new Map<string, Bundle>();
      const others =
        rivals.get(source)?.items.filter((item) => addressOf(item.wish.before) !== addressOf(wish.before)) ?? [];
      rivals.set(source, { offer, items: [...others, { wish, current }] });
      byPlace.set(place, rivals);
    }
  }
  const leadOf = ({ items }: Bundle): Item | undefined => items.find(({ wish }) => wish.after.tag) ?? items[0];
  const isBelow = (a: Bundle, b: Bundle): boolean => {
    const [low, high] = [leadOf(a), leadOf(b)];
    return (
      !!low &&
      !!high &&
      directionOn(ledger, policy, low.current ?? low.wish.before, low.wish.after.tag, high.wish.after.tag) === "up"
    );
  };
  return [...byPlace.values()].map((rivals) => {
    const ranked: Bundle[] = [];
    for (const bundle of [...rivals.values()].sort((a, b) => a.offer.time - b.offer.time)) {
      ranked.splice(ranked.findLastIndex((other) => isBelow(bundle, other)) + 1, 0, bundle);
    }
    return ranked;
  });
}

import type { Ledger, PinEvent } from "../../core/ledger/ledger.ts";
import { orderFor } from "../../core/pin-state/pin-order.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { settingsFor } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import type { Direction } from "../../core/tags/types.ts";
import { addressOf, type PinUpdate, type QueuedUpdates } from "./updates.ts";

/** A wish, and its pin on the target as it is now. */
export interface PlacedUpdate {
  wish: PinUpdate;
  current: PlacedPin | undefined;
}

/** The wishes of one offer that land together or not at all. */
export interface UpdateGroup {
  offer: QueuedUpdates;
  items: PlacedUpdate[];
}

export function directionOn(ledger: Ledger, policy: Policy, pin: PlacedPin, from: string, to: string): Direction {
  const { order } = settingsFor(policy, pin.file, pin.image);
  return orderFor(order, pin, ledger.selectorFor(pin.marker)).compare(from, to);
}

/** Finds a pin that the offer knew, also if the target has moved it since. */
function finderFor(ledger: Ledger): (offer: QueuedUpdates, wish: PinUpdate) => PlacedPin | undefined {
  let byIdentity: Map<object, PinEvent> | undefined;
  return ({ base: leftAt }, { before }) => {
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
export function competingGroups(ledger: Ledger, policy: Policy, offers: QueuedUpdates[]): UpdateGroup[][] {
  const find = finderFor(ledger);
  const byPlace = new Map<string, Map<string, UpdateGroup>>();
  for (const offer of offers.toSorted((a, b) => a.time - b.time)) {
    // A writer's later word on a pin replaces its earlier one. Clusters that share a side branch stay rivals.
    const { name, email, pusher, key } = offer.writer;
    const source = offer.from === undefined ? offer.id : JSON.stringify([offer.from, name, email, pusher, key]);
    for (const wish of offer.updates) {
      const current = find(offer, wish);
      const pin = current ?? wish.before;
      const place = pin.marker ? `${pin.file}\0\0${pin.marker}` : addressOf(pin);
      const rivals = byPlace.get(place) ?? new Map<string, UpdateGroup>();
      const others =
        rivals.get(source)?.items.filter((item) => addressOf(item.wish.before) !== addressOf(wish.before)) ?? [];
      rivals.set(source, { offer, items: [...others, { wish, current }] });
      byPlace.set(place, rivals);
    }
  }
  const leadOf = ({ items }: UpdateGroup): PlacedUpdate | undefined =>
    items.find(({ wish }) => wish.after.tag) ?? items[0];
  const isBelow = (a: UpdateGroup, b: UpdateGroup): boolean => {
    const [low, high] = [leadOf(a), leadOf(b)];
    return (
      !!low &&
      !!high &&
      directionOn(ledger, policy, low.current ?? low.wish.before, low.wish.after.tag, high.wish.after.tag) === "up"
    );
  };
  return [...byPlace.values()].map((rivals) => {
    const ranked: UpdateGroup[] = [];
    for (const bundle of [...rivals.values()].sort((a, b) => a.offer.time - b.offer.time)) {
      ranked.splice(ranked.findLastIndex((other) => isBelow(bundle, other)) + 1, 0, bundle);
    }
    return ranked;
  });
}

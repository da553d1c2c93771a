import { addressOf, type Ledger, type PinEvent } from "../../core/ledger/ledger.ts";
import { orderFor } from "../../core/pin-state/pin-order.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { settingsFor } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import type { Direction } from "../../core/tags/types.ts";
import type { PinUpdate, QueuedUpdates } from "../../infra/store/autocommit-store.ts";

/** An update, and its pin on the target branch as it is now. */
export interface PlacedUpdate {
  update: PinUpdate;
  current: PlacedPin | undefined;
}

/** The updates of one push that land together or not at all. */
export interface UpdateGroup {
  queued: QueuedUpdates;
  items: PlacedUpdate[];
}

export function directionOn(ledger: Ledger, policy: Policy, pin: PlacedPin, from: string, to: string): Direction {
  const { order } = settingsFor(policy, pin.file, pin.image);
  return orderFor(order, pin, ledger.selectorFor(pin.marker)).compare(from, to);
}

/** Finds the pin that an update is for, also if the target branch has moved it since. */
function finderFor(ledger: Ledger): (queued: QueuedUpdates, update: PinUpdate) => PlacedPin | undefined {
  let byIdentity: Map<object, PinEvent> | undefined;
  return ({ base }, { before }) => {
    const position = ledger.positionOf(base);
    const then = position === undefined ? undefined : ledger.fork(position).latest(before);
    let now = ledger.latest(before);
    if (then && then.identity !== now?.identity) {
      byIdentity ??= new Map(ledger.latestEvents().map((event) => [event.identity, event]));
      now = byIdentity.get(then.identity);
    }
    return now && !now.deleted ? now.pin : undefined;
  };
}

/** For each pin, or each marker within a file, the groups that update it: the highest first, then the latest. */
export function competingGroups(ledger: Ledger, policy: Policy, queue: QueuedUpdates[]): UpdateGroup[][] {
  const find = finderFor(ledger);
  const byPlace = new Map<string, Map<string, UpdateGroup>>();
  for (const queued of queue.toSorted((a, b) => a.time - b.time)) {
    // A writer's later update of a pin replaces its earlier one. Clusters that share an intake branch still compete.
    const { name, email, pusher, key } = queued.writer;
    const source = queued.from === undefined ? queued.id : JSON.stringify([queued.from, name, email, pusher, key]);
    for (const update of queued.updates) {
      const current = find(queued, update);
      const pin = current ?? update.before;
      const place = pin.marker ? `${pin.file}\0\0${pin.marker}` : addressOf(pin);
      const competing = byPlace.get(place) ?? new Map<string, UpdateGroup>();
      const others =
        competing.get(source)?.items.filter((item) => addressOf(item.update.before) !== addressOf(update.before)) ?? [];
      competing.set(source, { queued, items: [...others, { update, current }] });
      byPlace.set(place, competing);
    }
  }
  const leadOf = ({ items }: UpdateGroup): PlacedUpdate | undefined =>
    items.find(({ update }) => update.after.tag) ?? items[0];
  const isBelow = (a: UpdateGroup, b: UpdateGroup): boolean => {
    const [low, high] = [leadOf(a), leadOf(b)];
    return (
      !!low &&
      !!high &&
      directionOn(ledger, policy, low.current ?? low.update.before, low.update.after.tag, high.update.after.tag) ===
        "up"
    );
  };
  return [...byPlace.values()].map((competing) => {
    const ranked: UpdateGroup[] = [];
    for (const group of [...competing.values()].sort((a, b) => a.queued.time - b.queued.time)) {
      ranked.splice(ranked.findLastIndex((other) => isBelow(group, other)) + 1, 0, group);
    }
    return ranked;
  });
}

import { addressOf, type Ledger, type PinEvent } from "../../core/ledger/ledger.ts";
import { isSameWriter } from "../../core/ledger/sharing.ts";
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

function directionOn(ledger: Ledger, policy: Policy, pin: PlacedPin, from: string, to: string): Direction {
  const { order } = settingsFor(policy, pin.file, pin.image);
  return orderFor(order, pin, ledger.selectorFor(pin.marker)).compare(from, to);
}

/** The item whose tag orders a group. A digest that stands apart from its tag has no order of its own. */
function leadOf({ items }: UpdateGroup): PlacedUpdate | undefined {
  return items.find(({ update }) => update.after.tag) ?? items[0];
}

/** Where a group would take its pins, from the values that the branch has now. */
export function directionOf(ledger: Ledger, policy: Policy, group: UpdateGroup, item: PlacedUpdate): Direction {
  const { update, current = update.before } = item.update.after.tag ? item : (leadOf(group) ?? item);
  return directionOn(ledger, policy, current, current.tag, update.after.tag);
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

/**
 * Whether `later` takes the place of `earlier`: it is the same push, or the same writer's later one to an intake
 * branch. Clusters that share a branch still compete, and so do pushes whose order is not known.
 */
function continues(later: QueuedUpdates, earlier: QueuedUpdates): boolean {
  if (later === earlier) return true;
  const isLaterOnBranch = later.from !== undefined && later.from === earlier.from && later.time > earlier.time;
  return isLaterOnBranch && isSameWriter(later.writer, earlier.writer);
}

/** For each pin, or each marker within a file, the groups that update it: the highest first, then the latest. */
export function competingGroups(ledger: Ledger, policy: Policy, queue: QueuedUpdates[]): UpdateGroup[][] {
  const find = finderFor(ledger);
  const byPlace = new Map<string, UpdateGroup[]>();
  for (const queued of queue.toSorted((a, b) => a.time - b.time)) {
    for (const update of queued.updates) {
      const current = find(queued, update);
      const pin = current ?? update.before;
      const place = pin.marker ? `${pin.file}\0\0${pin.marker}` : addressOf(pin);
      const competing = byPlace.get(place) ?? [];
      const others = competing.filter((group) => !continues(queued, group.queued));
      const kept = competing
        .filter((group) => !others.includes(group))
        .flatMap(({ items }) => items)
        .filter((item) => addressOf(item.update.before) !== addressOf(update.before));
      byPlace.set(place, [...others, { queued, items: [...kept, { update, current }] }]);
    }
  }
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
    for (const group of competing) {
      ranked.splice(ranked.findLastIndex((other) => isBelow(group, other)) + 1, 0, group);
    }
    return ranked;
  });
}

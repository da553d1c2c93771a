import { addressOf, type Ledger, type PinEvent } from "../../core/ledger/ledger.ts";
import { isSameWriter } from "../../core/ledger/sharing.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import type { Direction } from "../../core/tags/types.ts";
import type { PinUpdate, QueuedUpdates } from "../../infra/store/autocommit-store.ts";
import type { Judge } from "../gate/prepare-judge.ts";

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

export function updatedPin({ update, current }: PlacedUpdate): PlacedPin {
  return { ...(current ?? update.before), tag: update.after.tag, digest: update.after.digest };
}

/** The item whose tag orders a group. A digest that stands apart from its tag has no order of its own. */
function leadOf({ items }: UpdateGroup): PlacedUpdate | undefined {
  return items.find(({ update }) => update.after.tag) ?? items[0];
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

/** For each pin, or each marker within a file, the groups that update it, the oldest first. */
export function competingGroups(ledger: Ledger, queue: QueuedUpdates[]): UpdateGroup[][] {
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
  return [...byPlace.values()];
}

/** Orders groups as the rules would: by their tags, or else by evidence. */
export class GroupOrder {
  private readonly events = new Map<PlacedUpdate, PinEvent | undefined>();

  constructor(
    private readonly ledger: Ledger,
    private readonly judge: Judge,
  ) {}

  /** Where a group would take its pins, from the values that the branch has now. */
  directionOf(group: UpdateGroup, item: PlacedUpdate): Direction {
    const lead = item.update.after.tag ? item : (leadOf(group) ?? item);
    return this.compare(lead.current ?? lead.update.before, group, lead);
  }

  /** The highest first, then the latest. */
  ranked(competing: UpdateGroup[]): UpdateGroup[] {
    const ranked: UpdateGroup[] = [];
    for (const group of competing) {
      ranked.splice(ranked.findLastIndex((other) => this.isBelow(group, other)) + 1, 0, group);
    }
    return ranked;
  }

  /** Only an update that changes its pin was looked up, so this asks both ways round. */
  private isBelow(a: UpdateGroup, b: UpdateGroup): boolean {
    const [low, high] = [leadOf(a), leadOf(b)];
    if (!low || !high) return false;
    return this.compare(updatedPin(low), b, high) === "up" || this.compare(updatedPin(high), a, low) === "down";
  }

  private compare(earlier: PlacedPin, { queued: { writer, time } }: UpdateGroup, item: PlacedUpdate): Direction {
    if (!this.events.has(item)) {
      const changes = [{ before: item.current ?? item.update.before, after: updatedPin(item) }];
      this.events.set(item, this.ledger.fork().append({ commit: "", writer, time, changes }).events[0]);
    }
    const event = this.events.get(item);
    return event ? this.judge.compare(earlier, event) : "unordered";
  }
}

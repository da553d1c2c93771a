import type { PlacedPin } from "../pins/types.ts";
import { pinValue } from "../pins/value.ts";
import { addressOf, isSameAddress, type LedgerEntry, type PinAddress, type PinEvent } from "./entry.ts";
import type { Selector } from "./image-policies.ts";
import { shareWith } from "./sharing.ts";
import { isUnseenRewind, type StepChange } from "./step.ts";
import { VersionedMap } from "./versioned-map.ts";

type FindSelector = (marker: string | undefined) => Selector | undefined;

/** Pins that nothing else tells apart are numbered in their file's order. */
const OCCURRENCE = /#\d+$/;

/** What is, or last was, at each place of a branch. */
export class Places {
  constructor(
    /** The last event of the pin at each place, also if it was deleted there. */
    private readonly pins = new VersionedMap<PinEvent>(),
    /** For a place whose pin moved away, the last event that it had there. */
    private readonly vacated = new VersionedMap<PinEvent>(),
  ) {}

  fork(position: number): Places {
    return new Places(this.pins.fork(position), this.vacated.fork(position));
  }

  latest(address: PinAddress, position: number): PinEvent | undefined {
    return this.pins.get(addressOf(address), position);
  }

  lastAt(address: PinAddress, position: number): PinEvent | undefined {
    return this.latest(address, position) ?? this.vacated.get(addressOf(address), position);
  }

  latestEvents(position: number): PinEvent[] {
    return this.pins.values(position);
  }

  /** Turns the changes of the entry's step into events. */
  record(entry: LedgerEntry, findSelector: FindSelector): PinEvent[] {
    const { step, position } = entry;
    const events: PinEvent[] = [];
    // Pins may swap places, so the whole step is read against the position before it.
    const renumbered = new Set<string>();
    for (const { before, after } of step.changes) {
      if (before && after && isRenumbering(before, after)) renumbered.add(addressOf(before));
    }
    for (const change of step.changes) {
      const { before, after } = change;
      const pin = after ?? before;
      if (!pin) continue;
      const own = before && this.eventHolding(before, entry);
      const isMove = before !== undefined && !isSameAddress(before, pin);
      const keepsNoPlace = isMove && isRenumbering(before, pin);
      const arrives = !before || (isMove && !keepsNoPlace);
      const previous = arrives && !renumbered.has(addressOf(pin)) ? this.beforeArrival(entry, change, pin, own) : own;
      if (previous) shareWith(previous.pin, change);
      events.push(eventOf(entry, change, pin, previous, findSelector(pin.marker)));
      if (!isMove) continue;
      this.pins.set(addressOf(before), position, undefined);
      this.vacated.set(addressOf(before), position, keepsNoPlace ? undefined : own);
    }
    for (const event of events) if (event.deleted) this.pins.set(addressOf(event.pin), position, event);
    for (const event of events) if (!event.deleted) this.pins.set(addressOf(event.pin), position, event);
    const endings = events
      .filter(({ pin, deleted }) => pin.ends && !deleted)
      .map((event) => ({ ...event, deleted: true, previous: event }));
    for (const event of endings) this.pins.set(addressOf(event.pin), position, event);
    // Copying also saves memory: an array that was grown keeps room for 16 more items.
    return events.concat(endings);
  }

  /** What a pin follows on as it comes to a place. `own` is its last event, unless it is new. */
  private beforeArrival(
    entry: LedgerEntry,
    change: StepChange,
    pin: PlacedPin,
    own: PinEvent | undefined,
  ): PinEvent | undefined {
    const { step, position } = entry;
    const last = this.lastAt(pin, position - 1);
    if (!last) return own;
    const common = {
      step: last.step,
      entry,
      declared: undefined,
      takesOver: last,
      previous: own,
    };
    if (!own) {
      const isPutBack = last === this.latest(pin, position - 1);
      return isPutBack ? last : { ...common, pin: last.pin, deleted: true, identity: {} };
    }
    // Undoing and redoing a move must leave the pin's floors as they were.
    if (last.identity === own.identity && (isUnseenRewind(step) || step.restored || change.restored)) return own;
    // Taking the place's last value must not hide that the pin's own one changes.
    const hidesChange = last.pin.tag === pin.tag && (own.pin.tag !== pin.tag || pinValue(last.pin) === pinValue(pin));
    const from = hidesChange ? own.pin : { ...last.pin, file: own.pin.file, key: own.pin.key };
    return { ...common, pin: from, deleted: false, identity: own.identity };
  }

  /**
   * Returns the event that gave the pin this value. Some values were never recorded: a newer release finds more pins,
   * and an overlay inherits its base's tag. Those get a placeholder event with the value that git shows.
   */
  private eventHolding(pin: PlacedPin, entry: LedgerEntry): PinEvent {
    const recorded = this.latest(pin, entry.position - 1);
    if (recorded && !recorded.deleted && recorded.pin.tag === pin.tag && recorded.pin.digest === pin.digest)
      return recorded;
    const previous = recorded ?? this.beforeArrival(entry, {}, pin, undefined);
    const step = { commit: entry.step.commit, writer: { name: "", email: "" }, time: 0, changes: [] };
    const identity = previous?.identity ?? {};
    return { step, entry, pin, deleted: false, declared: undefined, previous, identity };
  }
}

/** Reordering such pins, or adding or deleting one of them, moves none to another's place. */
function isRenumbering(before: PlacedPin, after: PlacedPin): boolean {
  if (before.file !== after.file || before.key === after.key) return false;
  return before.key.replace(OCCURRENCE, "") === after.key.replace(OCCURRENCE, "");
}

function eventOf(
  entry: LedgerEntry,
  change: StepChange,
  pin: PlacedPin,
  previous: PinEvent | undefined,
  selector: Selector | undefined,
): PinEvent {
  const { after, writer, declared, subjects, labelled, declaredBy, waited, restored } = change;
  const step = writer ? { ...entry.step, writer } : entry.step;
  return {
    step,
    entry,
    pin,
    deleted: !after,
    declared: declared ?? step.declared,
    subjects,
    labelled,
    declaredBy,
    waited,
    restored: restored ?? step.restored,
    selector,
    takesOver: undefined,
    previous,
    identity: previous?.identity ?? {},
  };
}

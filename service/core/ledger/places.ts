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

  /** Turns a step's changes into events. Pins may swap places, so each place is read as it was before the step. */
  record(entry: LedgerEntry, findSelector: FindSelector): PinEvent[] {
    const { step, position } = entry;
    const renumbered = renumberedIn(step.changes);
    const placed: { address: string; event: PinEvent }[] = [];
    for (const change of step.changes) {
      const { before, after } = change;
      const pin = after ?? before;
      if (!pin) continue;
      const address = addressOf(pin);
      const left = before && !isSameAddress(before, pin) ? addressOf(before) : undefined;
      const own = before && this.eventHolding(before, left ?? address, entry);
      const movesAway = before && left !== undefined && !isRenumbering(before, pin);
      const arrives = (!before || movesAway) && !renumbered?.has(address);
      const previous = arrives ? this.beforeArrival(entry, change, pin, own) : own;
      if (previous) shareWith(previous.pin, change);
      placed.push({ address, event: eventOf(entry, change, pin, previous, findSelector(pin.marker)) });
      if (left === undefined) continue;
      this.pins.set(left, position, undefined);
      this.vacated.set(left, position, movesAway ? own : undefined);
    }
    const events = placed.map(({ event }) => event);
    for (const { address, event } of placed) if (event.deleted) this.pins.set(address, position, event);
    for (const { address, event } of placed) {
      if (event.deleted) continue;
      const last = event.pin.ends ? { ...event, deleted: true, previous: event } : event;
      this.pins.set(address, position, last);
      if (last !== event) events.push(last);
    }
    return events;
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
    const common = { step: last.step, entry, declared: undefined, takesOver: last, previous: own };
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
  private eventHolding(pin: PlacedPin, address: string, entry: LedgerEntry): PinEvent {
    const recorded = this.pins.get(address, entry.position - 1);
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

/** The addresses that pins leave only by getting another number. Whichever pin takes one inherits nothing. */
function renumberedIn(changes: StepChange[]): Set<string> | undefined {
  let addresses: Set<string> | undefined;
  for (const { before, after } of changes) {
    if (before && after && isRenumbering(before, after)) addresses = (addresses ?? new Set()).add(addressOf(before));
  }
  return addresses;
}

function eventOf(
  entry: LedgerEntry,
  change: StepChange,
  pin: PlacedPin,
  previous: PinEvent | undefined,
  selector: Selector | undefined,
): PinEvent {
  const { after, writer, declared, subjects, labelled, declaredBy, waited, evidence, restored } = change;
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
    allowed: change.allowed,
    holdEnds: change.holdEnds,
    evidence,
    restored: restored ?? step.restored,
    selector,
    takesOver: undefined,
    previous,
    identity: previous?.identity ?? {},
  };
}

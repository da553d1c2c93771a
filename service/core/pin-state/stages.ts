import type { PinEvent } from "../ledger/ledger.ts";
import type { PlacedPin } from "../pins/types.ts";
import { pinValue } from "../pins/value.ts";
import { earlierStageOf, isCounterpart, isInStage, isSameVersion } from "../policy/stages.ts";
import { mayRollBack } from "../policy/writers.ts";
import { isOrdered } from "../tags/order.ts";
import { declarerOf } from "./declaration.ts";
import type { PinState } from "./state.ts";
import { type Rollback, setsValue, type ValueChange, valueChangeOf } from "./value-change.ts";

/** A pin's state once an event has landed. */
type StateOf = (event: PinEvent) => PinState;

/** One stretch for which a pin had a value. */
export interface Stay {
  set: PinEvent;
  /** Absent while it still has it. */
  left?: PinEvent;
  /** A later rollback that went below the value. */
  undone?: { event: PinEvent; rollback: Rollback };
}

/** The times that a pin had this value, the latest first. `last` is the pin's last event, and `state` is after it. */
export function* staysAt(value: PlacedPin, last: ValueChange, state: PinState): Iterable<Stay> {
  const later: NonNullable<Stay["undone"]>[] = [];
  let left: PinEvent | undefined;
  for (let event: PinEvent | undefined = last.event; event; event = event.previous) {
    const { pin, previous } = event;
    if (event.takesOver) continue;
    const hasValue = !event.deleted && isSameVersion(pin, value);
    const hadValue = previous && !previous.deleted && !previous.takesOver && isSameVersion(previous.pin, value);
    if (hasValue && !hadValue)
      yield { set: event, left, undone: later.findLast((it) => goesBelow(pin, it.event, last, state)) };
    if (!hasValue) left = event;
    const rollback = state.rollbacks?.get(event);
    if (rollback) later.push({ event, rollback });
  }
}

/** Whether a rollback left a value behind: by their order or, with none, by which of the two the pin had first. */
function goesBelow(value: PlacedPin, { pin, previous }: PinEvent, ordered: ValueChange, state: PinState): boolean {
  if (isSameVersion(value, pin)) return false;
  const { direction } = state.floors.compare(value, state.floors.arrivalAt(pin, ordered));
  if (isOrdered(direction)) return direction === "down";
  if (previous && isSameVersion(previous.pin, value)) return true;
  const [own, target] = [value, pin].map((it) => state.pastValues.get(pinValue(it))?.rank);
  return own !== undefined && target !== undefined && target < own;
}

/** Adds `follows` to a change by which automation goes where a rollback has just taken the earlier stage. */
export function withFollowed(change: ValueChange, state: PinState, stateOf: StateOf): ValueChange {
  const { event, from, to, settings, automation, policy, provenance } = change;
  const stage = automation && earlierStageOf(settings, to);
  if (!stage || !from || !state.goesBack(change)) return change;
  const since = event.step.time - settings.hold;
  const putBack = new Set<object>();
  for (let entry = event.entry.previous; entry && entry.clock > since; entry = entry.previous) {
    for (const other of entry.events) {
      const { pin, identity, step } = other;
      if (!setsValue(other) || identity === event.identity || !isInStage(stage, pin.file)) continue;
      if (!isCounterpart(pin, to) || putBack.has(identity)) continue;
      if (isSameVersion(pin, from)) putBack.add(identity);
      if (!isSameVersion(pin, to) || step.time <= since) continue;
      const follows = followed(change, from, valueChangeOf(policy, other, provenance), stateOf(other));
      if (follows) return { ...change, follows };
    }
  }
  return change;
}

/** `earlier` is the change in the earlier stage, and `state` is that pin's after it. */
function followed(change: ValueChange, from: PlacedPin, earlier: ValueChange, state: PinState): Rollback | undefined {
  const rollback = state.rollbacks?.get(earlier.event);
  // Only a rollback that sets a hold is deliberate.
  const leader = rollback && (rollback.leader ?? (rollback.setsHold ? { event: earlier.event, rollback } : undefined));
  if (!leader || !wasLeftBehind(from, earlier, state)) return undefined;
  const { event, rollback: first } = leader;
  const pusher = first.kind === "image-policy" ? event.selector?.editor.writer.pusher : declarerOf(event);
  // Where the gate saw neither push, there is no pusher to ask for.
  const isHistory = !event.step.seen && !change.event.step.seen;
  if (!isHistory && !mayRollBack(change.settings.rollbackBy, pusher)) return undefined;
  const reason = `follows the rollback of ${event.pin.file}${first.reason ? `: ${first.reason}` : ""}`;
  return { kind: "followed", by: first.by, reason, setsHold: true, leader };
}

/** A value above all that the earlier stage had, such as a hotfix, is not what its rollback was about. */
function wasLeftBehind(value: PlacedPin, earlier: ValueChange, state: PinState): boolean {
  const [stay] = staysAt(value, earlier, state);
  if (stay) return goesBelow(stay.set.pin, earlier.event, earlier, state);
  const { from, event } = earlier;
  const isBelowLeft = from && state.floors.compare(from, state.floors.arrivalAt(value, earlier)).direction === "down";
  return !!isBelowLeft && goesBelow(value, event, earlier, state);
}

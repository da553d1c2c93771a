import { historyOf, type PinEvent } from "../../core/ledger/ledger.ts";
import { changesValue } from "../../core/pin-state/value-change.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { pinValue } from "../../core/pins/value.ts";
import type { Policy, Writer } from "../../core/policy/types.ts";
import { compete, isAutomation } from "../../core/policy/writers.ts";

/** Something that happened `count` times to one pin. */
export interface Contention {
  pin: PlacedPin;
  writers: Writer[];
  count: number;
  last: number;
}

const FLIP_FLOP_MS = 60 * 60 * 1000;

/** Pins that automated writers take turns changing. A permanent handover, as when a bot is renamed, does not count. */
export function sharedPins(pins: PinEvent[], policy: Policy): Contention[] {
  return tally(pins, (history) => {
    const changes = history.filter((event) => changesValue(event) && isAutomation(policy, event.step.writer));
    const handovers = changes.filter(({ step }, index) => {
      const earlier = changes[index + 1];
      return !earlier || compete(step.writer, earlier.step.writer);
    });
    return handovers.length > distinctWriters(handovers).length ? handovers : [];
  });
}

/** Pins where one automated author soon undid its own change, as two clusters under one name do. */
export function selfUndoingPins(pins: PinEvent[], policy: Policy): Contention[] {
  return tally(pins, (history) => {
    const changes = history.filter(changesValue);
    return changes.filter(({ step, pin }, index) => {
      const undone = changes[index + 1];
      if (!undone?.previous || pinValue(undone.previous.pin) !== pinValue(pin)) return false;
      if (compete(step.writer, undone.step.writer) || !isAutomation(policy, step.writer)) return false;
      return Math.abs(step.time - undone.step.time) < FLIP_FLOP_MS;
    });
  }).filter(({ count }) => count > 1);
}

/** Counts the events that `select` picks from each pin's history. The pin with the latest one comes first. */
function tally(pins: PinEvent[], select: (history: PinEvent[]) => PinEvent[]): Contention[] {
  return pins
    .flatMap((last) => {
      const events = select(historyOf(last));
      const [latest] = events;
      if (!latest) return [];
      return [{ pin: last.pin, writers: distinctWriters(events), count: events.length, last: latest.step.time }];
    })
    .sort((a, b) => b.last - a.last);
}

function distinctWriters(events: PinEvent[]): Writer[] {
  const writers: Writer[] = [];
  for (const { step } of events) if (writers.every((other) => compete(other, step.writer))) writers.push(step.writer);
  return writers;
}

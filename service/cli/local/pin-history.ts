import type { PinEvent } from "../../core/ledger/ledger.ts";

/** A pin's events up to this one, the latest first. */
export function historyOf(last: PinEvent): PinEvent[] {
  const events: PinEvent[] = [];
  for (let event: PinEvent | undefined = last; event; event = event.previous) events.push(event);
  return events;
}

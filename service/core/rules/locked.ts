import type { PinEvent } from "../ledger/ledger.ts";
import { setsValue } from "../pin-state/value-change.ts";
import type { PlacedPin } from "../pins/types.ts";

// What `lock` and `freeze` share.

type Covers = (pin: PlacedPin) => boolean;

export const ONLY_ROLLBACKS = "Only a declared rollback that goes down or back passes.";

/** What an event does to the pins that `covers` has picked since a time. A pin that moves away is still one of them. */
export function breachOf(event: PinEvent, covers: Covers, since: number): "changed" | "added" | "removed" | undefined {
  const { pin, previous, deleted } = event;
  const wasCovered = previous !== undefined && !previous.deleted && hasBeenCovered(previous, covers, since);
  if (!wasCovered) return !deleted && covers(pin) ? "added" : undefined;
  // A change that also takes the pin's marker off has been judged as that change.
  if (deleted) return previous.entry === event.entry && pin.ends && setsValue(previous) ? undefined : "removed";
  return setsValue(event) || previous.pin.image !== pin.image ? "changed" : undefined;
}

/** Whether a pin is covered now, or was at any time since. */
export function hasBeenCovered(last: PinEvent, covers: Covers, since: number): boolean {
  for (let event: PinEvent | undefined = last; event; event = event.previous) {
    if (covers(event.pin)) return true;
    if (!event.takesOver && event.step.time < since) break;
  }
  return false;
}

export function breachText(breach: string, state: string): string {
  if (breach === "added") return `No pin may be added here, since it is ${state}`;
  return breach === "removed" ? `This pin may not be removed, since it is ${state}` : `This pin is ${state}`;
}

import type { PinEvent } from "../ledger/ledger.ts";
import { ownPrevious } from "../ledger/pin-history.ts";
import { setsValue } from "../pin-state/value-change.ts";
import type { PlacedPin } from "../pins/types.ts";
import { pinValue } from "../pins/value.ts";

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
  // A pin that moves to a place which had another follows on that one's value, which was not deployed.
  const own = ownPrevious(event) ?? previous;
  return pinValue(own.pin) !== pinValue(pin) || own.pin.image !== pin.image ? "changed" : undefined;
}

/** Whether a pin is covered now, or was at any time since. */
export function hasBeenCovered(last: PinEvent, covers: Covers, since: number): boolean {
  for (let event: PinEvent | undefined = last; event; event = event.previous) {
    if (covers(event.pin) || overridesCovered(event.pin, covers)) return true;
    if (!event.takesOver && event.step.time < since) break;
  }
  return false;
}

/** An entry that a kustomization gains changes what its own folder's manifests deploy. A base elsewhere is others' too. */
function overridesCovered(pin: PlacedPin, covers: Covers): boolean {
  const { file, inheritedFrom } = pin;
  const folder = file.slice(0, file.lastIndexOf("/") + 1);
  return inheritedFrom?.startsWith(folder) === true && covers({ ...pin, file: inheritedFrom });
}

/** An overlay that drops its entry has no pin left to cover. */
export function escapeText({ pin }: PinEvent, covers: Covers): string {
  const { inheritedFrom: file } = pin;
  return file && !covers({ ...pin, file }) ? ` Without its entry it follows ${file}, which this does not cover.` : "";
}

export function breachText(breach: string, state: string): string {
  if (breach === "added") return `No pin may be added here, since it is ${state}`;
  return breach === "removed" ? `This pin may not be removed, since it is ${state}` : `This pin is ${state}`;
}

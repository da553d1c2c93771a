import { groupBy } from "../group-by.ts";
import { pinValue } from "../pins/value.ts";
import { addressOf, isPlaceholder, isSameAddress, type LedgerEntry, type PinEvent } from "./entry.ts";
import { isUnseenRewind } from "./step.ts";

/** The pin's event before this one. Unlike `previous`, it never has the value of a place that the pin takes over. */
export function ownPrevious({ previous }: PinEvent): PinEvent | undefined {
  return previous?.takesOver ? previous.previous : previous;
}

/** Whether the pin has another version after this event. Moving it, or putting it back as it was, gives it none. */
export function bringsVersion(event: PinEvent): boolean {
  if (event.deleted || event.takesOver) return false;
  const before = ownPrevious(event)?.pin;
  return before?.tag !== event.pin.tag || before.digest !== event.pin.digest;
}

const deletions = new WeakMap<LedgerEntry, Map<string, PinEvent[]>>();

/**
 * For a new pin, one of the same image and version that its commit deleted. Where pins are merged or split, as
 * Dockerfile stages are, none counts as moved, and yet the version was only carried over.
 */
function replacedBy({ entry, pin }: PinEvent): PinEvent | undefined {
  const keyOf = (it: PinEvent["pin"]): string => `${it.image || it.file}\0${pinValue(it)}`;
  const deleted =
    deletions.get(entry) ?? groupBy(entry.events, (it) => (it.deleted && !it.pin.ends ? keyOf(it.pin) : undefined));
  deletions.set(entry, deleted);
  const alike = deleted.get(keyOf(pin));
  return alike?.find((it) => it.pin.file === pin.file) ?? alike?.[0];
}

/**
 * The event in which somebody chose the version that the pin has after `last`. A rule must keep to the pin's own
 * history, since an excerpt lacks other pins'.
 */
export function versionSetter(last: PinEvent, among: "all pins" | "its own events" = "all pins"): PinEvent {
  const value = pinValue(last.pin);
  const source = (it: PinEvent): PinEvent | undefined =>
    ownPrevious(it) ?? (isPlaceholder(it) || among !== "all pins" ? undefined : replacedBy(it));
  let [setter, later] = [last, last];
  for (let event: PinEvent | undefined = last; event; [later, event] = [event, source(event)]) {
    if (!bringsVersion(event) || pinValue(event.pin) !== value) continue;
    if (!ownPrevious(event) && source(event)) continue;
    // Whoever writes an inherited tag into an overlay sets it there.
    setter = isPlaceholder(event) && event.pin.inheritedFrom ? later : event;
    // Nobody chose what a restore from a backup brought, or what came back after it.
    if (!event.restored && !isUnseenRewind(event.step)) break;
  }
  return setter;
}

/** When it happened. A placeholder's value was set no later than the commit that showed it. */
export function eventTime(event: PinEvent): number {
  return (isPlaceholder(event) ? event.entry : event).step.time;
}

/** The last event that the pin had at each place where it no longer is, the latest first. */
export function formerPlaces(last: PinEvent): PinEvent[] {
  const places = new Map<string, PinEvent>();
  for (let later = last, event = ownPrevious(last); event; [later, event] = [event, ownPrevious(event)]) {
    if (isSameAddress(event.pin, later.pin) || isSameAddress(event.pin, last.pin)) continue;
    if (!places.has(addressOf(event.pin))) places.set(addressOf(event.pin), event);
  }
  return [...places.values()];
}

export const PLACEMENTS = ["deleted", "put-back", "moved"] as const;

/** What an event did to the pin itself, whatever it did to its version. A move within a file does not count. */
export function placementOf(event: PinEvent): (typeof PLACEMENTS)[number] | undefined {
  const before = ownPrevious(event);
  if (event.deleted) return "deleted";
  if (before?.deleted) return "put-back";
  return before && before.pin.file !== event.pin.file ? "moved" : undefined;
}

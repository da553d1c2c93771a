import { pinValue } from "../pins/value.ts";
import { addressOf, isPlaceholder, isSameAddress, type PinEvent } from "./entry.ts";
import { isUnseenRewind } from "./step.ts";

/** The pin's event before this one. Unlike `previous`, it never has the value of a place that the pin takes over. */
export function ownPrevious({ previous }: PinEvent): PinEvent | undefined {
  return previous?.takesOver ? previous.previous : previous;
}

/** Whether the pin has another version after this event. Moving it, or putting it back as it was, gives it none. */
export function givesVersion(event: PinEvent): boolean {
  if (event.deleted || event.takesOver) return false;
  const before = ownPrevious(event)?.pin;
  return before?.tag !== event.pin.tag || before.digest !== event.pin.digest;
}

/** The event in which somebody chose the version that the pin has after `last`. */
export function versionSetter(last: PinEvent): PinEvent {
  const value = pinValue(last.pin);
  let [setter, later] = [last, last];
  for (let event: PinEvent | undefined = last; event; [later, event] = [event, ownPrevious(event)]) {
    if (!givesVersion(event) || pinValue(event.pin) !== value) continue;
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

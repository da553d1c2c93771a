import type { Ledger, PinEvent } from "../ledger/ledger.ts";
import type { PlacedPin } from "../pins/types.ts";
import { isJudged, settingsFor } from "../policy/settings.ts";
import type { PinSettings, Policy } from "../policy/types.ts";
import { type Hold, holdEnd, isInForce } from "./holds.ts";
import { orderFor, type PinOrder } from "./pin-order.ts";
import { type PinState, stateAfter } from "./pin-state.ts";

/** A pin's current value, floors and holds. */
export interface PinStatus {
  /** Its last event. `previous` leads back through its history. */
  event: PinEvent;
  settings: PinSettings;
  order: PinOrder;
  /** The event that set the floor for the current tag. Absent if no tag so far had an order. */
  floor: PinEvent | undefined;
  /** The floors of all its families. */
  floors: PinEvent[];
  isBelowFloor: boolean;
  /** `until` is Infinity for a hold with no time limit. */
  holds: (Hold & { until: number })[];
}

/** A state that includes `event`. The pin's latest is preferred, since an earlier one is worked out from the start. */
export function stateWith(ledger: Ledger, policy: Policy, event: PinEvent): PinState {
  const latest = ledger.latest(event.pin);
  return stateAfter(policy, latest?.identity === event.identity ? latest : event);
}

export function pinStatusOf(ledger: Ledger, policy: Policy, event: PinEvent, now: number): PinStatus {
  const { pin } = event;
  const settings = settingsFor(policy, pin.file, pin.image);
  const selector = ledger.selectorFor(pin.marker);
  const order = orderFor(settings.order, pin, selector);
  const state = stateAfter(policy, event);
  const floors = state.floors.all(order).sort((a, b) => a.step.time - b.step.time);
  const above = state.floors.above(pin.tag, order).at(-1);
  const own = floors.find((floor) => floor.pin.tag === pin.tag || order.compare(floor.pin.tag, pin.tag) === "same");
  const holds = (state.holds?.list() ?? [])
    .filter((hold) => isInForce(hold, settings, selector, now))
    .map((hold) => ({ ...hold, until: holdEnd(hold, settings) }));
  return {
    event,
    settings,
    order,
    floor: above ?? own ?? floors.at(-1),
    floors,
    isBelowFloor: above !== undefined,
    holds,
  };
}

/** The pins at the ledger's tip that name a version and are judged, by file and line. */
export function pinStatuses(
  ledger: Ledger,
  policy: Policy,
  now: number,
  matches: (pin: PlacedPin) => boolean = () => true,
): PinStatus[] {
  return ledger
    .latestEvents()
    .filter(({ deleted, pin }) => !deleted && (pin.tag || pin.digest) && matches(pin) && isJudged(policy, pin))
    .sort(({ pin: a }, { pin: b }) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1))
    .map((event) => pinStatusOf(ledger, policy, event, now));
}

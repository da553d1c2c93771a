import { type BranchActions, endOf, NO_ACTIONS } from "../actions/types.ts";
import type { Value } from "../evidence/order.ts";
import { NO_PROVENANCE, type Provenance } from "../evidence/types.ts";
import type { Ledger, PinEvent } from "../ledger/ledger.ts";
import type { PlacedPin } from "../pins/types.ts";
import { isJudged, settingsFor } from "../policy/settings.ts";
import type { PinSettings, Policy } from "../policy/types.ts";
import type { Direction } from "../tags/types.ts";
import { type Hold, holdEnd, holdKey, isInForce } from "./holds.ts";
import { orderFor, type PinOrder } from "./pin-order.ts";
import { type PinState, stateAfter } from "./pin-state.ts";

/** A pin's current value, floors and holds. */
export interface PinStatus {
  /** Its last event. `previous` leads back through its history. */
  event: PinEvent;
  settings: PinSettings;
  order: PinOrder;
  /** Compares two values of this pin, by their tags or else by evidence. */
  compare(from: Value, to: Value): Direction;
  /** The event that set the floor for the current tag. Absent if no tag so far had an order. */
  floor: PinEvent | undefined;
  /** The floors of all its families. */
  floors: PinEvent[];
  isBelowFloor: boolean;
  /** `until` is Infinity for a hold with no time limit. */
  holds: (Hold & { until: number })[];
}

/** A state that includes `event`. The pin's latest is preferred, since an earlier one is worked out from the start. */
export function stateWith(ledger: Ledger, policy: Policy, event: PinEvent, provenance?: Provenance): PinState {
  const latest = ledger.latest(event.pin);
  return stateAfter(policy, latest?.identity === event.identity ? latest : event, provenance);
}

export function pinStatusOf(
  ledger: Ledger,
  policy: Policy,
  event: PinEvent,
  now: number,
  provenance: Provenance = NO_PROVENANCE,
  { holdMoves }: BranchActions = NO_ACTIONS,
): PinStatus {
  const { pin } = event;
  const settings = settingsFor(policy, pin.file, pin.image);
  const selector = ledger.selectorFor(pin.marker);
  const order = orderFor(settings.order, pin, selector);
  const state = stateAfter(policy, event, provenance);
  const ordered = { settings, order, provenance };
  const placed = ({ tag, digest }: Value): PlacedPin => ({ ...pin, tag, digest });
  const compare = (from: Value, to: Value): Direction =>
    state.floors.compare(placed(from), state.floors.arrivalAt(placed(to), ordered)).direction;
  const floors = state.floors.all(ordered).sort((a, b) => a.step.time - b.step.time);
  const above = state.floors.above(state.floors.arrivalAt(pin, ordered)).at(-1);
  const own = floors.find((floor) => floor.pin.tag === pin.tag || order.compare(floor.pin.tag, pin.tag) === "same");
  const holds = (state.holds?.list() ?? [])
    .map((hold) => {
      const move = holdMoves.get(holdKey(hold));
      return move ? { ...hold, movedEnd: endOf(move) } : hold;
    })
    .filter((hold) => isInForce(hold, settings, selector, now))
    .map((hold) => ({ ...hold, until: holdEnd(hold, settings) }));
  return {
    event,
    settings,
    order,
    compare,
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
  matches?: (pin: PlacedPin) => boolean,
  provenance?: Provenance,
): PinStatus[] {
  return judgedEvents(ledger, policy, matches).map((event) => pinStatusOf(ledger, policy, event, now, provenance));
}

/** The same pins, without the cost of working out their floors. */
export function judgedPins(ledger: Ledger, policy: Policy): PlacedPin[] {
  return judgedEvents(ledger, policy).map((event) => ({ ...event.pin, line: ledger.lineOf(event) }));
}

function judgedEvents(ledger: Ledger, policy: Policy, matches: (pin: PlacedPin) => boolean = () => true): PinEvent[] {
  return ledger
    .latestEvents()
    .filter(({ deleted, pin }) => !deleted && (pin.tag || pin.digest) && matches(pin) && isJudged(policy, pin))
    .sort(({ pin: a }, { pin: b }) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
}

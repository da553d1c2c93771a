import type { PinEvent } from "../ledger/ledger.ts";
import type { Policy } from "../policy/types.ts";
import { Floors } from "./floors.ts";
import { type Hold, holdsSetBy, isPutBack } from "./holds.ts";
import { rollbackKindOf } from "./rollback.ts";
import { pinValue, setsValue, type ValueChange, valueChangeOf } from "./value-change.ts";

/** A value (tag and digest) that the pin has had. */
export interface PastValue {
  /** The order of first appearance: 0 for the pin's first value. */
  rank: number;
  /** The event that last replaced it. */
  left?: PinEvent;
  /** How often automation has gone back to it. */
  returns: number;
}

/** A pin's floors, holds and past values, worked out from its history under one policy. */
export class PinState {
  readonly floors = new Floors();
  readonly pastValues = new Map<string, PastValue>();
  /** Every hold that was set and not lifted. `isInForce` says which still count. */
  holds: Hold[] = [];

  /** Returns the past value that a change goes back to, if it first appeared before the value being replaced. */
  olderValue({ from, to }: ValueChange): PastValue | undefined {
    const [current, target] = [from && this.pastValues.get(pinValue(from)), this.pastValues.get(pinValue(to))];
    return current && target && target.rank < current.rank ? target : undefined;
  }

  /** Applies a change that has landed. */
  apply(change: ValueChange): void {
    const { event, from, to, order, settings, automation } = change;
    const floors = from?.tag === to.tag ? [] : this.floors.above(to.tag, order);
    const rollbackKind = rollbackKindOf(change, floors);

    if (!automation || event.declared !== undefined) this.holds = this.holds.filter((hold) => !isPutBack(hold, change));
    const set = holdsSetBy(change, rollbackKind, this.floors);
    if (set.length > 0) {
      const renewed = new Set(set.map(({ value }) => value));
      this.holds = [...this.holds.filter(({ value }) => !renewed.has(value)), ...set];
    }

    if (rollbackKind && settings.floor === "since-rollback") this.floors.forget(this.floors.tagsAbove(to.tag, order));
    if (from?.tag !== to.tag) this.floors.add(event, order);

    const older = this.olderValue(change);
    if (older && automation) older.returns++;
    const left = from && this.pastValues.get(pinValue(from));
    if (left) left.left = event;
    if (!this.pastValues.has(pinValue(to)))
      this.pastValues.set(pinValue(to), { rank: this.pastValues.size, returns: 0 });
  }
}

/** Caches each pin's latest state, so that a push applies one event and not the pin's whole history. */
const memos = new WeakMap<Policy, WeakMap<object, { event: PinEvent; state: PinState }>>();

/** The state once `event` has landed. It is valid only until the next call for the same pin. */
export function stateAfter(policy: Policy, event: PinEvent): PinState {
  const byPin = memos.get(policy) ?? new WeakMap<object, { event: PinEvent; state: PinState }>();
  memos.set(policy, byPin);
  const memo = byPin.get(event.identity);
  const fresh: PinEvent[] = [];
  let reached: PinEvent | undefined = event;
  for (; reached && reached !== memo?.event; reached = reached.previous) fresh.push(reached);
  const state = reached && memo ? memo.state : new PinState();
  for (const next of fresh.reverse()) if (setsValue(next)) state.apply(valueChangeOf(policy, next));
  byPin.set(event.identity, { event, state });
  return state;
}

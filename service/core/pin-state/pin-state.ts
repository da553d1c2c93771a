import { isPlaceholder, type PinEvent } from "../ledger/ledger.ts";
import { isLatest, isUnset, pinValue } from "../pins/value.ts";
import type { Policy } from "../policy/types.ts";
import { type Declaration, declarationOf, isTrusted } from "./declaration.ts";
import { Floors } from "./floors.ts";
import { type Hold, holdEnder, holdsSetBy, isInForce, isPutBack } from "./holds.ts";
import { declaredRollback, type Rollback, undeclaredRollback } from "./rollback.ts";
import { setsValue, type ValueChange, valueChangeOf } from "./value-change.ts";

const FLOOR_LAPSES_AFTER = 7 * 24 * 60 * 60_000;

/** A value (tag and digest) that the pin has had. */
export interface PastValue {
  /** The order of first appearance: 0 for the pin's first value. */
  rank: number;
  /** The event that last replaced it. */
  left?: PinEvent;
  /** How often automation has gone back to it. */
  returns: number;
}

/** The holds that a person ended by putting their value back. */
export interface EndedHolds {
  by: string;
  holds: Hold[];
}

/** A pin's floors, holds and past values, worked out from its history under one policy. */
export class PinState {
  readonly floors = new Floors();
  readonly pastValues = new Map<string, PastValue>();
  /** Every hold that was set and not lifted. `isInForce` says which still count. */
  holds: Hold[] = [];
  // Few pins have any of these, so the maps are made when they are needed.
  /** The events that were declared or went below a floor on purpose. */
  rollbacks: Map<PinEvent, Rollback> | undefined;
  endedHolds: Map<PinEvent, EndedHolds> | undefined;
  /** When the pin went below each floor, by the event that set the floor. */
  private belowSince: Map<PinEvent, number> | undefined;

  /** The floors that a change goes or stays below, the latest last. */
  floorsAbove({ from, to, order }: ValueChange): PinEvent[] {
    return from?.tag === to.tag ? [] : this.floors.above(to.tag, order);
  }

  /** For an upgrade that stays below `floors`, the time from which they no longer stop it. Otherwise Infinity. */
  floorsLapseAt({ from, to, order, settings }: ValueChange, floors: PinEvent[]): number {
    const mayLapse = settings.floor !== "all-time" && from && order.compare(from.tag, to.tag) === "up";
    if (!mayLapse) return Number.POSITIVE_INFINITY;
    const since = floors.reduce((latest, floor) => Math.max(latest, this.belowSince?.get(floor) ?? Infinity), 0);
    return since + FLOOR_LAPSES_AFTER;
  }

  /** Returns the past value that a change goes back to, if it first appeared before the value being replaced. */
  olderValue({ from, to }: ValueChange): PastValue | undefined {
    const [current, target] = [from && this.pastValues.get(pinValue(from)), this.pastValues.get(pinValue(to))];
    return current && target && target.rank < current.rank ? target : undefined;
  }

  /** Like `olderValue`, but not for a change that only pins the image again. */
  returnedTo(change: ValueChange): PastValue | undefined {
    const { from, to } = change;
    const older = this.olderValue(change);
    const wasUnpinned = older && from && (isLatest(from.tag) || isUnset(from.tag));
    return wasUnpinned && (from.tag !== to.tag || !from.digest) ? undefined : older;
  }

  /** Whether a change goes down or, where there is no order, below a floor or back to an older value. */
  goesBack(change: ValueChange): boolean {
    const { from, to, order } = change;
    const direction = from ? order.compare(from.tag, to.tag) : "up";
    if (direction === "up" || direction === "down") return direction === "down";
    return this.floorsAbove(change).length > 0 || this.olderValue(change) !== undefined;
  }

  declarationOf(change: ValueChange): Declaration | undefined {
    return declarationOf(change, () => this.goesBack(change));
  }

  /** The reason that a landed event was declared with, in its subject or otherwise. */
  declaredReason(event: PinEvent): string | undefined {
    const rollback = this.rollbacks?.get(event);
    return rollback?.kind === "declared" ? rollback.reason : event.declared;
  }

  /** The holds that are in force when a change is made, and whose value it puts back. */
  holdsAgainst(change: ValueChange): Hold[] {
    const { event, settings } = change;
    return this.holds.filter((it) => isPutBack(it, change) && isInForce(it, settings, event.selector, event.step.time));
  }

  /** Whether a change puts a held value back in place of the very value that the rollback set. */
  undoesRollback(change: ValueChange): boolean {
    const { from } = change;
    return this.holdsAgainst(change).some(({ event }) => from && pinValue(event.pin) === pinValue(from));
  }

  /** Applies a change that has landed. */
  apply(change: ValueChange): void {
    const floors = this.floorsAbove(change);
    const rollback = this.rollbackOf(change, floors);
    if (rollback) this.rollbacks = (this.rollbacks ?? new Map()).set(change.event, rollback);
    if (this.holds.length > 0) this.endHolds(change);
    if (rollback) this.setHolds(holdsSetBy(change, rollback, this.floors));
    this.moveFloors(change, floors, rollback !== undefined);
    this.recordValue(change);
  }

  private rollbackOf(change: ValueChange, floors: PinEvent[]): Rollback | undefined {
    const declaration = this.declarationOf(change);
    if (declaration && isTrusted(change)) return declaredRollback(change, declaration);
    const hasLapsed = floors.length > 0 && change.event.step.time >= this.floorsLapseAt(change, floors);
    return undeclaredRollback(change, floors, hasLapsed);
  }

  private endHolds(change: ValueChange): void {
    const by = holdEnder(change);
    if (by === undefined) return;
    const holds = this.holdsAgainst(change);
    if (holds.length > 0) this.endedHolds = (this.endedHolds ?? new Map()).set(change.event, { by, holds });
    this.holds = this.holds.filter((hold) => !isPutBack(hold, change));
  }

  private setHolds(holds: Hold[]): void {
    const renewed = new Set(holds.map(({ value }) => value));
    this.holds = [...this.holds.filter(({ value }) => !renewed.has(value)), ...holds];
  }

  /** `above` are the floors that the change is below. Only a rollback lowers them. */
  private moveFloors({ event, from, to, order, settings }: ValueChange, above: PinEvent[], isRollback: boolean): void {
    if (above.length > 0 && isRollback && settings.floor === "since-rollback") {
      this.floors.forget(this.floors.tagsAbove(to.tag, order));
    } else if (above.length > 0 && !isPlaceholder(event)) {
      this.belowSince ??= new Map();
      // Commit dates can run backwards, but the pin cannot have been below a floor before that was set.
      const time = Math.max(event.step.found ?? event.step.time, ...above.map(({ step }) => step.time));
      for (const floor of above) if (!this.belowSince.has(floor)) this.belowSince.set(floor, time);
    }
    if (from?.tag !== to.tag) this.floors.add(event, order);
  }

  private recordValue(change: ValueChange): void {
    const { event, from, to, automation } = change;
    const older = automation && this.returnedTo(change);
    if (older) older.returns++;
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

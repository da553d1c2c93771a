import { isPlaceholder, type PinEvent } from "../ledger/ledger.ts";
import { isUnseenRewind } from "../ledger/step.ts";
import { isLatest, isUnset, pinValue } from "../pins/value.ts";
import { isOrdered } from "../tags/order.ts";
import type { TagOrder } from "../tags/types.ts";
import { type Declaration, declarationOf, isTrusted } from "./declaration.ts";
import { asJudgedFor, type Hold, Holds, holdEnder, holdsSetBy, isInForce } from "./holds.ts";
import { type Ordered, PinFloors } from "./pin-floors.ts";
import { declaredRollback, type Rollback, undeclaredRollback } from "./rollback.ts";
import { directionOf, type ValueChange } from "./value-change.ts";
import type { ValueFloor } from "./value-floors.ts";

const FLOOR_LAPSES_AFTER = 7 * 24 * 60 * 60_000;
/** Of how many events a place passes on the values. With no limit, each move would copy a whole history. */
const EVENTS_PASSED_ON = 20;

/** A value (tag and digest) that the pin has had. */
export interface PastValue {
  /** Lower for a value that appeared earlier. */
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

/** What a place keeps of its last pin, for the next one that comes to it. */
export interface Legacy {
  /** The events that set its floors and its recent tags. */
  tags: { event: PinEvent; belowSince: number | undefined }[];
  values: ValueFloor[];
  holds: Hold[];
  pastValues: [string, PastValue][];
}

/** A pin's floors, holds and past values, worked out from its history under one policy. */
export class PinState {
  readonly floors = new PinFloors();
  readonly pastValues = new Map<string, PastValue>();
  // Few pins have any of these, so they are made when they are needed.
  holds: Holds | undefined;
  /** The events that were declared or went below a floor on purpose. */
  rollbacks: Map<PinEvent, Rollback> | undefined;
  endedHolds: Map<PinEvent, EndedHolds> | undefined;
  /** When the pin went below each floor, by the event that set the floor. */
  private belowSince: Map<PinEvent, number> | undefined;

  /** The floors that a change goes or stays below, the latest last. */
  floorsAbove(change: ValueChange): PinEvent[] {
    return this.floors.above(change);
  }

  /** For an upgrade that stays below `floors`, the time from which they no longer stop it. Otherwise Infinity. */
  floorsLapseAt(change: ValueChange, floors: PinEvent[]): number {
    const mayLapse = change.settings.floor !== "all-time" && change.from && directionOf(change) === "up";
    if (!mayLapse) return Number.POSITIVE_INFINITY;
    const since = floors.reduce((latest, floor) => Math.max(latest, this.belowSince?.get(floor) ?? Infinity), 0);
    return since + FLOOR_LAPSES_AFTER;
  }

  /** Returns the past value that a change goes back to, if it first appeared before the value being replaced. */
  olderValue({ from, to }: ValueChange): PastValue | undefined {
    const target = this.pastValues.get(pinValue(to));
    const current = target && from && this.pastValues.get(pinValue(from));
    return current && target.rank < current.rank ? target : undefined;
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
    const direction = directionOf(change);
    // A pin that moves in may go up from the place's last value, and still down from its own.
    if (direction === "up" && change.event.previous?.takesOver) return this.floorsAbove(change).length > 0;
    if (isOrdered(direction)) return direction === "down";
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
    const putBack = this.holds?.putBackBy(change).map((hold) => asJudgedFor(event, hold)) ?? [];
    return putBack.filter((it) => isInForce(it, settings, event.selector, event.step.time));
  }

  /** Whether a change puts a held value back in place of the very value that the rollback set. */
  undoesRollback(change: ValueChange): boolean {
    const { from } = change;
    return this.holdsAgainst(change).some(({ event }) => from && pinValue(event.pin) === pinValue(from));
  }

  /** Applies a change that has landed. */
  apply(change: ValueChange): void {
    const { event, from } = change;
    this.floors.learn(change);
    if (from && event.restored) this.applyRestored(change);
    else if (from && isUnseenRewind(event.step) && !this.declarationOf(change)) this.applyRewind(change);
    else this.applyWritten(change);
  }

  /** `last` is the last event that was applied. */
  legacy(last: PinEvent, order: TagOrder): Legacy {
    const recent: PinEvent[] = [];
    for (let event: PinEvent | undefined = last; event; event = event.takesOver ?? event.previous) {
      if (recent.unshift(event) === EVENTS_PASSED_ON) break;
    }
    const tags = new Set([
      ...recent.flatMap(({ pin }) => this.floors.tags.setter(pin.tag) ?? []),
      ...this.floors.tags.all(order),
    ]);
    return {
      tags: [...tags].map((event) => ({ event, belowSince: this.belowSince?.get(event) })),
      values: this.floors.byEvidence(),
      holds: this.holds?.list() ?? [],
      pastValues: recent.flatMap(({ pin }): Legacy["pastValues"] => {
        const past = this.pastValues.get(pinValue(pin));
        return past ? [[pinValue(pin), { ...past }]] : [];
      }),
    };
  }

  /** Adds what a place kept to the pin that comes to it. */
  inherit({ tags, values, holds, pastValues }: Legacy, ordered: Ordered): void {
    this.floors.inherit(values, ordered);
    for (const { event, belowSince } of tags) {
      if (this.floors.tags.setter(event.pin.tag)) continue;
      this.floors.tags.add(event, ordered.order);
      if (belowSince !== undefined) this.belowSince = (this.belowSince ?? new Map()).set(event, belowSince);
    }
    this.setHolds(holds.filter(({ value, event }) => event.step.time > (this.holds?.on(value)?.event.step.time ?? -1)));
    for (const [value, past] of pastValues) {
      if (past.rank < (this.pastValues.get(value)?.rank ?? Infinity)) this.pastValues.set(value, { ...past });
    }
  }

  private applyWritten(change: ValueChange): void {
    const { event, from, settings, automation } = change;
    const above = this.floorsAbove(change);
    const rollback = this.rollbackOf(change, above);
    if (rollback) this.rollbacks = (this.rollbacks ?? new Map()).set(event, rollback);
    if (this.holds) this.endHolds(change, this.holds);
    if (rollback) this.setHolds(holdsSetBy(change, rollback, this.floors));
    if (above.length > 0 && rollback && settings.floor === "since-rollback") this.floors.forgetAbove(change);
    else this.noteBelow(event, above);
    this.floors.add(change);
    const older = automation && this.returnedTo(change);
    if (older) older.returns++;
    const left = from && this.pastValues.get(pinValue(from));
    if (left) left.left = event;
    this.noteValue(event);
  }

  /** Nobody chose this value, so floors and holds stay. Only one that is new comes from a commit made since. */
  private applyRewind(change: ValueChange): void {
    const { event, to } = change;
    this.noteBelow(event, this.floorsAbove(change));
    if (!this.pastValues.has(pinValue(to))) this.floors.add(change);
    this.noteValue(event);
  }

  /** The change had its effect on floors and holds when it first landed. */
  private applyRestored({ event, to }: ValueChange): void {
    const regained = this.floors.tags.setter(to.tag);
    if (regained) this.belowSince?.delete(regained);
    this.noteValue(event);
  }

  private rollbackOf(change: ValueChange, floors: PinEvent[]): Rollback | undefined {
    const declaration = this.declarationOf(change);
    if (declaration && isTrusted(change)) return declaredRollback(change, declaration);
    if (isUnseenRewind(change.event.step)) return undefined;
    const hasLapsed = floors.length > 0 && change.event.step.time >= this.floorsLapseAt(change, floors);
    return undeclaredRollback(change, floors, hasLapsed);
  }

  private endHolds(change: ValueChange, all: Holds): void {
    const putBack = all.putBackBy(change);
    const by = putBack.length > 0 ? holdEnder(change) : undefined;
    if (by === undefined) return;
    const holds = this.holdsAgainst(change);
    if (holds.length > 0) this.endedHolds = (this.endedHolds ?? new Map()).set(change.event, { by, holds });
    for (const { value } of putBack) all.lift(value);
  }

  private setHolds(holds: Hold[]): void {
    if (holds.length === 0) return;
    this.holds ??= new Holds();
    for (const hold of holds) this.holds.set(hold);
  }

  private noteBelow(event: PinEvent, floors: PinEvent[]): void {
    if (floors.length === 0 || isPlaceholder(event)) return;
    this.belowSince ??= new Map();
    // Commit dates can run backwards, but the pin cannot have been below a floor before that was set.
    const time = floors.reduce((latest, { step }) => Math.max(latest, step.time), event.step.found ?? event.step.time);
    for (const floor of floors) if (!this.belowSince.has(floor)) this.belowSince.set(floor, time);
  }

  private noteValue(event: PinEvent): void {
    const value = pinValue(event.pin);
    // A placeholder comes just before the change that recorded it.
    const rank = event.entry.position * 2 - Number(isPlaceholder(event));
    if (!this.pastValues.has(value)) this.pastValues.set(value, { rank, left: undefined, returns: 0 });
  }
}

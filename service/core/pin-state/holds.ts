import type { Selector } from "../ledger/image-policies.ts";
import type { PinEvent } from "../ledger/ledger.ts";
import { pinValue } from "../pins/value.ts";
import type { PinSettings } from "../policy/types.ts";
import { isPushedByAuthor, mayRollBack, pusherIsAutomation, writerLabel } from "../policy/writers.ts";
import { isOrdered, selectsTag } from "../tags/order.ts";
import { plainTag } from "../tags/text.ts";
import { declarerOf } from "./declaration.ts";
import type { PinFloors } from "./pin-floors.ts";
import type { Rollback } from "./rollback.ts";
import { directionOf, type ValueChange } from "./value-change.ts";

/** A value that a rollback removed, and that automation may not put back for now. */
export interface Hold {
  /** `tag`: a tag, with any digest. `value`: one tag and digest. `excluded`: a tag, while its ImagePolicy excludes it. */
  kind: "tag" | "value" | "excluded";
  value: string;
  /** The change that set it. */
  event: PinEvent;
  rollback: Rollback;
  /** The end that an operator gave it. A pin's state never has this. */
  movedEnd?: number;
}

/** A person behind a change, with the account that `rollbackBy` is matched against. */
interface Person {
  name: string;
  pusher: string | undefined;
}

/** The holds that were set on a pin and not lifted. `isInForce` says which still count. */
export class Holds {
  /** By value, oldest first. */
  private readonly all = new Map<string, Hold>();
  /** The holds on tags by `plainTag`, since they also cover a tag's other spellings. */
  private readonly onTags = new Map<string, Hold[]>();

  list(): Hold[] {
    return [...this.all.values()];
  }

  on(value: string): Hold | undefined {
    return this.all.get(value);
  }

  /** Oldest first. */
  putBackBy({ from, to, order }: ValueChange): Hold[] {
    const alike = (from?.tag !== to.tag && this.onTags.get(plainTag(to.tag))) || [];
    const holds = alike.filter(({ value }) => value === to.tag || order.compare(value, to.tag) === "same");
    const onValue = this.on(pinValue(to));
    if (onValue?.kind === "value") holds.push(onValue);
    return holds.sort((a, b) => a.event.entry.position - b.event.entry.position);
  }

  /** Replaces any earlier hold on the same value. */
  set(hold: Hold): void {
    this.lift(hold.value);
    this.all.set(hold.value, hold);
    const tag = plainTag(hold.value);
    if (hold.kind !== "value") this.onTags.set(tag, [...(this.onTags.get(tag) ?? []), hold]);
  }

  lift(value: string): void {
    const tag = plainTag(value);
    const alike = this.all.delete(value) && this.onTags.get(tag);
    if (alike)
      this.onTags.set(
        tag,
        alike.filter((hold) => hold.value !== value),
      );
  }
}

/** `floors` are those before the change. */
export function holdsSetBy(change: ValueChange, rollback: Rollback, floors: PinFloors): Hold[] {
  const { event, from, to, order } = change;
  if (!rollback.setsHold || !from) return [];
  const kind = rollback.kind === "image-policy" ? "excluded" : "tag";
  const holds = new Map<string, Hold>();
  for (const { pin } of floors.allAbove(change)) {
    const isByDigest = pin.tag === to.tag || !pin.tag;
    const value = isByDigest ? pinValue(pin) : pin.tag;
    holds.set(value, { kind: isByDigest ? "value" : kind, value, event, rollback });
  }
  // The value that it left is held too, even if that set no floor.
  const leftNoFloor =
    !isOrdered(order.compare(from.tag, to.tag)) && !holds.has(from.tag) && directionOf(change) !== "up";
  if ((rollback.kind === "declared" || rollback.kind === "followed") && pinValue(from) && leftNoFloor) {
    holds.set(pinValue(from), { kind: "value", value: pinValue(from), event, rollback });
  }
  return [...holds.values()];
}

/** The people who stand behind a change: whoever labelled its pull request, and whoever wrote it or else merged it. */
export function peopleBehind({ event, policy, automation }: ValueChange): Person[] {
  const { labelled, step } = event;
  const { pusher } = step.writer;
  const named = (account: string | undefined): Person[] =>
    account && !pusherIsAutomation(policy, account) ? [{ name: account, pusher: account }] : [];
  const people = labelled ? named(declarerOf(event)) : [];
  if (!automation) return [...people, { name: writerLabel(step.writer), pusher }];
  // A bot that merges its own pull request is no person, whatever its account is called.
  return step.merged && !isPushedByAuthor(step.writer) ? [...people, ...named(pusher)] : people;
}

/** Who ends a hold by this change, if anyone may. Where the gate saw no push, there is no pusher to ask for. */
export function holdEnder(change: ValueChange): string | undefined {
  const mayEnd = ({ pusher }: Person): boolean =>
    !change.event.step.seen || mayRollBack(change.settings.rollbackBy, pusher);
  return peopleBehind(change).find(mayEnd)?.name;
}

/** Names a hold by what git keeps, so that the name survives a reread and a move of the pin. */
export function holdKey({ event: { step, pin }, value }: Hold): string {
  return JSON.stringify([step.commit, pin.file, pin.key, value]);
}

/** When the hold expires. Infinity if it has no time limit. */
export function holdEnd({ kind, event, movedEnd }: Hold, settings: PinSettings): number {
  return movedEnd ?? (kind === "excluded" ? Number.POSITIVE_INFINITY : event.step.time + settings.hold);
}

export function isInForce(hold: Hold, settings: PinSettings, selector: Selector | undefined, now: number): boolean {
  if (hold.movedEnd !== undefined) return now < hold.movedEnd;
  if (hold.kind === "excluded") return selector !== undefined && selectsTag(selector.policy, hold.value) === false;
  return settings.hold > 0 && now < holdEnd(hold, settings);
}

/** The hold with the end that an operator had given it when this event was judged. */
export function asJudgedFor({ holdEnds }: PinEvent, hold: Hold): Hold {
  if (!holdEnds || !Object.hasOwn(holdEnds, hold.value)) return hold;
  return { ...hold, movedEnd: holdEnds[hold.value] ?? Number.POSITIVE_INFINITY };
}

import type { Selector } from "../ledger/image-policies.ts";
import type { PinEvent } from "../ledger/ledger.ts";
import type { PinSettings } from "../policy/types.ts";
import { selectsTag } from "../tags/order.ts";
import type { Floors } from "./floors.ts";
import { isTrusted, type RollbackKind } from "./rollback.ts";
import { pinValue, type ValueChange } from "./value-change.ts";

/** A value that a rollback removed, and that automation may not put back for now. */
export interface Hold {
  /** `tag`: a tag, with any digest. `value`: one tag and digest. `excluded`: a tag, while its ImagePolicy excludes it. */
  kind: "tag" | "value" | "excluded";
  value: string;
  rollback: PinEvent;
}

/** `floors` are those before the change. */
export function holdsSetBy(change: ValueChange, rollbackKind: RollbackKind | undefined, floors: Floors): Hold[] {
  const { event, from, to, order } = change;
  const holds: Hold[] = [];
  if (rollbackKind && rollbackKind !== "withdrawn") {
    const kind = rollbackKind === "image-policy" ? "excluded" : "tag";
    for (const value of floors.tagsAbove(to.tag, order)) holds.push({ kind, value, rollback: event });
  }
  if (from && pinValue(from) && event.declared !== undefined && isTrusted(change)) {
    const direction = order.compare(from.tag, to.tag);
    if (direction === "unordered" || direction === "same") {
      holds.push({ kind: "value", value: pinValue(from), rollback: event });
    }
  }
  return holds;
}

export function isPutBack({ kind, value }: Hold, { from, to, order }: ValueChange): boolean {
  if (kind === "value") return value === pinValue(to);
  return from?.tag !== to.tag && (value === to.tag || order.compare(value, to.tag) === "same");
}

/** When the hold expires. Infinity if it has no time limit. */
export function holdEnd({ kind, rollback }: Hold, settings: PinSettings): number {
  return kind === "excluded" ? Number.POSITIVE_INFINITY : rollback.step.time + settings.hold;
}

export function isInForce(hold: Hold, settings: PinSettings, selector: Selector | undefined, now: number): boolean {
  if (hold.kind === "excluded") return selector !== undefined && selectsTag(selector.policy, hold.value) === false;
  return settings.hold > 0 && now < holdEnd(hold, settings);
}

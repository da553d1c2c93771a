import type { PinEvent } from "../ledger/ledger.ts";
import type { Step } from "../ledger/step.ts";
import { mayRollBack } from "../policy/writers.ts";
import { selectsTag } from "../tags/order.ts";
import type { ValueChange } from "./value-change.ts";

/** Why a downgrade counts as deliberate. */
export type RollbackKind = "declared" | "person" | "image-policy" | "withdrawn";

/** Whether a declaration counts: it has a reason, and `rollbackBy` matches whoever made it. */
export function isDeclared(reason: string | undefined, rollbackBy: string[], declarer: string | undefined): boolean {
  return reason !== undefined && mayRollBack(rollbackBy, declarer);
}

/** For a change that has landed, an unknown pusher is trusted, since commits from before the gate have no pusher. */
export function isTrusted({ event: { declarer }, settings }: ValueChange): boolean {
  return declarer === undefined || mayRollBack(settings.rollbackBy, declarer);
}

/** Whether the pin's ImagePolicy now excludes the tags in `left` and selects the new one. */
export function isExcludedByImagePolicy(change: ValueChange, left: PinEvent[], hasLanded: boolean): boolean {
  const { event, from, to, settings, automation } = change;
  const { selector } = event;
  if (!automation || !selector || from?.marker !== to.marker || selectsTag(selector.policy, to.tag) !== true)
    return false;
  if (left.some(({ pin }) => selectsTag(selector.policy, pin.tag) !== false)) return false;
  const isPermitted = ({ writer, seen }: Step): boolean =>
    mayRollBack(settings.rollbackBy, writer.pusher) || (hasLanded && !seen && !event.step.seen);
  // Pointing the marker at a narrower ImagePolicy needs the same permission as narrowing one.
  const isRepointed = left.some(({ pin }) => pin.marker !== to.marker);
  return isPermitted(selector.editor) && (!isRepointed || isPermitted(lastMarking(event).step));
}

function lastMarking(event: PinEvent): PinEvent {
  let marking = event;
  while (marking.previous && marking.previous.pin.marker === event.pin.marker) marking = marking.previous;
  return marking;
}

/** Automation can roll back with no declaration: by following a narrowed ImagePolicy, or by waiting out `allowAfter`. */
export function automaticRollback(
  change: ValueChange,
  floors: PinEvent[],
  hasLanded: boolean,
): RollbackKind | undefined {
  if (floors.length === 0) return undefined;
  if (isExcludedByImagePolicy(change, floors, hasLanded)) return "image-policy";
  return change.event.waited ? "withdrawn" : undefined;
}

/** The kind of rollback, if a change that landed below `floors` was deliberate. Only a rollback lowers a floor. */
export function rollbackKindOf(change: ValueChange, floors: PinEvent[]): RollbackKind | undefined {
  if (floors.length === 0) return undefined;
  if (isTrusted(change) && change.event.declared !== undefined) return "declared";
  if (isTrusted(change) && !change.automation) return "person";
  return automaticRollback(change, floors, true);
}

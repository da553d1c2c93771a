import type { PinEvent } from "../ledger/ledger.ts";
import type { Step } from "../ledger/step.ts";
import { mayRollBack } from "../policy/writers.ts";
import { admits } from "../tags/order.ts";
import type { ValueChange } from "./value-change.ts";

/** Why a downgrade counts as deliberate. */
export type RollbackKind = "declared" | "person" | "image-policy" | "withdrawn";

/** Of a change that has landed, an unknown pusher is taken on trust: all history before the gate has one. */
export function isTrusted({ event: { declarer }, settings }: ValueChange): boolean {
  return declarer === undefined || mayRollBack(settings.rollbackBy, declarer);
}

/** Whether the pin's ImagePolicy now shuts out the tags of `left`, and lets in the new one. */
export function isExcludedByImagePolicy(move: ValueChange, left: PinEvent[], hasLanded: boolean): boolean {
  const { event, from, to, settings, automation } = move;
  const { selector } = event;
  if (!automation || !selector || from?.marker !== to.marker || admits(selector.policy, to.tag) !== true) return false;
  if (left.some(({ pin }) => admits(selector.policy, pin.tag) !== false)) return false;
  const isEntitled = ({ writer, seen }: Step): boolean =>
    mayRollBack(settings.rollbackBy, writer.pusher) || (hasLanded && !seen && !event.step.seen);
  // Pointing the marker at a narrower ImagePolicy is as much an edit as narrowing one.
  const isRepointed = left.some(({ pin }) => pin.marker !== to.marker);
  return isEntitled(selector.editor) && (!isRepointed || isEntitled(lastMarking(event).step));
}

function lastMarking(event: PinEvent): PinEvent {
  let marking = event;
  while (marking.previous && marking.previous.pin.marker === event.pin.marker) marking = marking.previous;
  return marking;
}

/** The two ways in which automation goes below `floors` on purpose with no declaration. */
export function automaticRollback(move: ValueChange, floors: PinEvent[], hasLanded: boolean): RollbackKind | undefined {
  if (floors.length === 0) return undefined;
  if (isExcludedByImagePolicy(move, floors, hasLanded)) return "image-policy";
  return move.event.waited ? "withdrawn" : undefined;
}

/** Why a move that landed below `floors` lowers them, if it does. */
export function rollbackKindOf(move: ValueChange, floors: PinEvent[]): RollbackKind | undefined {
  if (floors.length === 0) return undefined;
  if (isTrusted(move) && move.event.declared !== undefined) return "declared";
  if (isTrusted(move) && !move.automation) return "person";
  return automaticRollback(move, floors, true);
}

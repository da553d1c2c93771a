import { valueText } from "../format/values.ts";
import type { PinEvent } from "../ledger/ledger.ts";
import type { Step } from "../ledger/step.ts";
import { mayRollBack, writerLabel } from "../policy/writers.ts";
import { selectsTag } from "../tags/order.ts";
import { type Declaration, declarerOf, isTrusted } from "./declaration.ts";
import type { Rollback, ValueChange } from "./value-change.ts";

export type { Rollback };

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
  const repointer = repointingStep(change, left);
  return isPermitted(selector.editor) && (!repointer || isPermitted(repointer));
}

/** The step that gave the pin its marker, if it had another when it took one of the tags in `left`. */
function repointingStep({ event, to }: ValueChange, left: PinEvent[]): Step | undefined {
  if (left.every(({ pin }) => pin.marker === to.marker)) return undefined;
  let marking = event;
  while (marking.previous && marking.previous.pin.marker === to.marker) marking = marking.previous;
  return marking.step;
}

/**
 * Automation needs no declaration to follow an earlier stage, a narrowed ImagePolicy or a withdrawn image, or after
 * `allowAfter`.
 */
export function automaticRollback(change: ValueChange, floors: PinEvent[], hasLanded: boolean): Rollback | undefined {
  const { event, to } = change;
  if (floors.length === 0) return change.follows;
  if (event.selector && isExcludedByImagePolicy(change, floors, hasLanded)) {
    const { editor } = event.selector;
    const repointer = repointingStep(change, floors);
    const isRepointed = repointer !== undefined && repointer.time >= editor.time;
    const reason = `${isRepointed ? "pointed the marker at" : "narrowed"} the ImagePolicy ${to.marker}`;
    return { kind: "image-policy", by: writerLabel((isRepointed ? repointer : editor).writer), reason, setsHold: true };
  }
  if (change.follows) return change.follows;
  if (!event.waited && !change.evidence?.isWithdrawal) return undefined;
  const by = writerLabel(event.step.writer);
  if (!change.evidence?.isWithdrawal) return { kind: "waited", by, setsHold: false };
  const reason = `${floors.map(({ pin }) => valueText(pin)).join(", ")} was withdrawn from the registry`;
  return { kind: "withdrawn", by, reason, setsHold: false };
}

export function declaredRollback({ event }: ValueChange, { reason, isWeak }: Declaration): Rollback {
  const by = event.allowed?.by || (event.labelled && declarerOf(event)) || writerLabel(event.step.writer);
  return { kind: "declared", by, reason, setsHold: !isWeak };
}

/** The rollback that a change with no declaration was, if it landed below `floors`. */
export function undeclaredRollback(change: ValueChange, floors: PinEvent[], hasLapsed: boolean): Rollback | undefined {
  if (floors.length === 0) return change.follows;
  if (change.automation || !isTrusted(change)) return automaticRollback(change, floors, true);
  // An upgrade under a floor from long ago takes nothing away that automation should be kept from.
  return { kind: "person", by: writerLabel(change.event.step.writer), setsHold: !hasLapsed };
}

import type { PinChange } from "../pins/types.ts";
import type { ChangeDeclaration, Step, StepChange } from "./step.ts";

/**
 * Raise this when the same commits would produce different steps, as after a new file shape or a parser fix. Stored
 * history is then read again. Pins that an earlier version found must keep their keys, since `ObservedStep` uses them.
 */
export const READER_VERSION = 7;

/** The part of a step that can be read from git again. */
export interface DerivedStep extends Pick<Step, "unreadable" | "emptied" | "shifts" | "imagePolicies" | "policy"> {
  changes: (PinChange & ChangeDeclaration)[];
}

type ChangeObservation = Omit<StepChange, "before" | "after">;

/** The part of a step that only the gate knows. It is written once, and never changes. */
export interface ObservedStep extends Omit<Step, keyof DerivedStep> {
  /** What the gate observed of individual changes, by `changeId`. */
  pins?: Record<string, ChangeObservation>;
}

/** Includes whether the pin still exists, since one step may delete a pin and put another at its address. */
function changeId({ before, after }: PinChange): string {
  const pin = after ?? before;
  return JSON.stringify([pin?.file, pin?.key, after !== undefined]);
}

/**
 * Splits a step for storage. If the gate saw the push, its declarations count as observed, since they may come from a
 * label or a squashed commit.
 */
export function splitStep(step: Step): { observed: ObservedStep; derived: DerivedStep } {
  const { changes, unreadable, emptied, shifts, imagePolicies, policy, ...observed } = step;
  const pins: ObservedStep["pins"] = {};
  const derivedChanges = changes.map((change) => {
    const { before, after, declared, subjects, ...rest } = change;
    const observation = step.seen ? { ...rest, declared, subjects } : rest;
    if (Object.values(observation).some((value) => value !== undefined)) pins[changeId(change)] = observation;
    return step.seen ? { before, after } : { before, after, declared, subjects };
  });
  return {
    observed: Object.keys(pins).length > 0 ? { ...observed, pins } : observed,
    derived: { changes: derivedChanges, unreadable, emptied, shifts, imagePolicies, policy },
  };
}

/** What to store for a step that is read again. Unlike `splitStep`, it keeps declarations that no observation holds. */
export function derivedPart({ changes, unreadable, emptied, shifts, imagePolicies, policy }: Step): DerivedStep {
  const derived = changes.map(({ before, after, declared, subjects }) => ({ before, after, declared, subjects }));
  return { changes: derived, unreadable, emptied, shifts, imagePolicies, policy };
}

/**
 * A change in a push that the gate saw stays declared, or not, as it was judged. Git may now say otherwise, as when
 * the commit that a message reverts is gone.
 */
export function withJudgedDeclarations(reread: Step, stored: Step): Step {
  if (!stored.seen) return reread;
  const judged = new Map(stored.changes.map((change) => [changeId(change), change]));
  const changes = reread.changes.map((change) => {
    const { declared, subjects } = judged.get(changeId(change)) ?? change;
    return { ...change, declared, subjects };
  });
  return { ...reread, changes };
}

/** The inverse of `splitStep`. `derived` may come from a later `READER_VERSION` than `observed`. */
export function joinStep({ pins, ...observed }: ObservedStep, derived: DerivedStep): Step {
  const step: Step = Object.assign(observed, derived);
  // The message of the service's own commit quotes pushers' text, so it declares nothing.
  if (step.autocommit) step.changes = step.changes.map(({ before, after }) => ({ before, after }));
  if (pins) step.changes = step.changes.map((change) => ({ ...change, ...pins[changeId(change)] }));
  return step;
}

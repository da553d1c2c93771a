import type { Violation } from "../judge/finding.ts";
import type { LedgerEntry, PinEvent } from "../ledger/ledger.ts";
import type { PinState } from "../pin-state/pin-state.ts";
import { changesValue, type ValueChange } from "../pin-state/value-change.ts";
import type { PlacedPin } from "../pins/types.ts";
import { formatDuration } from "../policy/duration.ts";
import { isIgnored } from "../policy/settings.ts";
import type { Policy } from "../policy/types.ts";
import { isAutomation, writerLabel } from "../policy/writers.ts";

/** What holds for all the steps of one push. */
export interface JudgeContext {
  policy: Policy;
  /** The branch before the push. */
  landed: LedgerEntry | undefined;
  /** Blobs of the policy file that the default branch has held. Given only when another branch is judged. */
  approvedPolicies?: ReadonlySet<string>;
  /** When each downgrade by automation was first refused. Only the service knows. */
  refusedSince?: ReadonlyMap<string, number>;
}

/** All that a rule may look at. */
export interface RuleInput extends ValueChange, Omit<JudgeContext, "approvedPolicies"> {
  from: PlacedPin;
  /** The pin before this move. */
  state: PinState;
  now: number;
}

export type Rule = (subject: RuleInput) => Violation | undefined;

export function shortId(commit: string): string {
  return commit.slice(0, 7);
}

/** Such as "7s ago by flux-eu in 9be01d2". */
export function whenAndWho({ step }: PinEvent, now: number): string {
  if (step.time === 0) return `in or before ${shortId(step.commit)}`;
  return `${formatDuration(Math.max(0, now - step.time))} ago by ${writerLabel(step.writer)} in ${shortId(step.commit)}`;
}

/** Commit dates can run backwards. One far in the future must not keep a wait open until then. */
export function isWithin(duration: number, time: number, now: number): boolean {
  return Math.abs(now - time) < duration;
}

/** The latest change by automation that landed on the branch less than `duration` ago, and that `matches`. */
export function recentAutomatedChange(
  { policy, landed, now }: RuleInput,
  duration: number,
  matches: (event: PinEvent) => boolean,
): PinEvent | undefined {
  for (let entry = landed; entry && entry.clock > now - duration; entry = entry.previous) {
    const { step, events } = entry;
    if (events.length === 0 || !isWithin(duration, step.time, now)) continue;
    const found = events.find(
      (event) =>
        changesValue(event) &&
        matches(event) &&
        isAutomation(policy, event.step.writer) &&
        !isIgnored(policy, event.pin.file),
    );
    if (found) return found;
  }
  return undefined;
}

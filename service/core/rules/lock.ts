import { targetMatcher } from "../actions/target.ts";
import { endOf, type Lock } from "../actions/types.ts";
import { utcText } from "../format/values.ts";
import type { PinEvent } from "../ledger/ledger.ts";
import { breachOf, breachText, escapeText, hasBeenCovered, ONLY_ROLLBACKS } from "./locked.ts";
import { defineRule, type PinInput, type Violation } from "./rule.ts";

/** Another replica may have set the lock by a clock that is ahead. */
const CLOCK_SKEW_MS = 5000;

export const lockRule = defineRule({
  id: "lock",
  summary: "touched a pin that an operator had locked",
  binds: "everyone",
  passedBy: ["declared-rollback"],
  isAlwaysEnforced: true,
  checkChange: check,
  checkPin: check,
});

/** `last` is the pin's last event. */
export function isLockedBy({ target, since }: Lock, last: PinEvent): boolean {
  return hasBeenCovered(last, targetMatcher(target), since);
}

function check({ event, facts: { actions }, now }: PinInput): Violation | undefined {
  if (!actions.known) return undefined;
  const broken = actions.value.locks.flatMap((lock) => {
    // A forge's push is judged after it has landed, which may be before the lock.
    const isOn = lock.since - CLOCK_SKEW_MS <= now && now < endOf(lock);
    const breach = isOn && breachOf(event, targetMatcher(lock.target), lock.since);
    return breach ? [{ lock, breach }] : [];
  });
  if (broken.length === 0) return undefined;
  const { lock, breach } = broken.reduce((a, b) => (endOf(b.lock) > endOf(a.lock) ? b : a));
  const { target, by, time, reason, until } = lock;
  const advice = [until !== undefined && "An operator can unlock it sooner.", breach === "changed" && ONLY_ROLLBACKS];
  return {
    message: `${breachText(breach, "locked")}: ${by} locked ${target.name} at ${utcText(time)} (${reason}).${escapeText(event, targetMatcher(target))}`,
    remedy: advice.filter(Boolean).join(" "),
    passesOnce: until === undefined ? "an operator unlocks it" : undefined,
    retryAt: until,
  };
}

import type { Violation } from "../judge/finding.ts";
import { changesValue } from "../pin-state/value-change.ts";
import { formatDuration } from "../policy/duration.ts";
import { type RuleInput, recentAutomatedChange, whenAndWho } from "./rule.ts";

export function throttle(subject: RuleInput): Violation | undefined {
  const { event, policy, automation, now } = subject;
  if (!automation || !changesValue(event)) return undefined;
  const last = recentAutomatedChange(subject, policy.throttle, () => true);
  if (!last) return undefined;
  return {
    rule: "throttle",
    message: `${last.pin.file} was changed ${whenAndWho(last, now)}. Automation lands at most one push in ${formatDuration(policy.throttle)}.`,
    retryAt: last.step.time + policy.throttle,
  };
}

import { formatDuration } from "../policy/duration.ts";
import { type Case, recentAutomatedChange, whenAndWho } from "./case.ts";
import type { Objection } from "./finding.ts";
import { changesValue } from "./move.ts";

export function throttle(subject: Case): Objection | undefined {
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

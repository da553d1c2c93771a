import { counted } from "../format/text.ts";
import type { Violation } from "../judge/finding.ts";
import { isExcludedByImagePolicy } from "../pin-state/rollback.ts";
import { pinValue } from "../pin-state/value-change.ts";
import { formatDuration } from "../policy/duration.ts";
import { isWithin, type RuleInput, whenAndWho } from "./rule.ts";

const MAX_DOUBLED_WAIT = 24 * 60 * 60 * 1000;

export function flap(subject: RuleInput): Violation | undefined {
  const { event, from, to, state, order, settings, automation, now } = subject;
  const stay = automation && settings.flap > 0 ? state.olderValue(subject) : undefined;
  if (!stay?.left || order.compare(from.tag, to.tag) === "up") return undefined;
  const wait = Math.min(settings.flap * 2 ** stay.returns, Math.max(settings.flap, MAX_DOUBLED_WAIT));
  if (!isWithin(wait, stay.left.step.time, now)) return undefined;
  const replaced = `${pinValue(to) || "The empty tag"} was replaced ${whenAndWho(stay.left, now)}.`;
  // Tags with no order have no floor to exclude, but switching the ImagePolicy back is just as deliberate.
  if (event.previous && isExcludedByImagePolicy(subject, [event.previous], false)) {
    return {
      rule: "flap",
      message: `${replaced} The ImagePolicy ${to.marker} now excludes ${from.tag}.`,
      onlyWarns: true,
    };
  }
  const before = stay.returns > 0 ? `, since it has gone back ${counted(stay.returns, "time")} before` : "";
  return {
    rule: "flap",
    message: `${replaced} Automation waits ${formatDuration(wait)} to go back to it${before}.`,
    remedy: "If two writers want different values here, give each a pin of its own.",
    retryAt: stay.left.step.time + wait,
  };
}

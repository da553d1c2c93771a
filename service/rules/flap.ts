import { formatDuration } from "../policy/duration.ts";
import { counted } from "../report/counted.ts";
import { type Case, isWithin, whenAndWho } from "./case.ts";
import type { Objection } from "./finding.ts";
import { pinValue } from "./move.ts";
import { isSelectedOver } from "./rollback.ts";

const MAX_DOUBLED_WAIT = 24 * 60 * 60 * 1000;

export function flap(subject: Case): Objection | undefined {
  const { event, from, to, state, order, settings, automation, now } = subject;
  const stay = automation && settings.flap > 0 ? state.olderStay(subject) : undefined;
  if (!stay?.left || order.compare(from.tag, to.tag) === "up") return undefined;
  const wait = Math.min(settings.flap * 2 ** stay.returns, Math.max(settings.flap, MAX_DOUBLED_WAIT));
  if (!isWithin(wait, stay.left.step.time, now)) return undefined;
  const replaced = `${pinValue(to) || "The empty tag"} was replaced ${whenAndWho(stay.left, now)}.`;
  // Tags with no order have no floor to exclude, but switching the ImagePolicy back is just as deliberate.
  if (event.previous && isSelectedOver(subject, [event.previous], false)) {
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

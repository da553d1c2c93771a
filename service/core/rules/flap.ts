import { isGone } from "../evidence/change-evidence.ts";
import { hashesIn } from "../evidence/hashes.ts";
import { capitalized, counted } from "../format/text.ts";
import { valueText } from "../format/values.ts";
import { isWithin } from "../pin-state/recent-changes.ts";
import { isExcludedByImagePolicy } from "../pin-state/rollback.ts";
import type { PastValue } from "../pin-state/state.ts";
import { directionOf, whenAndWho } from "../pin-state/value-change.ts";
import { pinValue } from "../pins/value.ts";
import { formatDuration } from "../policy/duration.ts";
import { duration } from "../policy/fields.ts";
import type { Duration } from "../policy/types.ts";
import { compete } from "../policy/writers.ts";
import { adviceFor } from "../remedies/tools.ts";
import { defineRule, type RuleInput, type Violation } from "./rule.ts";

const MAX_DOUBLED_WAIT = 24 * 60 * 60 * 1000;
const FREE_PREVIEW_RETURNS = 2;

export const flapRule = defineRule({
  id: "flap",
  summary: "went back to a value just replaced",
  binds: "automation",
  passedBy: ["declaration", "automatic-rollback"],
  settings: {
    flap: {
      schema: duration(),
      default: 10 * 60_000,
      description: "How long automation must wait to go back to a value that a pin left.",
      isPerPin: true,
    },
  },
  checkChange,
});

function checkChange(input: RuleInput<{ flap: Duration }>): Violation | undefined {
  const { event, from, to, state, settings, now } = input;
  const past = settings.flap > 0 ? state.returnedTo(input) : undefined;
  if (!past?.left || directionOf(input) === "up" || givesWay(input, past)) return undefined;
  const wait = Math.min(settings.flap * 2 ** past.returns, Math.max(settings.flap, MAX_DOUBLED_WAIT));
  const mustWait = isWithin(wait, past.left.step.time, now) && !isPreview(input, past);
  // `downgrade` speaks of these.
  if (!mustWait && state.floorsAbove(input).length > 0) return undefined;
  const replaced = `${pinValue(to) ? valueText(to) : "The empty tag"} was replaced ${whenAndWho(past.left, now)}.`;
  // Tags with no order have no floor to exclude, but switching the ImagePolicy back is just as deliberate.
  if (event.previous && isExcludedByImagePolicy(input, [event.previous], false)) {
    return { message: `${replaced} The ImagePolicy ${to.marker} now excludes ${from.tag}.`, onlyWarns: true };
  }
  const { stale } = adviceFor(event.step.writer, to);
  if (!mustWait) return { message: replaced, remedy: `If going back to it is not meant, ${stale}.`, onlyWarns: true };
  const before = past.returns > 0 ? `, since it has gone back ${counted(past.returns, "time")} before` : "";
  return {
    message: `${replaced} Automation waits ${formatDuration(wait)} to go back to it${before}.`,
    remedy: `${capitalized(stale)}. If two writers want different values here, give each a pin of its own.`,
    retryAt: past.left.step.time + wait,
  };
}

/** The old value has no image, or is the build of a commit that the default branch lacks, and the new one is not. */
function givesWay({ from, evidence }: RuleInput, { returns }: PastValue): boolean {
  if (!evidence || returns >= FREE_PREVIEW_RETURNS) return false;
  if (isGone(from, evidence)) return true;
  const left = evidence.from;
  // The gate sees no unguarded branch of its own repository, and none that a source has deleted.
  const isOffDefault = left?.commit ? !left.commit.isOnDefault : left !== undefined && hashesIn(from.tag).length > 0;
  return isOffDefault && evidence.to?.commit?.isOnDefault === true;
}

/**
 * One writer that switches between a version and a tag with no order is nearly always a pipeline through which people
 * try a branch. A loop still meets the wait, two rounds later.
 */
function isPreview({ event, from, to, order }: RuleInput, { left, returns }: PastValue): boolean {
  const isMixed = (order.family(from.tag) === undefined) !== (order.family(to.tag) === undefined);
  return (
    isMixed && returns < FREE_PREVIEW_RETURNS && left !== undefined && !compete(left.step.writer, event.step.writer)
  );
}

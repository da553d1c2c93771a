import { utcText } from "../format/values.ts";
import type { PlacedPin } from "../pins/types.ts";
import { periodOn, thawOf } from "../policy/calendar.ts";
import { list } from "../policy/fields.ts";
import { freezeSchema } from "../policy/freeze-schema.ts";
import { isSelected } from "../policy/settings.ts";
import type { Freeze } from "../policy/types.ts";
import { breachOf, breachText, escapeText, ONLY_ROLLBACKS } from "./locked.ts";
import { defineRule, type PinInput, type Violation } from "./rule.ts";

const MAX_FREEZES = 100;

export const freezeRule = defineRule({
  id: "freeze",
  summary: "touched a pin during a freeze",
  binds: "everyone",
  passedBy: ["declared-rollback"],
  settings: {
    freeze: {
      schema: list(freezeSchema, "must be a list of entries with cron and for, or from and until").refine(
        ({ length }) => length <= MAX_FREEZES,
        `has more entries than the limit of ${MAX_FREEZES}`,
      ),
      default: [],
      description: "Times at which pins change only by a declared rollback.",
      isPerPin: false,
    },
  },
  checkChange: check,
  checkPin: check,
  postpones: (input, time) => thawFor(input, time),
});

function coveredBy(freeze: Freeze): (pin: PlacedPin) => boolean {
  return ({ file, image }) => isSelected(freeze, file, image);
}

/** When this change is past every freeze that is on at `time`. */
function thawFor({ event, policy, now }: PinInput, time: number, since: number = now): number {
  const own = policy.freeze.filter((it) => breachOf(event, coveredBy(it), since));
  return thawOf(own, time);
}

function check(input: PinInput): Violation | undefined {
  const { event, policy, now } = input;
  for (const freeze of policy.freeze) {
    const period = periodOn(freeze, now);
    const breach = period && breachOf(event, coveredBy(freeze), period.from);
    if (!breach) continue;
    const thaw = thawFor(input, now, period.from);
    const hasEnd = Number.isFinite(thaw);
    const end = hasEnd ? `until ${utcText(thaw)}` : "with no end in sight";
    const advice = [breach === "changed" && ONLY_ROLLBACKS, "An operator can allow this change."];
    return {
      message: `${breachText(breach, "frozen")} ${end}${freeze.reason ? ` (${freeze.reason})` : ""}.${escapeText(event, coveredBy(freeze))}`,
      remedy: advice.filter(Boolean).join(" "),
      passesOnce: hasEnd ? undefined : "the policy's freezes leave a gap",
      retryAt: hasEnd ? thaw : undefined,
    };
  }
  return undefined;
}

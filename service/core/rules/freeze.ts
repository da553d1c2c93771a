import { utcText } from "../format/values.ts";
import type { PlacedPin } from "../pins/types.ts";
import { periodOn, thawOf } from "../policy/calendar.ts";
import { list } from "../policy/fields.ts";
import { freezeSchema } from "../policy/freeze-schema.ts";
import { isSelected } from "../policy/settings.ts";
import type { Freeze } from "../policy/types.ts";
import { breachOf, breachText, ONLY_ROLLBACKS } from "./locked.ts";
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
});

function check({ event, policy, now }: PinInput): Violation | undefined {
  const coveredBy =
    (freeze: Freeze) =>
    ({ file, image }: PlacedPin): boolean =>
      isSelected(freeze, file, image);
  for (const freeze of policy.freeze) {
    const period = periodOn(freeze, now);
    const breach = period && breachOf(event, coveredBy(freeze), period.from);
    if (!breach) continue;
    const thaw = thawOf(
      policy.freeze.filter((it) => it === freeze || breachOf(event, coveredBy(it), period.from)),
      now,
    );
    const hasEnd = Number.isFinite(thaw);
    const end = hasEnd ? `until ${utcText(thaw)}` : "with no end in sight";
    const advice = [breach === "changed" && ONLY_ROLLBACKS, "An operator can allow this change."];
    return {
      message: `${breachText(breach, "frozen")} ${end}${freeze.reason ? ` (${freeze.reason})` : ""}.`,
      remedy: advice.filter(Boolean).join(" "),
      passesOnce: hasEnd ? undefined : "the policy's freezes leave a gap",
      retryAt: hasEnd ? thaw : undefined,
    };
  }
  return undefined;
}

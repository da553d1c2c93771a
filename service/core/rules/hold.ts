import { capitalized } from "../format/text.ts";
import { valueText } from "../format/values.ts";
import { type Hold, holdEnd, holdEnder, peopleBehind } from "../pin-state/holds.ts";
import { directionOf, whenAndWho } from "../pin-state/value-change.ts";
import { pinValue } from "../pins/value.ts";
import { duration } from "../policy/fields.ts";
import { mayRollBack } from "../policy/writers.ts";
import { notListed, permittedPerson } from "../remedies/rolling-back.ts";
import { adviceFor } from "../remedies/tools.ts";
import { isOrdered } from "../tags/order.ts";
import { defineRule, type RuleInput, type Violation } from "./rule.ts";

export const holdRule = defineRule({
  id: "hold",
  summary: "undid a rollback",
  binds: "everyone",
  // Undoing a rollback is no rollback, whatever its message says.
  passedBy: ["declared-rollback"],
  settings: {
    hold: {
      schema: duration({ forever: true }),
      default: 24 * 60 * 60_000,
      description: "How long a deliberate rollback can be undone only by a person who may roll back.",
      isPerPin: true,
    },
  },
  checkChange,
});

function checkChange(input: RuleInput): Violation | undefined {
  const { state, settings, now } = input;
  const [found] = state.holdsAgainst(input);
  if (!found) return undeclaredReturn(input);
  const { value, event, rollback } = found;
  const reason = rollback.reason === undefined ? "" : ` (${rollback.reason})`;
  const message = `${value} was rolled back ${whenAndWho(event, now, rollback.by)}${reason}.`;
  const ender = holdEnder(input);
  if (ender !== undefined) {
    return { message: `${message} By putting it back, ${ender} ends the hold.`, onlyWarns: true, endsHold: true };
  }
  const end = holdEnd(found, settings);
  return { message, remedy: remedyFor(input, found), retryAt: Number.isFinite(end) ? end : undefined };
}

function remedyFor(input: RuleInput, { kind }: Hold): string {
  const { event, to, settings } = input;
  const person = peopleBehind(input).at(-1);
  if (person) return `Only ${permittedPerson(settings)} can end the hold, and ${notListed(person.pusher)}.`;
  if (kind === "excluded") {
    return `The ImagePolicy ${to.marker} excludes it. Let this cluster sync that ImagePolicy, or widen it to end the hold.`;
  }
  const { exclude } = adviceFor(event.step.writer, to);
  const toEnd = `To end the hold, ${permittedPerson(settings)} can commit this value under their own name.`;
  return `${capitalized(exclude)}. A newer version is not held. ${toEnd}`;
}

/** With no order, the gate cannot tell a rollback from any other change, so only a declaration sets a hold. */
function undeclaredReturn(input: RuleInput): Violation | undefined {
  const { event, from, to, state, settings, automation, declaration } = input;
  if (automation || declaration || settings.hold === 0 || !pinValue(from) || !state.returnedTo(input)) return undefined;
  if (isOrdered(directionOf(input)) || state.floorsAbove(input).length > 0) return undefined;
  if (!mayRollBack(settings.rollbackBy, event.step.writer.pusher)) return undefined;
  return {
    message: `${valueText(to)} is an earlier value. With no order and no declaration, this sets no hold.`,
    remedy: `Declaring a rollback, as with the line "Rollback: <reason>", would keep automation from putting ${valueText(from)} back.`,
    onlyWarns: true,
  };
}

import { utcText } from "../format/values.ts";
import type { PinEvent } from "../ledger/ledger.ts";
import { isUnseenRewind } from "../ledger/step.ts";
import { downgradeKey } from "../pin-state/allow-after.ts";
import { automaticRollback } from "../pin-state/rollback.ts";
import { whenAndWho } from "../pin-state/value-change.ts";
import { imageOwner } from "../pins/image.ts";
import { formatDuration } from "../policy/duration.ts";
import { choice, duration } from "../policy/fields.ts";
import { holdNotice } from "../remedies/hold-notice.ts";
import { howToDeclare, staleWriterRemedy } from "../remedies/rolling-back.ts";
import { defineRule, type RuleInput, type Violation } from "./rule.ts";

export const downgradeRule = defineRule({
  id: "downgrade",
  summary: "went below the highest tag held there",
  binds: "everyone",
  // An automatic rollback is still reported, as a warning.
  passedBy: ["declaration"],
  settings: {
    floor: {
      schema: choice("since-rollback", "all-time"),
      default: "since-rollback",
      description:
        "since-rollback lets a deliberate rollback lower a pin's floor, and upgrades pass after seven days below it; all-time allows neither.",
      isPerPin: true,
    },
    declare: {
      schema: choice("subject", "explicit"),
      default: "subject",
      description: 'subject lets a subject such as "Downgrade web" declare a rollback; explicit does not.',
      isPerPin: true,
    },
    allowAfter: {
      schema: duration(),
      default: 0,
      description: "Accept automation's downgrade once it has been refused for this long.",
      isPerPin: true,
    },
  },
  checkChange,
});

function checkChange(input: RuleInput): Violation | undefined {
  const { event, to, state, settings, automation, now } = input;
  const floors = state.floorsAbove(input);
  const floor = floors.at(-1);
  if (!floor) return disputedOrder(input);
  const message = `${floor.pin.tag} was set ${whenAndWho(floor, now)}.`;
  const lapsesAt = state.floorsLapseAt(input, floors);
  const excuse = excuseFor(input, floors, lapsesAt);
  if (excuse) return { ...excuse, message: `${message} ${excuse.message}`, onlyWarns: true };

  const waitKey = automation && event.previous ? downgradeKey(event.previous, to) : undefined;
  const { refusedSince } = input.facts;
  const since = waitKey && settings.allowAfter > 0 && refusedSince.known && (refusedSince.value.get(waitKey) ?? now);
  return {
    message: message + stillTheFloor(input, lapsesAt),
    remedy: automation ? staleWriterRemedy(input) : howToDeclare(input),
    waitKey,
    retryAt: since ? since + settings.allowAfter : undefined,
  };
}

/** Why a change below the floor only warns, if it does. */
function excuseFor(input: RuleInput, floors: PinEvent[], lapsesAt: number): Violation | undefined {
  const { from, to, state, settings, automation, now } = input;
  const rollback = automaticRollback(input, floors, false);
  if (rollback?.kind === "image-policy") {
    const message = `The ImagePolicy ${to.marker} now excludes it, so this is a rollback by ${rollback.by}.`;
    return { message, remedy: holdNotice(input, state, rollback) };
  }
  if (rollback) {
    return {
      message: `This was refused for ${formatDuration(settings.allowAfter)} (allowAfter), so it is a rollback.`,
    };
  }
  if (now >= lapsesAt) return { message: "The pin has been below it for seven days or more, so upgrades pass." };
  if (automation) return undefined;
  if (from.image && to.image && imageOwner(from.image) !== imageOwner(to.image)) {
    return { message: `The image changes owner from ${from.image}, so it may have its own numbers.` };
  }
  if (from.source && to.source && from.source !== to.source) {
    return { message: `The chart no longer comes from ${from.source}, so it may have its own numbers.` };
  }
  return undefined;
}

/** Without this, refusing 1.1.0 -> 1.2.0 as a downgrade would look like a bug in the gate. */
function stillTheFloor({ event, from, state, order, settings }: RuleInput, lapsesAt: number): string {
  if (settings.floor === "all-time" || event.previous?.takesOver) return "";
  if (state.floors.above(from.tag, order).length === 0) return "";
  const end = Number.isFinite(lapsesAt) ? ` Upgrades below it pass from ${utcText(lapsesAt)}.` : "";
  const cause =
    event.previous && (event.previous.restored || isUnseenRewind(event.previous.step))
      ? "the branch was rewound without the gate, as by a restore. The commits that it lost can be pushed again"
      : "the pin went below it with no deliberate rollback";
  return ` It is still the floor: ${cause}.${end}`;
}

function disputedOrder({ from, to, order }: RuleInput): Violation | undefined {
  if (!order.isDisputed?.(from.tag, to.tag)) return undefined;
  return {
    message: `Flux's order for this pin and Highwater's disagree on whether ${to.tag} is below ${from.tag}.`,
    remedy: 'Set "order" in the policy, or change the tags so that both agree.',
    onlyWarns: true,
  };
}

import { isGone } from "../evidence/change-evidence.ts";
import { byAncestry, reasonBelow } from "../evidence/order.ts";
import { utcText, valueText } from "../format/values.ts";
import type { PinEvent } from "../ledger/ledger.ts";
import { versionSetter } from "../ledger/pin-history.ts";
import { isUnseenRewind } from "../ledger/step.ts";
import { downgradeKey } from "../pin-state/allow-after.ts";
import { automaticRollback } from "../pin-state/rollback.ts";
import { directionOf, whenAndWho } from "../pin-state/value-change.ts";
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
    withdrawn: {
      schema: choice("refuse", "allow"),
      default: "refuse",
      description: "allow lets automation go below a floor that an allowed registry no longer has.",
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
  if (!floor) return rebuiltCommit(input) ?? disputedOrder(input);
  const message = floorText(input, floor);
  const lapsesAt = state.floorsLapseAt(input, floors);
  const excuse = excuseFor(input, floors, lapsesAt);
  if (excuse) return { ...excuse, message: `${message} ${excuse.message}`, onlyWarns: true };

  const waitKey = automation && event.previous ? downgradeKey(event.previous, to) : undefined;
  const { refusedSince } = input.facts;
  const since = waitKey && settings.allowAfter > 0 && refusedSince.known && (refusedSince.value.get(waitKey) ?? now);
  return {
    message: message + stillTheFloor(input, lapsesAt) + goneFromRegistry(input, floor),
    remedy: automation ? staleWriterRemedy(input) : howToDeclare(input),
    waitKey,
    retryAt: since ? since + settings.allowAfter : undefined,
  };
}

/** Names the floor, after the evidence that puts the new value below it. */
function floorText(input: RuleInput, floor: PinEvent): string {
  const { to, state, provenance, now } = input;
  const [lower, higher] = [state.floors.valueOf(input, to), state.floors.valueOf(input, floor.pin)];
  const reason = reasonBelow(lower, higher, state.floors.compare(floor.pin, input).by, provenance);
  const name = floor.pin.tag === to.tag || !floor.pin.tag ? valueText(floor.pin) : floor.pin.tag;
  return `${reason ? `${reason} ` : ""}${name} was set ${whenAndWho(versionSetter(floor, "its own events"), now)}.`;
}

function goneFromRegistry(input: RuleInput, floor: PinEvent): string {
  const { state, settings, automation, evidence } = input;
  if (!isGone(floor.pin, evidence)) return "";
  const gone = " That floor is gone from the registry";
  const remaining = state.floors.allAbove(input).findLast(({ pin }) => !isGone(pin, evidence));
  if (remaining) return `${gone}, but ${valueText(remaining.pin)} is not known to be.`;
  const mayAllow = automation && settings.withdrawn === "refuse";
  return mayAllow ? `${gone}. With "withdrawn: allow" in the policy, automation may follow that.` : `${gone}.`;
}

/** Why a change below the floor only warns, if it does. */
function excuseFor(input: RuleInput, floors: PinEvent[], lapsesAt: number): Violation | undefined {
  const { from, to, state, settings, automation, now } = input;
  const rollback = automaticRollback(input, floors, false);
  if (rollback?.kind === "image-policy") {
    const message = `The ImagePolicy ${to.marker} now excludes it, so this is a rollback by ${rollback.by}.`;
    return { message, remedy: holdNotice(input, state, rollback) };
  }
  if (rollback?.leader) {
    const { event } = rollback.leader;
    const message = `This follows the rollback of ${event.pin.file} ${whenAndWho(event, now, rollback.by)}.`;
    return { message, remedy: holdNotice(input, state, rollback) };
  }
  if (rollback?.kind === "withdrawn") {
    return { message: "It is gone from the registry, so this is a rollback (withdrawn: allow). It sets no hold." };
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
function stillTheFloor(input: RuleInput, lapsesAt: number): string {
  const { event, from, state, settings } = input;
  if (settings.floor === "all-time" || event.previous?.takesOver) return "";
  if (state.floors.above(state.floors.arrivalAt(from, input)).length === 0) return "";
  const end = Number.isFinite(lapsesAt) ? ` Upgrades below it pass from ${utcText(lapsesAt)}.` : "";
  const cause =
    event.previous && (event.previous.restored || isUnseenRewind(event.previous.step))
      ? "the branch was rewound without the gate, as by a restore. The commits that it lost can be pushed again"
      : "the pin went below it with no deliberate rollback";
  return ` It is still the floor: ${cause}.${end}`;
}

/** An old commit that was built again under a higher tag. */
function rebuiltCommit(input: RuleInput): Violation | undefined {
  const { from, to, state, settings, provenance, evidence } = input;
  if (!evidence?.from?.commit?.isOnDefault || settings.order === "none") return undefined;
  const { direction, by } = state.floors.compare(from, input);
  if (direction !== "up" || by !== "tags") return undefined;
  if (byAncestry(evidence.from, evidence.to, (a, b) => state.floors.ancestry(input, a, b)) !== "down") return undefined;
  const reason = reasonBelow({ ...to, facts: evidence.to }, { ...from, facts: evidence.from }, "source", provenance);
  return {
    message: `The tag goes up, but ${reason}`,
    remedy: 'An old commit may have been built again. With "order: source" in the policy, that is refused.',
    onlyWarns: true,
  };
}

function disputedOrder(input: RuleInput): Violation | undefined {
  const { from, to, order } = input;
  if (!order.isDisputed?.(from.tag, to.tag) || directionOf(input) === "up") return undefined;
  return {
    message: `Flux's order for this pin and Highwater's disagree on whether ${to.tag} is below ${from.tag}.`,
    remedy: 'Set "order" in the policy, or change the tags so that both agree.',
    onlyWarns: true,
  };
}

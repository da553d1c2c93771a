import type { PinEvent } from "../ledger/ledger.ts";
import { downgradeKey } from "../pin-state/allow-after.ts";
import { automaticRollback } from "../pin-state/rollback.ts";
import { whenAndWho } from "../pin-state/value-change.ts";
import { imageOwner } from "../pins/image.ts";
import { formatDuration } from "../policy/duration.ts";
import { choice, duration } from "../policy/fields.ts";
import { mayRollBack } from "../policy/writers.ts";
import { holdNotice } from "./hold.ts";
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
      description: "since-rollback lets a deliberate rollback lower a pin's floor; with all-time nothing lowers it.",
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

export function floorsAbove({ from, to, state, order }: RuleInput): PinEvent[] {
  return from.tag === to.tag ? [] : state.floors.above(to.tag, order);
}

function checkChange(input: RuleInput): Violation | undefined {
  const { event, from, to, state, order, settings, automation, now } = input;
  const floors = floorsAbove(input);
  const floor = floors.at(-1);
  if (!floor) return disputedOrder(input);
  // Without this sentence, refusing 1.1.0 -> 1.2.0 as a downgrade would look like a bug in the gate.
  const isAlreadyBelow = state.floors.above(from.tag, order).length > 0;
  const already = isAlreadyBelow ? " It is still the floor: the pin went below it with no deliberate rollback." : "";
  const message = `${floor.pin.tag} was set ${whenAndWho(floor, now)}.${settings.floor === "all-time" ? "" : already}`;
  const warning = (cause: string): Violation => ({
    message: `${message} ${cause}`,
    onlyWarns: true,
  });

  const rollbackKind = automaticRollback(input, floors, false);
  if (rollbackKind === "image-policy") {
    const cause = `The ImagePolicy ${to.marker} now excludes it, so this is a rollback.`;
    return { ...warning(cause), remedy: holdNotice(input, rollbackKind) };
  }
  if (rollbackKind)
    return warning(`This was refused for ${formatDuration(settings.allowAfter)} (allowAfter), so it is a rollback.`);
  if (!automation && from.image && to.image && imageOwner(from.image) !== imageOwner(to.image)) {
    return warning(`The image changes owner from ${from.image}, so it may have its own numbers.`);
  }
  if (!automation && from.source && to.source && from.source !== to.source) {
    return warning(`The chart no longer comes from ${from.source}, so it may have its own numbers.`);
  }
  const waitKey = automation && event.previous ? downgradeKey(event.previous, to) : undefined;
  const { refusedSince } = input.facts;
  const since = waitKey && settings.allowAfter > 0 && refusedSince.known && (refusedSince.value.get(waitKey) ?? now);
  const retryAt = since ? since + settings.allowAfter : undefined;
  return { message, remedy: rollbackRemedy(input), waitKey, retryAt };
}

function disputedOrder({ from, to, order }: RuleInput): Violation | undefined {
  if (!order.isDisputed?.(from.tag, to.tag)) return undefined;
  return {
    message: `Flux's order for this pin and Highwater's disagree on whether ${to.tag} is below ${from.tag}.`,
    remedy: 'Set "order" in the policy, or change the tags so that both agree.',
    onlyWarns: true,
  };
}

function rollbackRemedy({ event, settings }: RuleInput): string {
  const { pusher } = event.step.writer;
  if (mayRollBack(settings.rollbackBy, pusher)) {
    return 'To roll back on purpose, add the line "Rollback: <reason>" to the commit message.';
  }
  const who = pusher === undefined ? "this push has no known pusher" : `${pusher} is not one`;
  return `Only a pusher in rollbackBy (${settings.rollbackBy.join(", ")}) can declare "Rollback: <reason>", and ${who}.`;
}

import type { Violation } from "../judge/finding.ts";
import type { PinEvent } from "../ledger/ledger.ts";
import { downgradeKey } from "../pin-state/allow-after.ts";
import { automaticRollback } from "../pin-state/rollback.ts";
import { imageOwner } from "../pins/image.ts";
import { formatDuration } from "../policy/duration.ts";
import { mayRollBack } from "../policy/writers.ts";
import { holdNotice } from "./hold.ts";
import { type RuleInput, whenAndWho } from "./rule.ts";

export function floorsAbove({ from, to, state, order }: RuleInput): PinEvent[] {
  return from.tag === to.tag ? [] : state.floors.above(to.tag, order);
}

export function downgrade(subject: RuleInput): Violation | undefined {
  const { event, from, to, state, order, settings, automation, now } = subject;
  const floors = floorsAbove(subject);
  const floor = floors.at(-1);
  if (!floor) return dispute(subject);
  // Without this, refusing 1.1.0 -> 1.2.0 as a downgrade would look like a fault of the gate.
  const isAlreadyBelow = state.floors.above(from.tag, order).length > 0;
  const already = isAlreadyBelow ? " It is still the floor: the pin went below it with no deliberate rollback." : "";
  const message = `${floor.pin.tag} was set ${whenAndWho(floor, now)}.${settings.floor === "all-time" ? "" : already}`;
  const warning = (cause: string): Violation => ({
    rule: "downgrade",
    message: `${message} ${cause}`,
    onlyWarns: true,
  });

  const ground = automaticRollback(subject, floors, false);
  if (ground === "image-policy") {
    const cause = `The ImagePolicy ${to.marker} now excludes it, so this is a rollback.`;
    return { ...warning(cause), remedy: holdNotice(subject, ground) };
  }
  if (ground)
    return warning(`This was refused for ${formatDuration(settings.allowAfter)} (allowAfter), so it is a rollback.`);
  if (!automation && from.image && to.image && imageOwner(from.image) !== imageOwner(to.image)) {
    return warning(`The image changes owner from ${from.image}, so it may have its own numbers.`);
  }
  const waitKey = automation && event.previous ? downgradeKey(event.previous, to) : undefined;
  const since =
    waitKey && settings.allowAfter > 0 && subject.refusedSince && (subject.refusedSince.get(waitKey) ?? now);
  const retryAt = since ? since + settings.allowAfter : undefined;
  return { rule: "downgrade", message, remedy: rollbackRemedy(subject), waitKey, retryAt };
}

function dispute({ from, to, order }: RuleInput): Violation | undefined {
  if (!order.isDisputed?.(from.tag, to.tag)) return undefined;
  return {
    rule: "downgrade",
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

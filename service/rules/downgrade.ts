import { imageOwner } from "../pins/image.ts";
import { mayRollBack } from "../policy/writers.ts";
import { type Case, whenAndWho } from "./case.ts";
import type { Objection } from "./finding.ts";

export function rollbackRemedy({ event, settings }: Case): string {
  const { pusher } = event.step.writer;
  if (mayRollBack(settings.rollbackBy, pusher)) {
    return 'To roll back on purpose, add the line "Rollback: <reason>" to the commit message.';
  }
  const who = pusher === undefined ? "this push has no known pusher" : `${pusher} is not one`;
  return `Only a pusher in rollbackBy (${settings.rollbackBy.join(", ")}) can declare "Rollback: <reason>", and ${who}.`;
}

export function downgrade(subject: Case): Objection | undefined {
  const { from, to, state, order, automation, now } = subject;
  const floor = from.tag === to.tag ? undefined : state.floors.above(to.tag, order).at(-1);
  if (!floor) return undefined;
  const message = `${floor.pin.tag} was set ${whenAndWho(floor, now)}.`;
  if (!automation && from.image && to.image && imageOwner(from.image) !== imageOwner(to.image)) {
    const fork = `The image changes owner from ${from.image}, so it may have its own numbers.`;
    return { rule: "downgrade", message: `${message} ${fork}`, onlyWarns: true };
  }
  return { rule: "downgrade", message, remedy: rollbackRemedy(subject) };
}

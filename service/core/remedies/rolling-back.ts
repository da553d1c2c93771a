import { capitalized } from "../format/text.ts";
import { shortId } from "../format/values.ts";
import { directionOf, type ValueChange } from "../pin-state/value-change.ts";
import type { PinSettings } from "../policy/types.ts";
import { mayRollBack } from "../policy/writers.ts";
import { adviceFor } from "./tools.ts";

/** Such as "a person in rollbackBy (oncall)". */
export function permittedPerson({ rollbackBy }: PinSettings): string {
  return mayRollBack(rollbackBy, undefined) ? "a person" : `a person in rollbackBy (${rollbackBy.join(", ")})`;
}

export function notListed(pusher: string | undefined): string {
  return pusher === undefined ? "this push has no known pusher" : `${pusher} is not one`;
}

/**
 * For automation that asks for an old value. It is never told to declare: a stale cluster that did would land the
 * downgrade, and hold the healthy one out.
 */
export function staleWriterRemedy(change: ValueChange): string {
  const { event, from, to, settings } = change;
  const check = `${capitalized(adviceFor(event.step.writer, to).stale)}.`;
  const person = permittedPerson(settings);
  // There is nothing to revert, and a subject covers no upgrade.
  if (from && directionOf(change) === "up") {
    return `${check} To lower the floor, ${person} can push this value and declare it a rollback.`;
  }
  const bySubject = settings.declare === "subject" ? ', or commit this value with "roll back" in the subject' : "";
  return `${check} To roll back on purpose, ${person} can use "git revert"${bySubject}.`;
}

/** For a person whose change is not declared. */
export function howToDeclare({ event, settings: { rollbackBy } }: ValueChange): string {
  const { writer, forced, partlyDeclaredIn } = event.step;
  if (!mayRollBack(rollbackBy, writer.pusher)) {
    const who = notListed(writer.pusher);
    return `Only a pusher in rollbackBy (${rollbackBy.join(", ")}) can declare "Rollback: <reason>", and ${who}.`;
  }
  const way = forced
    ? 'To roll back by a force push, add "-o rollback=<reason>".'
    : 'To roll back on purpose, add the line "Rollback: <reason>" to the commit message.';
  return partlyDeclaredIn ? `What ${shortId(partlyDeclaredIn)} declares does not cover this change. ${way}` : way;
}

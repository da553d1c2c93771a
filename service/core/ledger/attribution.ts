import type { Writer } from "../policy/types.ts";
import { addressOf } from "./entry.ts";
import type { Step } from "./step.ts";

/** The author of the service's own commits. The name marks it as automation, also when history is read from git alone. */
export const AUTOCOMMIT_AUTHOR = { name: "highwater-bot", email: "highwater-bot@highwater.invalid" };

/** For one of the service's own commits, the writer who asked for each change. */
export type Attribution = { file: string; key: string; writer: Writer }[];

/** Anyone can forge this author, so a match only means that a stored attribution is worth looking up. */
export function hasAutoCommitAuthor({ writer }: Step): boolean {
  return writer.email === AUTOCOMMIT_AUTHOR.email;
}

/** Makes each change count as its original writer's. The service's own commits never declare a rollback. */
export function attributed(step: Step, attribution: Attribution): Step {
  const writers = new Map(attribution.toReversed().map((it) => [addressOf(it), it.writer]));
  const changes = step.changes.map(({ before, after, evidence }) => ({
    before,
    after,
    evidence,
    writer: after && writers.get(addressOf(after)),
  }));
  return { ...step, changes, autocommit: true, declared: undefined, merged: undefined };
}

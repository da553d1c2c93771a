import type { Attribution } from "../../infra/store/ledger-store.ts";
import type { Notes } from "../../infra/store/notes.ts";
import type { Step } from "./step.ts";

/** Its name marks it as automation, also to a ledger that was rebuilt from git alone. */
export const AUTOCOMMIT_AUTHOR = { name: "highwater-bot", email: "highwater-bot@highwater.invalid" };

/** Anyone can type this author. It only says where to look. */
export function hasAutoCommitAuthor({ writer }: Step): boolean {
  return writer.email === AUTOCOMMIT_AUTHOR.email;
}

export function attributed(step: Step, attribution: Attribution): Step {
  const changes = step.changes.map(({ before, after }) => {
    const writer = attribution.find(({ file, key }) => file === after?.file && key === after.key)?.writer;
    return { before, after, writer };
  });
  return { ...step, changes, autocommit: true, declared: undefined };
}

/** Has each change in the service's own commits count as its original writer's. */
export async function withAttribution(notes: Notes<Attribution>, steps: Step[]): Promise<Step[]> {
  const result: Step[] = [];
  for (const step of steps) {
    const attribution = hasAutoCommitAuthor(step) ? await notes.get(step.commit) : undefined;
    result.push(attribution ? attributed(step, attribution) : step);
  }
  return result;
}

import { groupBy } from "../group-by.ts";
import { pinValue } from "../pins/value.ts";
import type { ChangeDeclaration, StepChange } from "./step.ts";

/** A change's value on one side. No value can be mistaken for a pin that is absent. */
function sideOf(pin: StepChange["before"]): string {
  return pin ? `=${pinValue(pin)}` : "";
}

/**
 * What declares the net change of a merge or force push: the declared changes to its pin, if they lead from the value
 * that the branch has to the one that lands. It is as weak as its weakest link, so explicit ones are tried first.
 */
export function declarationAlong(net: StepChange, declared: StepChange[]): ChangeDeclaration | undefined {
  const explicit = declared.filter((it) => it.declared !== undefined);
  const path = pathOf(net, explicit) ?? pathOf(net, declared);
  if (!path) return undefined;
  const subjects = path.flatMap((it) => it.subjects ?? []);
  return subjects.length > 0 ? { subjects } : { declared: path.at(-1)?.declared };
}

function pathOf({ before, after }: StepChange, links: StepChange[]): StepChange[] | undefined {
  const [start, end] = [sideOf(before), sideOf(after)];
  const linksFrom = groupBy(links, (link) => sideOf(link.before));
  // A breadth-first search, which notes the link by which it first reached each value.
  const reachedBy = new Map<string, StepChange>();
  const values = [start];
  for (const value of values) {
    for (const link of linksFrom.get(value) ?? []) {
      const next = sideOf(link.after);
      if (reachedBy.has(next)) continue;
      reachedBy.set(next, link);
      values.push(next);
    }
  }
  const path: StepChange[] = [];
  for (let link = reachedBy.get(end); link; link = reachedBy.get(sideOf(link.before))) {
    path.push(link);
    if (sideOf(link.before) === start) return path.reverse();
  }
  return undefined;
}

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
  const paths = new Map<string, StepChange[]>([[sideOf(before), []]]);
  for (const [value, path] of paths) {
    for (const link of links) {
      if (sideOf(link.before) !== value) continue;
      const next = sideOf(link.after);
      if (next === sideOf(after)) return [...path, link];
      if (!paths.has(next)) paths.set(next, [...path, link]);
    }
  }
  return undefined;
}

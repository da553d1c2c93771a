import type { Step, StepChange } from "../../core/ledger/step.ts";
import { pinValue } from "../../core/pins/value.ts";
import { settingsFor } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import { mayRollBack } from "../../core/policy/writers.ts";
import type { DeclaredChange } from "../../infra/store/forge-store.ts";

export function mayDeclare(policy: Policy, { before, after }: StepChange, who: string | undefined): boolean {
  const pin = after ?? before;
  return pin !== undefined && mayRollBack(settingsFor(policy, pin.file, pin.image).rollbackBy, who);
}

export function mapChanges(steps: Step[], map: (change: StepChange) => StepChange): Step[] {
  return steps.map((step) => ({ ...step, changes: step.changes.map(map) }));
}

function placeOf({ before, after }: StepChange): Pick<DeclaredChange, "file" | "key" | "value"> {
  const { file = "", key = "" } = after ?? before ?? {};
  return { file, key, value: after ? pinValue(after) : "" };
}

function idOfPlace({ file, key, value }: Pick<DeclaredChange, "file" | "key" | "value">): string {
  return JSON.stringify([file, key, value]);
}

/** Equal for changes that give one pin the same value, in whichever commit. */
export function resultingValue(change: StepChange): string {
  return idOfPlace(placeOf(change));
}

export function declaredChangesIn(steps: Step[], policy: Policy): DeclaredChange[] {
  return steps.flatMap(({ changes, writer }) =>
    changes.flatMap((change): DeclaredChange[] => {
      const { declared: reason, subjects, labelled, allowed, declaredBy: by = writer.pusher } = change;
      if (allowed) return [{ ...placeOf(change), allowed, by }];
      if ((reason === undefined && !subjects) || !mayDeclare(policy, change, by)) return [];
      return [{ ...placeOf(change), reason, subjects, labelled, by }];
    }),
  );
}

export function declaresAny(declarations: DeclaredChange[], outcomes: ReadonlySet<string>): boolean {
  return declarations.some((declaration) => outcomes.has(idOfPlace(declaration)));
}

/**
 * Carries a pull request's declarations over to the commits that it becomes. If those take a pin to its declared value
 * in several steps, as after a rebase, each step is declared.
 */
export function withDeclaredChanges(steps: Step[], declarations: DeclaredChange[]): Step[] {
  const byValue = new Map(declarations.toReversed().map((it) => [idOfPlace(it), it]));
  return mapChanges(steps.toReversed(), (change) => {
    const found = byValue.get(resultingValue(change));
    if (found && change.before) byValue.set(resultingValue({ after: change.before }), found);
    if (found?.allowed) return { ...change, allowed: found.allowed };
    // A subject must not take the place of a `Rollback:` line that the merge has of its own.
    if (!found || (found.reason === undefined && change.declared !== undefined)) return change;
    const { reason, subjects, labelled, by } = found;
    return { ...change, declared: reason, subjects, labelled, declaredBy: by };
  }).reverse();
}

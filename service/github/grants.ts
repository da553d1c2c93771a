import type { Step, StepChange } from "../history/step.ts";
import { settingsFor } from "../policy/settings.ts";
import type { Policy } from "../policy/types.ts";
import { mayRollBack } from "../policy/writers.ts";
import { pinValue } from "../rules/move.ts";
import { type Grant, ROLLBACK_LABEL } from "./site.ts";

function mayDeclare(policy: Policy, { before, after }: StepChange, who: string | undefined): boolean {
  const pin = after ?? before;
  return pin !== undefined && mayRollBack(settingsFor(policy, pin.file, pin.image).rollbackBy, who);
}

function mapChanges(steps: Step[], map: (change: StepChange) => StepChange): Step[] {
  return steps.map((step) => ({ ...step, changes: step.changes.map(map) }));
}

/** The label declares each change for which the one who added it is in `rollbackBy`. */
export function withLabel(steps: Step[], policy: Policy, labeller: string | undefined): Step[] {
  const declared = `the label "${ROLLBACK_LABEL}"${labeller ? `, added by ${labeller}` : ""}`;
  return mapChanges(steps, (change) =>
    mayDeclare(policy, change, labeller) ? { ...change, declared, declaredBy: labeller } : change,
  );
}

function placeOf({ before, after }: StepChange): Pick<Grant, "file" | "key" | "value"> {
  const { file = "", key = "" } = after ?? before ?? {};
  return { file, key, value: after ? pinValue(after) : "" };
}

export function grantsIn(steps: Step[], policy: Policy): Grant[] {
  return steps.flatMap(({ changes, writer }) =>
    changes.flatMap((change) => {
      const by = change.declaredBy ?? writer.pusher;
      if (change.declared === undefined || !mayDeclare(policy, change, by)) return [];
      return [{ ...placeOf(change), reason: change.declared, by }];
    }),
  );
}

export function grantFor(change: StepChange, grants: Grant[]): Grant | undefined {
  const { file, key, value } = placeOf(change);
  return grants.find((grant) => grant.file === file && grant.key === key && grant.value === value);
}

/** Carries a pull request's declarations over to the commits that it becomes. */
export function withGrants(steps: Step[], grants: Grant[]): Step[] {
  return mapChanges(steps, (change) => {
    const grant = grantFor(change, grants);
    return grant ? { ...change, declared: grant.reason, declaredBy: grant.by } : change;
  });
}

import type { Step, StepChange } from "../../core/ledger/step.ts";
import { pinValue } from "../../core/pin-state/value-change.ts";
import { settingsFor } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import { mayRollBack } from "../../core/policy/writers.ts";
import type { DeclaredChange } from "../../infra/store/forge-store.ts";

export const ROLLBACK_LABEL = "rollback";

function mayDeclare(policy: Policy, { before, after }: StepChange, who: string | undefined): boolean {
  const pin = after ?? before;
  return pin !== undefined && mayRollBack(settingsFor(policy, pin.file, pin.image).rollbackBy, who);
}

function mapChanges(steps: Step[], map: (change: StepChange) => StepChange): Step[] {
  return steps.map((step) => ({ ...step, changes: step.changes.map(map) }));
}

/** Declares a rollback on each change whose `rollbackBy` matches the labeller. */
export function withLabel(steps: Step[], policy: Policy, labeller: string | undefined): Step[] {
  const declared = `the label "${ROLLBACK_LABEL}"${labeller ? `, added by ${labeller}` : ""}`;
  return mapChanges(steps, (change) =>
    mayDeclare(policy, change, labeller) ? { ...change, declared, declaredBy: labeller } : change,
  );
}

function placeOf({ before, after }: StepChange): Pick<DeclaredChange, "file" | "key" | "value"> {
  const { file = "", key = "" } = after ?? before ?? {};
  return { file, key, value: after ? pinValue(after) : "" };
}

export function declaredChangesIn(steps: Step[], policy: Policy): DeclaredChange[] {
  return steps.flatMap(({ changes, writer }) =>
    changes.flatMap((change) => {
      const by = change.declaredBy ?? writer.pusher;
      if (change.declared === undefined || !mayDeclare(policy, change, by)) return [];
      return [{ ...placeOf(change), reason: change.declared, by }];
    }),
  );
}

export function declaredChangeFor(change: StepChange, declarations: DeclaredChange[]): DeclaredChange | undefined {
  const { file, key, value } = placeOf(change);
  return declarations.find(
    (declaration) => declaration.file === file && declaration.key === key && declaration.value === value,
  );
}

/** Carries a pull request's declarations over to the commits that it becomes. */
export function withDeclaredChanges(steps: Step[], declarations: DeclaredChange[]): Step[] {
  return mapChanges(steps, (change) => {
    const declaration = declaredChangeFor(change, declarations);
    return declaration ? { ...change, declared: declaration.reason, declaredBy: declaration.by } : change;
  });
}

export function isRollbackLabel(label: { name: string } | null | undefined): boolean {
  return label?.name.toLowerCase() === ROLLBACK_LABEL;
}

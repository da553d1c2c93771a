import { shortId } from "../../core/format/values.ts";
import type { Step } from "../../core/ledger/step.ts";
import type { Policy } from "../../core/policy/types.ts";
import { mayRollBack } from "../../core/policy/writers.ts";
import { declaredChangesIn, mapChanges, mayDeclare, withDeclaredChanges } from "./declared-changes.ts";
import { readPullRequest } from "./pull-request.ts";
import type { CommitSource } from "./session.ts";

export const ROLLBACK_LABEL = "rollback";

export interface RollbackLabel {
  /** Who added it, if that is known. */
  by: string | undefined;
  /** The pull request's head at that time. If that is not known, the label covers nothing. */
  head: string | undefined;
}

export function isRollbackLabel(label: { name: string } | null | undefined): boolean {
  return label?.name.toLowerCase() === ROLLBACK_LABEL;
}

/** A branch's tip at a time, from its pushes with the newest first. */
export function tipAt(pushes: { after: string; time: number }[], time: number): string | undefined {
  return pushes.find((push) => push.time <= time)?.after || undefined;
}

/**
 * Declares the changes of a pull request that give a pin the value which it had there when the label was added, where
 * `rollbackBy` matches the labeller. So a rebase keeps the label, and a later push cannot ride on it.
 */
export async function withLabel(
  source: CommitSource,
  steps: Step[],
  policy: Policy,
  { base, head, label }: { base: string; head: string; label: RollbackLabel },
): Promise<Step[]> {
  const { by } = label;
  const declared = `the label "${ROLLBACK_LABEL}"${by ? `, added by ${by}` : ""}`;
  const labelAll = (all: Step[]): Step[] =>
    mapChanges(all, (change) =>
      mayDeclare(policy, change, by)
        ? { ...change, declared, subjects: undefined, labelled: true, declaredBy: by }
        : change,
    );
  if (label.head === head) return labelAll(steps);
  const earlier = label.head ? labelAll(await readPullRequest(source, base, label.head, policy)) : [];
  return withDeclaredChanges(
    steps,
    declaredChangesIn(earlier, policy).filter(({ labelled }) => labelled),
  );
}

/** Why a pull request with this label can still be refused. */
export function labelNote({ by, head: labelled }: RollbackLabel, head: string, rollbackBy: string[]): string {
  const name = `The label "${ROLLBACK_LABEL}"`;
  if (!mayRollBack(rollbackBy, by)) {
    return `${name} does not count: ${by ?? "whoever added it"} is not known to be in rollbackBy.`;
  }
  if (labelled === head)
    return `${name} counts only where rollbackBy admits ${by ?? "everyone"}, and ends a hold only if a person added it.`;
  const cause = labelled
    ? `covers only the values that the pull request had when it was added, at ${shortId(labelled)}`
    : "does not count, since it is not known what the pull request held when it was added";
  return `${name} ${cause}. To cover it as it is now, remove the label and add it again.`;
}

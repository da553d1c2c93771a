import { type BranchDecision, decidePush } from "../app/gate/decide.ts";
import { declaredChangesIn, withDeclaredChanges, withLabel } from "../app/gate/declared-changes.ts";
import type { RepoState } from "../app/gate/repo-state.ts";
import { OverLimit, type Push } from "../app/gate/session.ts";
import { withCurrentLines } from "../app/history/current-lines.ts";
import { verdictOf } from "../core/judge/finding.ts";
import type { Step } from "../core/ledger/step.ts";
import { mayRollBack } from "../core/policy/writers.ts";
import { merge, whyNotMerged } from "../infra/git/merge.ts";
import { hasAncestor } from "../infra/git/revisions.ts";
import type { MergeCandidate } from "./candidates.ts";
import { fetchRefs, type ReconcileContext, sessionOf } from "./context.ts";
import type { CheckReport } from "./github/check-run.ts";
import { type DeclaredChange, ROLLBACK_LABEL } from "./github/repo.ts";
import { asOwn } from "./own-branch.ts";

export interface JudgedCandidate {
  report: CheckReport;
  grants: DeclaredChange[];
  ruling?: BranchDecision;
}

/** What the pull requests in a group's queue have declared. */
export async function queuedDeclarations(
  { notes }: ReconcileContext,
  { queued = [] }: MergeCandidate,
): Promise<DeclaredChange[]> {
  const checks = await Promise.all(queued.map((pull) => notes.checks.get(pull)));
  return checks.flatMap((check) => check?.grants ?? []);
}

/** Judges what landing a proposal would do to its base as it is now. */
export async function judgeCandidate(
  round: ReconcileContext,
  known: RepoState,
  tips: Map<string, string>,
  proposal: MergeCandidate,
): Promise<JudgedCandidate> {
  const { clone } = round;
  const { head, base, label, queued } = proposal;
  const undecided = (cause: string): JudgedCandidate => ({
    report: { head, base, findings: [], notes: [], undecided: cause },
    grants: [],
  });
  const old = tips.get(base);
  if (!old) return undecided(`The branch ${base} does not exist.`);
  if (!(await clone.repository.findCommit(head))) await fetchRefs(round, [`+${proposal.ref}:${proposal.ref}`]);
  const [tipCommit] = await clone.repository.commits([head]);

  // A queue's group already is the commits that will land. A pull request lands as one step.
  const isAsItIs = queued !== undefined && (await hasAncestor(clone.path, head, old));
  const merged = isAsItIs ? ({ kind: "merged", commit: head } as const) : await merge(clone.path, old, head);
  if (merged.kind !== "merged") return undecided(whyNotMerged(merged));

  const amend = async (read: Step[]): Promise<Step[]> => {
    const steps = isAsItIs
      ? read
      : read.map((step) => ({ ...step, commit: head, writer: { ...step.writer, ...tipCommit?.author } }));
    if (!queued) return label ? withLabel(steps, known.policy, label.by) : steps;
    return withDeclaredChanges(await asOwn(round, base, steps, false), await queuedDeclarations(round, proposal));
  };
  const push: Push = {
    updates: [{ branch: base, old, tip: merged.commit }],
    pusher: proposal.pusher,
    declared: undefined,
    amend,
  };
  try {
    const [ruling] = (await decidePush(sessionOf(round, tips), known, push)).branches;
    if (!ruling) return undecided(`The branch ${base} has no history to judge by.`);
    const findings = await withCurrentLines(clone.repository, head, ruling.findings);
    const report = { head, base, findings, notes: notesOn(known, proposal, ruling) };
    return { report, ruling, grants: queued ? [] : declaredChangesIn(ruling.steps, known.policy) };
  } catch (error) {
    if (error instanceof OverLimit) return undecided(error.message);
    throw error;
  }
}

function notesOn(
  { policy, invalid }: RepoState,
  { base, label, queued }: MergeCandidate,
  { findings }: BranchDecision,
): string[] {
  const isRefused = verdictOf(findings) === "refuse";
  const notes = [
    isRefused
      ? `Merging this into ${base} as it is now is refused.`
      : `This may merge into ${base}. It is judged again whenever ${base} moves.`,
  ];
  if (isRefused && label && !mayRollBack(policy.rollbackBy, label.by)) {
    notes.push(
      `The label "${ROLLBACK_LABEL}" does not count: ${label.by ?? "whoever added it"} is not known to be in rollbackBy.`,
    );
  } else if (isRefused && !label && !queued && findings.some(({ rule }) => rule !== "policy")) {
    notes.push(`If this is a rollback, someone in rollbackBy can add the label "${ROLLBACK_LABEL}".`);
  }
  if (invalid) notes.push(`The policy file is invalid, so the last valid one holds: ${invalid.problem}`);
  return notes;
}

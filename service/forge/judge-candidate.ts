import { randomUUID } from "node:crypto";
import { type BranchDecision, ledgerAt } from "../app/gate/decide.ts";
import { declaredChangesIn, ROLLBACK_LABEL, withDeclaredChanges, withLabel } from "../app/gate/declared-changes.ts";
import { withAttribution } from "../app/gate/judge-commits.ts";
import { CannotMerge, judgeMerge } from "../app/gate/judge-merge.ts";
import { serviceTarget } from "../app/gate/prepare-judge.ts";
import type { RepoState } from "../app/gate/repo-state.ts";
import { OverLimit } from "../app/gate/session.ts";
import { withCurrentLines } from "../app/history/current-lines.ts";
import { verdictOf } from "../core/judge/finding.ts";
import type { Step } from "../core/ledger/step.ts";
import { mayRollBack } from "../core/policy/writers.ts";
import type { DeclaredChange } from "../infra/store/forge-store.ts";
import { fetchRefs, type MergeCandidate, type ReconcileContext, sessionOf } from "./context.ts";
import { attributeSent } from "./own-branch.ts";
import type { CheckReport } from "./report.ts";

export interface JudgedCandidate {
  report: CheckReport;
  declarations: DeclaredChange[];
  decision?: BranchDecision;
}

/** What the pull requests in a group's queue have declared. */
export async function queuedDeclarations(
  { store }: ReconcileContext,
  { queued = [] }: MergeCandidate,
): Promise<DeclaredChange[]> {
  const checks = await Promise.all(queued.map((pull) => store.check(pull)));
  return checks.flatMap((check) => check?.declarations ?? []);
}

/** Judges what landing a candidate would do to its base as it is now. */
export async function judgeCandidate(
  context: ReconcileContext,
  state: RepoState,
  tips: Map<string, string>,
  candidate: MergeCandidate,
): Promise<JudgedCandidate> {
  const { clone, handle } = context;
  const { head, base, label, queued } = candidate;
  const undecided = (cause: string): JudgedCandidate => ({
    report: { head, base, findings: [], notes: [], undecided: cause },
    declarations: [],
  });
  const old = tips.get(base);
  if (!old) return undecided(`The branch ${base} does not exist.`);
  if (!(await clone.repository.findCommit(head))) await fetchRefs(context, [`+${candidate.ref}:${candidate.ref}`]);
  const { store } = handle.ledgers;
  const session = sessionOf(context, tips);
  const amend = async (steps: Step[]): Promise<Step[]> => {
    if (!queued) return withAttribution(store, label ? withLabel(steps, state.policy, label.by) : steps);
    const declarations = await queuedDeclarations(context, candidate);
    return withAttribution(store, withDeclaredChanges(await attributeSent(context, base, steps, false), declarations));
  };
  // A merge group's commits land as they are. A pull request lands as one step.
  const request = { base: old, head, mayFastForward: queued !== undefined, pusher: candidate.pusher, amend };
  try {
    const judgement = await judgeMerge(session, { ...request, customPins: state.policy.pins }, async () =>
      serviceTarget(store, state, base, await ledgerAt(session, state, base, old)),
    );
    const decision = { ...judgement, id: randomUUID(), branch: base, base: old, tip: head };
    const findings = await withCurrentLines(clone.repository, head, decision.findings, state.policy.pins);
    const report = { head, base, findings, notes: notesOn(state, candidate, decision) };
    return { report, decision, declarations: queued ? [] : declaredChangesIn(decision.steps, state.policy) };
  } catch (error) {
    if (error instanceof OverLimit || error instanceof CannotMerge) return undecided(error.message);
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

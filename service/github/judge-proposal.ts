import { decide, type Ruling } from "../gate/decide.ts";
import type { Survey } from "../gate/survey.ts";
import { OverLimit, type Push } from "../gate/types.ts";
import { contains } from "../git/ancestry.ts";
import { merge, whyNotMerged } from "../git/merge.ts";
import { withCurrentLines } from "../history/current-lines.ts";
import type { Step } from "../history/step.ts";
import { mayRollBack } from "../policy/writers.ts";
import { verdictOf } from "../rules/finding.ts";
import type { Report } from "./check-run.ts";
import { grantsIn, withGrants, withLabel } from "./grants.ts";
import { asOwn } from "./own-branch.ts";
import type { Proposal } from "./proposals.ts";
import { fetchRefs, type Round, visitOf } from "./round.ts";
import { type Grant, ROLLBACK_LABEL } from "./site.ts";

export interface Judged {
  report: Report;
  grants: Grant[];
  ruling?: Ruling;
}

/** What the pull requests in a group's queue have declared. */
export async function queuedGrants({ notes }: Round, { queued = [] }: Proposal): Promise<Grant[]> {
  const checks = await Promise.all(queued.map((pull) => notes.checks.get(pull)));
  return checks.flatMap((check) => check?.grants ?? []);
}

/** Judges what landing a proposal would do to its base as it is now. */
export async function judgeProposal(
  round: Round,
  known: Survey,
  tips: Map<string, string>,
  proposal: Proposal,
): Promise<Judged> {
  const { clone } = round;
  const { head, base, label, queued } = proposal;
  const undecided = (cause: string): Judged => ({
    report: { head, base, findings: [], notes: [], undecided: cause },
    grants: [],
  });
  const old = tips.get(base);
  if (!old) return undecided(`The branch ${base} does not exist.`);
  if (!(await clone.repository.findCommit(head))) await fetchRefs(round, [`+${proposal.ref}:${proposal.ref}`]);
  const [tipCommit] = await clone.repository.commits([head]);

  // A queue's group already is the commits that will land. A pull request lands as one step.
  const isAsItIs = queued !== undefined && (await contains(clone.path, head, old));
  const merged = isAsItIs ? ({ kind: "merged", commit: head } as const) : await merge(clone.path, old, head);
  if (merged.kind !== "merged") return undecided(whyNotMerged(merged));

  const amend = async (read: Step[]): Promise<Step[]> => {
    const steps = isAsItIs
      ? read
      : read.map((step) => ({ ...step, commit: head, writer: { ...step.writer, ...tipCommit?.author } }));
    if (!queued) return label ? withLabel(steps, known.policy, label.by) : steps;
    return withGrants(await asOwn(round, base, steps, false), await queuedGrants(round, proposal));
  };
  const push: Push = {
    updates: [{ branch: base, old, tip: merged.commit }],
    pusher: proposal.pusher,
    declared: undefined,
    amend,
  };
  try {
    const [ruling] = (await decide(visitOf(round, tips), known, push)).rulings;
    if (!ruling) return undecided(`The branch ${base} has no history to judge by.`);
    const findings = await withCurrentLines(clone.repository, head, ruling.findings);
    const report = { head, base, findings, notes: notesOn(known, proposal, ruling) };
    return { report, ruling, grants: queued ? [] : grantsIn(ruling.steps, known.policy) };
  } catch (error) {
    if (error instanceof OverLimit) return undecided(error.message);
    throw error;
  }
}

function notesOn({ policy, invalid }: Survey, { base, label, queued }: Proposal, { findings }: Ruling): string[] {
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

import { randomUUID } from "node:crypto";
import { type BranchDecision, ledgerAt } from "../app/gate/decide.ts";
import { declaredChangesIn, withDeclaredChanges } from "../app/gate/declared-changes.ts";
import { withAttribution } from "../app/gate/judge-commits.ts";
import { CannotMerge, judgeMerge } from "../app/gate/judge-merge.ts";
import { ownCommitsOf } from "../app/gate/own-commits.ts";
import { serviceTarget } from "../app/gate/prepare-judge.ts";
import { asPersons, runsByPull, withPusher } from "../app/gate/pull-request.ts";
import type { RepoState } from "../app/gate/repo-state.ts";
import { labelNote, ROLLBACK_LABEL, withLabel } from "../app/gate/rollback-label.ts";
import { OverLimit } from "../app/gate/session.ts";
import { withCurrentLines } from "../app/history/current-lines.ts";
import { type Finding, verdictOf } from "../core/judge/finding.ts";
import { LACKS_EVIDENCE } from "../core/judge/text.ts";
import type { Step } from "../core/ledger/step.ts";
import { policyWarnings } from "../core/policy-file/in-force.ts";
import type { StoredCheck } from "../infra/store/forge-store.ts";
import { fetchCommit, fetchRefs, type MergeCandidate, type ReconcileContext, sessionOf } from "./context.ts";
import { proposalOf } from "./merged-pulls.ts";
import { attributeSent } from "./own-branch.ts";
import type { CheckReport } from "./report.ts";

/** What a pull request's check leaves for its merge. */
type Kept = Pick<StoredCheck, "declarations" | "proposal">;

export interface JudgedCandidate extends Kept {
  report: CheckReport;
  decision?: BranchDecision;
}

/** What the checks of the pull requests in a group's queue have left, by the last commit that each has become. */
export async function queuedPulls(
  { store }: ReconcileContext,
  { queued = [] }: MergeCandidate,
): Promise<[string, Kept][]> {
  const checks = await Promise.all(queued.map(({ subject }) => store.check(subject)));
  return queued.map(({ commit }, index) => {
    const { declarations = [], proposal } = checks[index] ?? {};
    return [commit, { declarations, proposal }];
  });
}

async function asQueued(context: ReconcileContext, group: MergeCandidate, read: Step[]): Promise<Step[]> {
  const pulls = new Map(await queuedPulls(context, group));
  const declarations = [...pulls.values()].flatMap((it) => it.declarations);
  return runsByPull(await attributeSent(context, group.base, read, false), pulls).flatMap(({ steps, pull }) => {
    const [declared, person] = [withDeclaredChanges(steps, declarations), pull?.proposal?.person];
    return person ? asPersons(declared, person) : declared;
  });
}

/** Judges what landing a candidate would do to its base as it is now. */
export async function judgeCandidate(
  context: ReconcileContext,
  state: RepoState,
  tips: Map<string, string>,
  candidate: MergeCandidate,
): Promise<JudgedCandidate> {
  const { clone, handle } = context;
  const { head, base, queued, below = [] } = candidate;
  const undecided = (cause: string): JudgedCandidate => ({
    report: { head, base, findings: [], notes: [], undecided: cause },
    declarations: [],
  });
  const old = tips.get(base);
  if (!old) return undecided(`The branch ${base} does not exist.`);
  const layers = [...below, candidate];
  for (const { head, ref } of layers) {
    if (!(await clone.repository.findCommit(head))) await fetchRefs(context, [`+${ref}:${ref}`]);
  }
  const { store } = handle.ledgers;
  const session = sessionOf(context, tips);
  const amend = async (steps: Step[]): Promise<Step[]> => {
    if (queued) return withAttribution(store, await asQueued(context, candidate, steps));
    const amended: Step[] = [];
    for (const { steps: run, pull = candidate } of runsByPull(steps, new Map(layers.map((it) => [it.head, it])))) {
      const { head, label, pusher } = pull;
      const pushed = withPusher(run, pusher);
      // A rebase may have replaced the commit that was labelled.
      if (label?.head) await fetchCommit(context, label.head);
      amended.push(...(label ? await withLabel(session, pushed, state.policy, { base: old, head, label }) : pushed));
    }
    return withAttribution(store, amended);
  };
  // A merge group's commits land as they are. A pull request lands as one step, after those below it.
  const heads = { base: old, head, below: below.map((it) => it.head) };
  const own = ownCommitsOf(session, base, old, [head]);
  const request = { ...heads, mayFastForward: queued !== undefined, pusher: candidate.pusher, amend };
  try {
    const judgement = await judgeMerge(session, { ...request, customPins: state.policy.pins }, async () =>
      serviceTarget(handle, state, base, await ledgerAt(session, state, base, old), { own }),
    );
    const decision = { ...judgement, id: randomUUID(), branch: base, base: old, tip: head };
    const findings = await withCurrentLines(clone.repository, head, decision.findings, state.policy.pins);
    const lacking = verdictOf(findings) === "undecided" ? LACKS_EVIDENCE : undefined;
    const report = { head, base, findings, notes: notesOn(state, candidate, decision), undecided: lacking };
    if (queued) return { report, decision, declarations: [] };
    const declarations = declaredChangesIn(decision.steps, state.policy);
    return { report, decision, declarations, proposal: proposalOf(decision, state.policy, candidate.hookId) };
  } catch (error) {
    if (error instanceof OverLimit || error instanceof CannotMerge) return undecided(error.message);
    throw error;
  }
}

function notesOn(
  state: RepoState,
  { head, base, label, queued, below = [] }: MergeCandidate,
  { findings }: BranchDecision,
): string[] {
  const sentences = {
    refuse: `Merging this into ${base} as it is now is refused.`,
    undecided: "It is judged again each minute.",
    accept: `This may merge into ${base}. It is judged again whenever ${base} moves.`,
  };
  const notes = [sentences[verdictOf(findings)]];
  const refused = findings.filter(({ level }) => level === "refuse");
  for (const { subject, head: lower } of below) {
    const outcome = refused.some(({ commit }) => commit === lower) ? "is refused" : "is judged with it";
    notes.push(`Pull request #${subject} lands before it, and ${outcome}.`);
  }
  const own = refused.filter(({ commit }) => !below.some((it) => it.head === commit));
  // A label would not let an upgrade through a lock or a freeze.
  const isPassedByLabel = ({ rule, order }: Finding): boolean =>
    rule === "lock" || rule === "freeze"
      ? order === "down" || order === "unordered"
      : rule !== "policy" && rule !== "missing";
  const rules = new Set(own.filter(isPassedByLabel).map(({ rule }) => rule));
  if (rules.size > 0 && label) notes.push(labelNote(label, head, state.policy.rollbackBy));
  else if (rules.size > 0 && !queued) {
    const purpose = rules.has("hold") ? "To end the hold, a person" : "If this is a rollback, someone";
    notes.push(`${purpose} in rollbackBy can add the label "${ROLLBACK_LABEL}".`);
  }
  return [...notes, ...policyWarnings(state)];
}

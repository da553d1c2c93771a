import { type BranchDecision, decidePush } from "../app/gate/decide.ts";
import { runsByPull } from "../app/gate/pull-request.ts";
import type { RepoState } from "../app/gate/repo-state.ts";
import { type BranchUpdate, NeedsFreshTips, OverLimit, type Push, type RepoSession } from "../app/gate/session.ts";
import { withCurrentLines } from "../app/history/current-lines.ts";
import { verdictOf } from "../core/judge/finding.ts";
import { asUnjudged, type Step } from "../core/ledger/step.ts";
import { isGuarded } from "../core/policy/settings.ts";
import { confirmHolds } from "../core/remedies/hold-notice.ts";
import type { ForgePush } from "../infra/store/forge-store.ts";
import { type ReconcileContext, sessionOf } from "./context.ts";
import { withMergedPulls } from "./merged-pulls.ts";
import { attributeSent } from "./own-branch.ts";
import { pushFrom, startingPoints } from "./pushes.ts";

/** Brings the ledgers up to the forge's branches push by push, and judges each push that it finds. */
export async function followBranches(context: ReconcileContext, tips: Map<string, string>): Promise<RepoState> {
  const { store, lease, defaultBranch } = context;
  const { reached, gone } = await startingPoints(context, tips);
  const session = sessionOf(context, reached, gone);
  let state = await catchUp(context, session);
  for (const branch of new Set([state.policyBranch, ...tips.keys()])) {
    const tip = tips.get(branch);
    if (!tip || !isGuarded(state.policy, branch, defaultBranch)) continue;
    const visited = new Set<string | undefined>();
    while (reached.get(branch) !== tip) {
      const old = reached.get(branch);
      // Force pushes back and forth could form a cycle.
      const push = visited.has(old) ? undefined : await pushFrom(context, branch, old, tip);
      visited.add(old);
      await judgeLanded(context, session, state, { branch, old, tip: push?.after ?? tip }, push);
      reached.set(branch, push?.after ?? tip);
      await store.deletePush(branch, old ?? "");
      state = await catchUp(context, session);
    }
  }
  await lease.confirm();
  await store.saveProgress({ branches: [...tips.keys()] });
  return state;
}

async function catchUp({ gate, lease }: ReconcileContext, session: RepoSession): Promise<RepoState> {
  session.view.knownLengths.clear();
  for (;;) {
    // Only the holder of this job moves these ledgers. So while it has the lease, its tips cannot be stale.
    await lease.confirm();
    try {
      return await gate.catchUp(session);
    } catch (error) {
      if (!(error instanceof NeedsFreshTips)) throw error;
      session.view.knownLengths.set(error.branch, error.length);
    }
  }
}

async function judgeLanded(
  context: ReconcileContext,
  session: RepoSession,
  state: RepoState,
  update: BranchUpdate & { tip: string },
  reported: ForgePush | undefined,
): Promise<void> {
  const { decisionLog, linkTo, handle, lease } = context;
  const { branch, tip } = update;
  const push: Push = {
    updates: [update],
    pusher: reported?.pusher,
    time: reported?.time,
    async amend(read): Promise<Step[]> {
      const steps = await attributeSent(context, branch, await withQueuePushers(context, read), true);
      return withMergedPulls(context, branch, steps, reported !== undefined);
    },
  };
  const notes = [
    `This commit reached ${branch} without a passing check. Highwater could not stop it, and judged it afterwards.`,
  ];
  const check = { head: tip, base: branch, notes };
  let decision: BranchDecision | undefined;
  try {
    [decision] = (await decidePush(session, state, push)).branches;
  } catch (error) {
    if (!(error instanceof OverLimit)) throw error;
    await context.postCheckLater({ ...check, findings: [], undecided: error.message });
  }
  // No push is known to have rewound the branch, so a restore may have. Catching up records that as unseen.
  if (!decision || (!reported && update.old && decision.steps[0]?.forced)) return;
  const verdict = verdictOf(decision.findings);
  confirmHolds(decision.findings);
  // A run that has lost its lease has stale tips, and would mistake the other run's progress for a force push.
  await lease.confirm();
  const id = await decisionLog.write(
    { repository: handle.name, source: "landed", verdict, state, push },
    decision,
    false,
  );
  if (verdict !== "accept") {
    const findings = await withCurrentLines(session.repository, tip, decision.findings, state.policy.pins);
    await context.postCheckLater({ ...check, findings, link: linkTo(`/decisions/${id}`) });
  }
  const steps = verdict === "accept" ? decision.steps : asUnjudged(decision.steps);
  await handle.ledgers.append(branch, state.ledgers.get(branch), { ...decision, steps });
}

/** The merge queue's account pushes each group. This restores the pusher that each commit was judged with. */
async function withQueuePushers({ forge, store }: ReconcileContext, steps: Step[]): Promise<Step[]> {
  if (!forge.queue) return steps;
  const groups = new Map((await store.groups()).map((it) => [it.head, it]));
  return runsByPull(steps, groups).flatMap(({ steps: run, pull: group }) =>
    run.map((step) =>
      group && step.writer.pusher === forge.queue?.pusher
        ? { ...step, writer: { ...step.writer, pusher: group.pusher } }
        : step,
    ),
  );
}

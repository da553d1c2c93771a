import { type IntakeContext, intakesOf, takeIntakePush } from "../app/autocommit/intake.ts";
import { type IntakeReport, leadingTo } from "../app/autocommit/intake-order.ts";
import type { RepoState } from "../app/gate/repo-state.ts";
import { tipAt } from "../app/gate/rollback-label.ts";
import type { ForgePush } from "../infra/store/forge-store.ts";
import { fetchCommit, type ReconcileContext, sessionOf } from "./context.ts";
import { reportedPushes, tipsBeforeFirstWebhook } from "./pushes.ts";

/** A push that nothing ties to the branch as it was last seen may be from before it was an intake branch. */
const RECENT_MS = 60 * 60_000;

/** A branch when it was last seen, and now. A tip is absent while the branch does not exist. */
interface BranchMove {
  branch: string;
  old: string | undefined;
  tip: string | undefined;
}

/** Queues the pushes to intake branches since the last run. What a branch already had when first seen is ignored. */
export async function recordIntakePushes(
  context: ReconcileContext,
  state: RepoState,
  tips: Map<string, string>,
): Promise<void> {
  const { store, lease } = context;
  const { policy } = state;
  const { intakeTips: last } = await store.progress();
  const from = new Map(last ?? (policy.intake.length > 0 ? await tipsBeforeFirstWebhook(context, tips) : tips));
  const reached = new Map(tips);
  const intake = intakeContextOf(context, state, tips);
  // A webhook may be all that is left of a branch that was deleted.
  const reported = new Set((await store.pushes()).map(({ branch }) => branch));
  for (const branch of new Set([...tips.keys(), ...from.keys(), ...reported])) {
    const [old, tip] = [from.get(branch), tips.get(branch)];
    if ((old === tip && !reported.has(branch)) || intakesOf(policy, branch).length === 0) continue;
    if (await recordBranch(context, intake, { branch, old, tip })) continue;
    // The forge has not yet reported who pushed, so keep the old tip for the next run.
    if (old) reached.set(branch, old);
    else reached.delete(branch);
  }
  if (JSON.stringify(last) === JSON.stringify([...reached])) return;
  await lease.confirm();
  await store.saveProgress({ intakeTips: [...reached] });
}

function intakeContextOf(context: ReconcileContext, state: RepoState, tips: Map<string, string>): IntakeContext {
  const { forge, handle, autoCommits: store } = context;
  const recorded = new Map<string, ForgePush[]>();
  return {
    source: sessionOf(context, tips),
    handle,
    state,
    store,
    // The forge says who made each push, so none counts as another's.
    takesUnreported: false,
    // The ledger has a push at the time when its webhook came, which may be much later.
    async tipAt(branch, time): Promise<string | undefined> {
      const pushes = recorded.get(branch) ?? (await forge.recentPushes(branch));
      recorded.set(branch, pushes);
      return tipAt(pushes, time - 1);
    },
  };
}

/** Returns false while it is not known who brought the branch to its tip. */
async function recordBranch(context: ReconcileContext, intake: IntakeContext, move: BranchMove): Promise<boolean> {
  const { forge, store, lease } = context;
  const { branch, old, tip } = move;
  const reported = await reportedPushes(context, branch);
  const read = await intake.store.intakeProgress(branch);
  const recorded = await forge.recentPushes(branch);
  const pushes = newPushes(move, read?.tip, recorded, reported);
  for (const push of pushes) {
    for (const commit of [push.tip, push.old]) if (commit) await fetchCommit(context, commit);
    await lease.confirm();
    // The other pushes may have come after the fetch, so its tip says nothing of them.
    await takeIntakePush(intake, { ...push, laterTip: push.tip === tip ? tip : undefined });
  }
  const isComplete = [undefined, old, read?.tip, ...pushes.map((push) => push.tip)].includes(tip);
  if (isComplete) for (const { before } of reported) await store.deletePush(branch, before);
  return isComplete;
}

/**
 * The pushes that may be new, oldest first as far as that is known. `recorded` is the forge's own list, which may lag
 * or be hidden, and `reported` are the webhooks, which may be lost. Both are newest first.
 */
function newPushes(
  { branch, old, tip }: BranchMove,
  readTip: string | undefined,
  recorded: ForgePush[],
  reported: ForgePush[],
): IntakeReport[] {
  const isRecent = ({ time }: ForgePush): boolean => time > Date.now() - RECENT_MS;
  const reportOf = ({ before, after, pusher }: ForgePush): IntakeReport => {
    // A webhook's time is only when it came.
    const time = recorded.find((it) => it.before === before && it.after === after)?.time;
    return { branch, old: before || undefined, tip: after, pusher, time };
  };
  const seenAt = recorded.findIndex(({ after }) => after === (old ?? readTip));
  // When a branch that exists is first read, only what came after its old tip is new.
  const mayBeNew = (push: ForgePush): boolean =>
    push.before === old || ((readTip !== undefined || old === undefined) && isRecent(push));
  const listed = seenAt >= 0 ? recorded.slice(0, seenAt) : recorded.filter(mayBeNew);
  const all = [
    ...listed.toReversed().map(reportOf),
    ...leadingTo(tip, [...recorded, ...reported].map(reportOf), old),
    ...reported.filter(mayBeNew).toReversed().map(reportOf),
  ];
  return [...new Map(all.filter((push) => push.tip).map((push) => [`${push.old} ${push.tip}`, push])).values()];
}

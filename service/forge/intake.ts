import { intakesOf } from "../app/autocommit/intake.ts";
import type { Policy } from "../core/policy/types.ts";
import type { ForgePush } from "../infra/store/forge-store.ts";
import { fetchCommit, type ReconcileContext } from "./context.ts";
import { reportedPushes, tipsBeforeFirstWebhook } from "./pushes.ts";

/** Stores the pushes to intake branches since the last run. What a branch already had when first seen is ignored. */
export async function recordIntakePushes(
  context: ReconcileContext,
  policy: Policy,
  tips: Map<string, string>,
): Promise<void> {
  const { store, lease } = context;
  const { intakeTips: last } = await store.progress();
  const from = new Map(last ?? (policy.intake.length > 0 ? await tipsBeforeFirstWebhook(context, tips) : tips));
  const reached = new Map(tips);
  for (const [branch, tip] of tips) {
    const old = from.get(branch);
    if (old === tip || intakesOf(policy, branch).length === 0) continue;
    if (await recordBranch(context, branch, old, tip)) continue;
    // The forge has not yet reported who pushed, so keep the old tip for the next run.
    if (old) reached.set(branch, old);
    else reached.delete(branch);
  }
  if (JSON.stringify(last) === JSON.stringify([...reached])) return;
  await lease.confirm();
  await store.saveProgress({ intakeTips: [...reached] });
}

async function recordBranch(
  context: ReconcileContext,
  branch: string,
  old: string | undefined,
  tip: string,
): Promise<boolean> {
  const { forge, autoCommits, handle, lease, log } = context;
  const reported = await reportedPushes(context, branch);
  let pushes = leadingTo(tip, old, reported);
  if (pushes[0]?.before !== (old ?? "")) {
    pushes = leadingTo(tip, old, [...(await forge.recentPushes(branch)), ...reported]);
  }
  const [first] = pushes;
  if (!first) return false;
  if (first.before && first.before !== old) {
    log.warn({ repository: handle.name, branch }, "passed over intake pushes by unknown pushers");
    pushes.unshift({ before: old ?? "", after: first.before, pusher: undefined, time: first.time });
  }
  const isBeingRead = (await autoCommits.intakePushes()).some((push) => push.branch === branch);
  await lease.confirm();
  if (old && !isBeingRead) await autoCommits.saveIntakeTip(branch, old);
  if (old) await fetchCommit(context, old);
  for (const { before, after, pusher, time } of pushes) {
    await fetchCommit(context, after);
    await lease.confirm();
    await autoCommits.saveIntakePush({ branch, old: before || undefined, tip: after, pusher, time });
  }
  return true;
}

/** The unbroken run of pushes that ends at `tip`, oldest first, back to `old` at most. `pushes` is newest first. */
function leadingTo(tip: string, old: string | undefined, pushes: ForgePush[]): ForgePush[] {
  const run: ForgePush[] = [];
  for (let at = tip; at && at !== old; ) {
    const push = pushes.find((it) => it.after === at && !run.includes(it));
    if (!push) break;
    run.unshift(push);
    at = push.before;
  }
  return run;
}

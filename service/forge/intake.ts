import { intakesOf, noteSidePush } from "../app/autocommit/intake.ts";
import type { LandingNotes } from "../app/autocommit/updates.ts";
import type { Policy } from "../core/policy/types.ts";
import { fetchCommit, type ReconcileContext } from "./context.ts";
import { recentPushes } from "./github/activity.ts";
import type { ForgePush } from "./github/repo.ts";
import { beforeFirstDelivery, deliveredTrails } from "./pushes.ts";

type KnownPush = ForgePush & { before: string };

/** The pushes to a branch that were delivered. */
export async function deliveredPushes(round: ReconcileContext, branch: string): Promise<KnownPush[]> {
  const trail = (await deliveredTrails(round)).get(branch) ?? [];
  return [...trail].map(([before, push]) => ({ ...push, before })).reverse();
}

/** Notes the pushes to intake branches since the last look. What a branch held when it was first seen is history. */
export async function noteSidePushes(
  round: ReconcileContext,
  landing: LandingNotes,
  policy: Policy,
  tips: Map<string, string>,
): Promise<void> {
  const { notes } = round;
  const last = await notes.tips.get("seen");
  const from = new Map(last ?? (policy.intake.length > 0 ? await beforeFirstDelivery(round, tips) : tips));
  const reached = new Map(tips);
  for (const [branch, tip] of tips) {
    const old = from.get(branch);
    if (old === tip || intakesOf(policy, branch).length === 0) continue;
    if (await noteBranch(round, landing, branch, old, tip)) continue;
    // The fetch was quicker than the news of who pushed.
    if (old) reached.set(branch, old);
    else reached.delete(branch);
  }
  if (JSON.stringify(last) !== JSON.stringify([...reached])) await notes.tips.set("seen", [...reached]);
}

async function noteBranch(
  round: ReconcileContext,
  landing: LandingNotes,
  branch: string,
  old: string | undefined,
  tip: string,
): Promise<boolean> {
  const delivered = await deliveredPushes(round, branch);
  let pushes = leadingTo(tip, old, delivered);
  if (pushes[0]?.before !== (old ?? "")) {
    pushes = leadingTo(tip, old, [...(await recentPushes(round, branch)), ...delivered]);
  }
  const [first] = pushes;
  if (!first) return false;
  if (first.before && first.before !== old) {
    round.gate.log.warn({ repository: round.guarded.name, branch }, "passed over intake pushes by unknown pushers");
    pushes.unshift({ before: old ?? "", after: first.before, pusher: undefined, time: first.time });
  }
  const isBeingRead = [...(await landing.sidePushes.all()).values()].some((push) => push.branch === branch);
  if (old && !isBeingRead) await landing.taken.set(branch, old);
  if (old) await fetchCommit(round, old);
  for (const { before, after, pusher, time } of pushes) {
    await fetchCommit(round, after);
    await noteSidePush(landing, { branch, old: before || undefined, tip: after, pusher, time });
  }
  return true;
}

/** The unbroken run of pushes that ends at `tip`, oldest first, back to `old` at most. `known` is newest first. */
function leadingTo(tip: string, old: string | undefined, known: KnownPush[]): KnownPush[] {
  const run: KnownPush[] = [];
  for (let at = tip; at && at !== old; ) {
    const push = known.find((it) => it.after === at && !run.includes(it));
    if (!push) break;
    run.unshift(push);
    at = push.before;
  }
  return run;
}

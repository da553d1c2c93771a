import { type RollbackLabel, tipAt } from "../app/gate/rollback-label.ts";
import type { ReconcileContext } from "./context.ts";
import type { PullRequest } from "./forge.ts";

/** Who added a pull request's rollback label, and to which head. Webhooks can be lost, so the forge's record leads. */
export async function findLabel(
  { forge, store }: ReconcileContext,
  { number, branch }: PullRequest,
): Promise<RollbackLabel> {
  const delivered = await store.label(number);
  const added = (await forge.rollbackLabel(number)) ?? delivered;
  if (!added) return { by: undefined, head: undefined };
  const { by, time } = added;
  if (delivered?.head && delivered.by === by && delivered.time >= time) return { by, head: delivered.head };
  if (added.head && by) {
    // The record may lose it.
    await store.saveLabel(number, { by, time, head: added.head });
    return { by, head: added.head };
  }
  // The forge keeps the pushes only of its own branches. Those to a fork are known from their webhooks.
  const pushes = branch === undefined ? [] : await forge.recentPushes(branch);
  return { by, head: tipAt(pushes, time) ?? tipAt(await store.deliveredHeads(number), time) };
}

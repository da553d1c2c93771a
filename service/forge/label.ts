import { type RollbackLabel, tipAt } from "../app/gate/rollback-label.ts";
import type { ReconcileContext } from "./context.ts";
import type { PullRequest } from "./forge.ts";

/** A forge's times are whole seconds, so two records of one event may differ by this much. */
const ROUNDING_MS = 1000;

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
  // The record may have a label before the push that it followed, so a webhook of the same moment leads.
  const head = (await store.headAtLabelChange(number, by ?? "", time, time + ROUNDING_MS)) ?? added.head;
  if (head) return { by, head };
  // The forge keeps the pushes only of its own branches. Those to a fork are known from their webhooks.
  const pushes = branch === undefined ? [] : await forge.recentPushes(branch);
  return { by, head: tipAt(pushes, time) ?? tipAt(await store.deliveredHeads(number), time) };
}

import { groupBy } from "../../core/group-by.ts";
import { Ledger } from "../../core/ledger/ledger.ts";
import type { Policy } from "../../core/policy/types.ts";
import { matchesPusher } from "../../core/policy/writers.ts";
import { treeWithFiles } from "../../infra/git/write.ts";
import type { BatchRecord, BatchResult, QueuedUpdates } from "../../infra/store/autocommit-store.ts";
import { serviceTarget } from "../gate/prepare-judge.ts";
import type { AutoCommitContext } from "./context.ts";
import { editFiles } from "./edit-files.ts";
import { updatedPin } from "./groups.ts";
import { intakesOf } from "./intake.ts";
import type { TimedAttribution } from "./later-changes.ts";
import { type BatchPlan, planBatch } from "./plan.ts";
import { commitMessage, recordOf } from "./record.ts";
import { takeUnreported } from "./unreported.ts";
import { waitsForRule } from "./waits.ts";

/** A wait with no known end, or a far one, is judged again this often. That also keeps it from being dropped as old. */
const LONGEST_WAIT_MS = 24 * 60 * 60_000;

/** Lands the batches that are due. Returns the time of the next, if any. */
export async function commitDueBatches(context: AutoCommitContext): Promise<number | undefined> {
  const { store, state } = context;
  const next = await takeUnreported(context);
  const allowed: QueuedUpdates[] = [];
  for (const queued of await store.queued()) {
    if (isStillAllowed(state.policy, queued)) allowed.push(queued);
    else await drop(context, queued);
  }
  for (const [branch, queue] of groupBy(allowed, (queued) => queued.branch)) {
    const now = Date.now();
    // A batch starts with its first push, and includes all that arrive until it is due. Salvage does not end it early.
    const isBatchDue = queue.some(({ way, due }) => way === "intake" && due <= now);
    const ready = queue.filter((queued) => queued.way === "salvage" || isBatchDue || waitsForRule(queued));
    next.push(...queue.filter((queued) => !ready.includes(queued)).map(({ due }) => due));
    if (ready.length > 0) next.push(...(await commitBatch(context, branch, ready)));
  }
  return next.length > 0 ? Math.min(...next) : undefined;
}

/** Taking a pusher out of the policy also drops its queued updates. */
function isStillAllowed(policy: Policy, { from, branch, writer }: QueuedUpdates): boolean {
  if (from === undefined) return matchesPusher(policy.salvage, writer.pusher);
  return intakesOf(policy, from).some(({ to, by }) => to === branch && matchesPusher(by, writer.pusher));
}

async function drop(context: AutoCommitContext, queued: QueuedUpdates): Promise<void> {
  const items = queued.updates.filter(({ refusal }) => !refusal).map((update) => ({ update, current: undefined }));
  const leftOut = [{ group: { queued, items }, reason: `The policy no longer names its pusher for ${queued.way}.` }];
  const record = recordOf(queued.branch, { chosen: [], leftOut, waitKeys: [] }, Date.now());
  await recordBatch(context, { record, done: [queued.id], kept: [] });
}

async function commitBatch(context: AutoCommitContext, branch: string, queue: QueuedUpdates[]): Promise<number[]> {
  const { handle, clone, reader, lease, state, tips } = context;
  const { store } = handle.ledgers;
  const [ledger, base] = [state.ledgers.get(branch), tips.get(branch)];
  // A push has landed since the fetch.
  if (ledger && base && ledger.tip !== base) return [Date.now()];
  const now = Date.now();
  const main = tips.get(state.defaultBranch);
  const own = { repository: clone.repository, defaults: main ? [main] : [], others: base ? [base] : [] };
  const target = serviceTarget(handle, state, branch, ledger && base ? ledger : new Ledger(), { own });
  const planned = await planBatch(target, store, queue, now);
  if (!ledger || !base) for (const left of planned.leftOut) left.reason = `${branch} is not a guarded branch.`;
  await store.recordRefused(branch, planned.waitKeys, now);
  const { plan, files } = await editFiles(reader, clone.repository, base ?? "", planned, state.policy.pins);
  const record = recordOf(branch, plan, now);
  const result = resultOf(queue, plan, record);
  if (base && files.size > 0) {
    const message = commitMessage(record);
    const tree = await treeWithFiles(clone.path, base, files);
    const commit = await context.committer.commit(clone.path, { tree, parents: [base], message });
    const attribution: TimedAttribution = plan.chosen.flatMap(({ queued, items }) =>
      items.map(updatedPin).map(({ file, key }) => ({ file, key, writer: queued.writer, pushed: queued.time })),
    );
    await store.saveAttribution(commit, attribution);
    await lease.confirm();
    const pushed = await context.push({ branch, base, commit, message, result });
    if (pushed !== "landed") return pushed === "moved" ? [Date.now()] : [];
    record.commit = commit;
  }
  const next = await recordBatch(context, result);
  // What has just landed may be what a later stage waits for.
  return record.commit && result.kept.length > 0 ? [Date.now()] : next;
}

/** Records a batch and dequeues its updates. After a crash before this, the next run finds the values already there. */
export async function recordBatch(
  { handle, store, lease, metrics, log }: AutoCommitContext,
  { record, done, kept }: BatchResult,
): Promise<number[]> {
  await lease.confirm();
  if (record.landed.length + record.leftOut.length > 0) {
    await store.saveBatch(record);
    log.info({ repository: handle.name, ...record }, record.commit ? "landed a batch" : "had nothing to land");
  }
  for (const { way } of record.landed) metrics.autoCommitChanges.inc({ way, outcome: "landed" });
  for (const { way } of record.leftOut) metrics.autoCommitChanges.inc({ way, outcome: "left_out" });
  for (const id of done) await store.dequeue(id);
  for (const queued of kept) await store.enqueue(queued);
  return kept.map(({ due }) => due);
}

function resultOf(queue: QueuedUpdates[], plan: BatchPlan, record: BatchRecord): BatchResult {
  const result: BatchResult = { record, done: [], kept: [] };
  for (const queued of queue) {
    const waiting = plan.leftOut.filter(({ group, retryAt }) => group.queued === queued && retryAt !== undefined);
    if (waiting.length === 0) {
      result.done.push(queued.id);
      continue;
    }
    const due = Math.min(record.time + LONGEST_WAIT_MS, ...waiting.map(({ retryAt = 0 }) => retryAt));
    result.kept.push({
      ...queued,
      due,
      updates: waiting.flatMap(({ group, reason }) =>
        group.items.map(({ update }) => ({ ...update, waitsFor: reason })),
      ),
    });
  }
  return result;
}

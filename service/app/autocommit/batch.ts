import { randomUUID } from "node:crypto";
import { AUTOCOMMIT_AUTHOR } from "../../core/ledger/attribution.ts";
import { Ledger } from "../../core/ledger/ledger.ts";
import type { Policy } from "../../core/policy/types.ts";
import { matchesPusher } from "../../core/policy/writers.ts";
import { commitFiles } from "../../infra/git/write.ts";
import { refusedSinceFor } from "../gate/decide.ts";
import type { AutoCommitContext } from "./context.ts";
import { editFiles } from "./edit-files.ts";
import { intakesOf, queueIntakePushes } from "./intake.ts";
import { type BatchPlan, planBatch, targetOf } from "./plan.ts";
import { commitMessage, recordOf } from "./record.ts";
import type { BatchRecord, QueuedUpdates } from "./updates.ts";

/** What to write down once a batch has landed. */
export interface BatchResult {
  record: BatchRecord;
  /** The ids of the offers that end with it. */
  done: string[];
  /** What is left of the others, which wait for a rule. */
  kept: QueuedUpdates[];
}

/** Lands the batches that are due. Gives the time of the next, if any. */
export async function commitDueBatches(shop: AutoCommitContext): Promise<number | undefined> {
  const { notes, known } = shop;
  await queueIntakePushes(shop);
  const byBranch = new Map<string, QueuedUpdates[]>();
  for (const offer of (await notes.offers.all()).values()) {
    if (isStillNamed(known.policy, offer)) byBranch.set(offer.branch, [...(byBranch.get(offer.branch) ?? []), offer]);
    else await notes.offers.delete(offer.id);
  }
  const next: number[] = [];
  for (const [branch, offers] of byBranch) {
    const now = Date.now();
    // A batch runs from its first offer, and takes all that have come by then. Salvage does not cut one short.
    const isBatchDue = offers.some(({ way, due }) => way === "intake" && due <= now);
    const ready = offers.filter(({ way }) => way === "salvage" || isBatchDue);
    next.push(...offers.filter((offer) => !ready.includes(offer)).map(({ due }) => due));
    if (ready.length > 0) next.push(...(await landBatch(shop, branch, ready)));
  }
  return next.length > 0 ? Math.min(...next) : undefined;
}

/** Taking a pusher out of the policy also ends what it has waiting. */
function isStillNamed(policy: Policy, { from, branch, writer }: QueuedUpdates): boolean {
  if (from === undefined) return matchesPusher(policy.salvage, writer.pusher);
  return intakesOf(policy, from).some(({ to, by }) => to === branch && matchesPusher(by, writer.pusher));
}

async function landBatch(shop: AutoCommitContext, branch: string, offers: QueuedUpdates[]): Promise<number[]> {
  const { gate, guarded, clone, known, tips } = shop;
  const [ledger, base] = [known.ledgers.get(branch), tips.get(branch)];
  // A push has landed since the fetch.
  if (ledger && base && ledger.tip !== base) return [Date.now()];
  const now = Date.now();
  const rules = { policy: known.policy, refusedSince: await refusedSinceFor(guarded.ledgers, known.policy, branch) };
  const planned = planBatch(ledger && base ? ledger : new Ledger(), rules, offers, now);
  if (!ledger || !base) for (const left of planned.leftOut) left.reason = `${branch} is not a guarded branch.`;
  await guarded.ledgers.store.noteRefused(branch, planned.waitKeys, now);
  const { plan, files } = await editFiles(gate.reader, clone.repository, base ?? "", planned);
  const record = recordOf(branch, plan, now);
  const settlement = settlementOf(offers, plan, record);
  if (base && files.size > 0) {
    const message = commitMessage(record);
    const commit = await commitFiles(clone.path, base, files, { message, author: AUTOCOMMIT_AUTHOR });
    const attribution = plan.chosen.flatMap(({ offer, items }) =>
      items.map(targetOf).map(({ file, key }) => ({ file, key, writer: offer.writer })),
    );
    await guarded.ledgers.store.attributions.set(commit, attribution);
    const result = await shop.deliver({ branch, base, commit, message, settlement });
    if (result !== "landed") return result === "moved" ? [Date.now()] : [];
    record.commit = commit;
  }
  return recordBatch(shop, settlement);
}

/** If the service dies before this, the next run finds that the branch has the values already. */
export async function recordBatch(
  { gate, guarded, notes }: AutoCommitContext,
  { record, done, kept }: BatchResult,
): Promise<number[]> {
  if (record.landed.length + record.leftOut.length > 0) {
    await notes.records.set(record.commit ?? randomUUID(), record);
    gate.log.info({ repository: guarded.name, ...record }, record.commit ? "landed a batch" : "had nothing to land");
  }
  for (const { way } of record.landed) gate.metrics.landings.inc({ way, outcome: "landed" });
  for (const { way } of record.leftOut) gate.metrics.landings.inc({ way, outcome: "left_out" });
  for (const id of done) await notes.offers.delete(id);
  for (const offer of kept) await notes.offers.set(offer.id, offer);
  return kept.map(({ due }) => due);
}

function settlementOf(offers: QueuedUpdates[], plan: BatchPlan, record: BatchRecord): BatchResult {
  const settlement: BatchResult = { record, done: [], kept: [] };
  for (const offer of offers) {
    const waiting = plan.leftOut.filter(({ bundle, retryAt }) => bundle.offer === offer && retryAt !== undefined);
    if (waiting.length === 0) {
      settlement.done.push(offer.id);
      continue;
    }
    const due = Math.min(...waiting.map(({ retryAt = 0 }) => retryAt));
    settlement.kept.push({
      ...offer,
      due,
      updates: waiting.flatMap(({ bundle }) => bundle.items.map(({ wish }) => wish)),
    });
  }
  return settlement;
}

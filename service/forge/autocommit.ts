import { type BatchResult, commitDueBatches, recordBatch } from "../app/autocommit/batch.ts";
import type { AutoCommitContext } from "../app/autocommit/context.ts";
import { reportingFailure } from "../app/autocommit/failures.ts";
import { landingNotes } from "../app/autocommit/updates.ts";
import { messageOf } from "../core/errors.ts";
import { GitError } from "../infra/git/run.ts";
import { backOff, RetryAt } from "../infra/jobs/jobs.ts";
import type { ReconcileContext } from "./context.ts";
import { deliver, ownPull, push, type RepoSnapshot } from "./deliver.ts";
import { closePull, readPull } from "./github/auto-merge.ts";
import { noteSidePushes } from "./intake.ts";
import { ownBranch, targetOfOwn } from "./own-branch.ts";

/** Lands what is due, and gives the times at which to look again. It backs off on its own, so that checks do not. */
export async function land(round: ReconcileContext, standing: RepoSnapshot): Promise<number[]> {
  const { gate, guarded, notes } = round;
  const { failures = 0, retryAt = 0 } = (await notes.setback.get("")) ?? {};
  if (retryAt > Date.now()) return [retryAt];
  try {
    const waits = await reportingFailure(gate, guarded.name, failures, () => tryLanding(round, standing));
    if (failures > 0) await notes.setback.delete("");
    return waits;
  } catch (error) {
    if (error instanceof RetryAt) return [error.time];
    const setback = { failures: failures + 1, retryAt: Date.now() + backOff(failures + 1) };
    await notes.setback.set("", setback);
    gate.log.warn({ repository: guarded.name, ...setback, cause: messageOf(error) }, "could not land changes");
    return [setback.retryAt];
  }
}

async function tryLanding(round: ReconcileContext, standing: RepoSnapshot): Promise<number[]> {
  const { gate, guarded, clone } = round;
  const { known, tips } = standing;
  const notes = landingNotes(gate.database, guarded.name);
  await noteSidePushes(round, notes, known.policy, tips);
  const underWay = new Set<string>();
  const waits: number[] = [];
  const shop: AutoCommitContext = {
    gate,
    guarded,
    clone,
    tips,
    known,
    notes,
    // Only pushes that the clone has are noted.
    fetchedAt: Number.POSITIVE_INFINITY,
    async deliver(delivery): Promise<"proposed"> {
      underWay.add(delivery.branch);
      if (await deliver(round, standing, delivery)) waits.push(Date.now());
      return "proposed";
    },
  };
  await settleSent(round, standing, shop);
  const next = await commitDueBatches(shop);
  await withdrawRest(round, standing, underWay);
  return next === undefined ? waits : [...waits, next];
}

/** Records what has landed since the last look, and drops what someone has turned down. */
async function settleSent(round: ReconcileContext, standing: RepoSnapshot, shop: AutoCommitContext): Promise<void> {
  const all = [...(await round.notes.sent.all())];
  for (const base of new Set(all.map(([, { settlement }]) => settlement.record.branch))) {
    const own = all.filter(([, { settlement }]) => settlement.record.branch === base);
    const landed = own.findLast(([, { landedAs }]) => landedAs)?.[1];
    const proposed = own.findLast(([, { pull }]) => pull)?.[1];
    if (landed) {
      const record = { ...landed.settlement.record, commit: landed.landedAs, time: Date.now() };
      await recordBatch(shop, { ...landed.settlement, record });
    } else if (proposed?.pull && ownPull(standing, base) !== proposed.pull) {
      const { state, merged } = await readPull(round, proposed.pull);
      if (state === "open") continue;
      if (!merged) await recordBatch(shop, turnedDown(proposed.settlement, proposed.pull));
    } else continue;
    for (const [commit] of own) await round.notes.sent.delete(commit);
  }
}

function turnedDown(settlement: BatchResult, pull: number): BatchResult {
  const { branch, landed, leftOut } = settlement.record;
  const dropped = landed.map((outcome) => ({ ...outcome, reason: `Pull request #${pull} was closed.` }));
  return { ...settlement, record: { branch, time: Date.now(), landed: [], leftOut: [...dropped, ...leftOut] } };
}

/** Closes the service's pull requests and deletes its branches where nothing is left to land. */
async function withdrawRest(round: ReconcileContext, standing: RepoSnapshot, underWay: Set<string>): Promise<void> {
  const { gate, guarded, notes } = round;
  for (const [commit, { settlement }] of await notes.sent.all()) {
    if (!underWay.has(settlement.record.branch)) await notes.sent.delete(commit);
  }
  for (const [branch, tip] of standing.tips) {
    const base = targetOfOwn(branch);
    if (base === undefined || underWay.has(base) || !(await guarded.ledgers.store.attributions.get(tip))) continue;
    const pull = ownPull(standing, base);
    if (pull !== undefined && (await readPull(round, pull)).state === "open") await closePull(round, pull);
    try {
      await push(round, `:refs/heads/${ownBranch(base)}`);
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      gate.log.warn({ repository: guarded.name, branch, cause: messageOf(error) }, "could not delete its own branch");
    }
  }
}

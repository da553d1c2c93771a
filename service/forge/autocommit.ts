import { commitDueBatches, recordBatch } from "../app/autocommit/batch.ts";
import type { AutoCommitContext } from "../app/autocommit/context.ts";
import { reportingFailure } from "../app/autocommit/failures.ts";
import { messageOf } from "../core/errors.ts";
import { GitError } from "../infra/git/run.ts";
import { backOff, LeaseLost, RetryAt } from "../infra/jobs/jobs.ts";
import type { BatchResult } from "../infra/store/autocommit-store.ts";
import type { ReconcileContext, RepoSnapshot } from "./context.ts";
import { ownPull, pushRef, sendCommit } from "./deliver.ts";
import type { AutoMerge, PullRequestState } from "./forge.ts";
import { recordIntakePushes } from "./intake.ts";
import { ownBranch, targetOfOwn } from "./own-branch.ts";
import { reportStalls, stallText } from "./stalls.ts";

/**
 * Runs salvage and intake, and returns the times at which to run again. It has its own back-off, so that its failures
 * do not delay checks.
 */
export async function runAutoCommit(context: ReconcileContext, snapshot: RepoSnapshot): Promise<number[]> {
  const { forge, handle, store, alerts, metrics, log } = context;
  const { autoMerge } = forge;
  if (!autoMerge) return [];
  if (context.landByPushUrl) {
    if ((await context.autoCommits.queued()).length > 0) await context.landByPushUrl();
    return [];
  }
  const { failures, retryAt } = await store.progress();
  if (retryAt > Date.now()) return [retryAt];
  try {
    const waits = await reportingFailure(alerts, metrics, failures, () => commitAndSend(context, autoMerge, snapshot));
    if (failures > 0) await store.saveProgress({ failures: 0, retryAt: 0 });
    return waits;
  } catch (error) {
    if (error instanceof LeaseLost) throw error;
    if (error instanceof RetryAt) return [error.time];
    const next = { failures: failures + 1, retryAt: Date.now() + backOff(failures + 1) };
    await store.saveProgress(next);
    log.warn({ repository: handle.name, ...next, cause: messageOf(error) }, "could not land changes");
    return [next.retryAt];
  }
}

async function commitAndSend(
  context: ReconcileContext,
  autoMerge: AutoMerge,
  snapshot: RepoSnapshot,
): Promise<number[]> {
  const { handle, clone, autoCommits, reader, lease, metrics, log } = context;
  const { state, tips } = snapshot;
  if (!context.hasHook) await recordIntakePushes(context, state, tips);
  const inProgress = new Set<string>();
  const stalls = new Map<string, string>();
  const waits: number[] = [];
  const autoCommit: AutoCommitContext = {
    handle,
    state,
    store: autoCommits,
    clone,
    tips,
    reader,
    committer: context.committer,
    lease,
    metrics,
    log,
    async push(prepared): Promise<"proposed"> {
      inProgress.add(prepared.branch);
      const pull = ownPull(snapshot, prepared.branch);
      const status = pull === undefined ? undefined : await autoMerge.mergeStatus(pull);
      const stall = pull !== undefined && status && stallText(pull, status);
      if (stall) stalls.set(prepared.branch, stall);
      const wait = await sendCommit(context, autoMerge, snapshot, prepared, status);
      if (wait !== undefined) waits.push(wait);
      return "proposed";
    },
  };
  await recordSent(context, snapshot, autoCommit);
  const next = await commitDueBatches(autoCommit);
  await closeUnused(context, autoMerge, snapshot, inProgress);
  await lease.confirm();
  await reportStalls(context.alerts, stalls);
  return next === undefined ? waits : [...waits, next];
}

async function ownPullState({ forge }: ReconcileContext, pull: number): Promise<PullRequestState> {
  const state = await forge.pullRequestState(pull);
  if (!state) throw new Error(`its own pull request #${pull} cannot be read`);
  return state;
}

/** Records the sent commits that have landed since the last run, and drops those whose pull request was closed. */
async function recordSent(
  context: ReconcileContext,
  snapshot: RepoSnapshot,
  autoCommit: AutoCommitContext,
): Promise<void> {
  const all = await context.store.sentCommits();
  for (const base of new Set(all.map(({ batch }) => batch.record.branch))) {
    const own = all.filter(({ batch }) => batch.record.branch === base);
    const landed = own.findLast(({ landedAs }) => landedAs);
    const proposed = own.findLast(({ pull }) => pull);
    if (landed) {
      const record = { ...landed.batch.record, commit: landed.landedAs, time: Date.now() };
      await recordBatch(autoCommit, { ...landed.batch, record });
    } else if (proposed?.pull && ownPull(snapshot, base) !== proposed.pull) {
      const { isOpen, isMerged } = await ownPullState(context, proposed.pull);
      if (isOpen) continue;
      if (!isMerged) await recordBatch(autoCommit, asClosed(proposed.batch, proposed.pull));
    } else continue;
    for (const { commit } of own) await context.store.deleteSentCommit(commit);
  }
}

function asClosed(batch: BatchResult, pull: number): BatchResult {
  const { branch, landed, leftOut } = batch.record;
  const dropped = landed.map((change) => ({ ...change, reason: `Pull request #${pull} was closed.` }));
  return { ...batch, record: { branch, time: Date.now(), landed: [], leftOut: [...dropped, ...leftOut] } };
}

/** Closes the service's pull requests and deletes its branches where nothing is left to land. */
async function closeUnused(
  context: ReconcileContext,
  autoMerge: AutoMerge,
  snapshot: RepoSnapshot,
  inProgress: Set<string>,
): Promise<void> {
  const { handle, store, lease, log } = context;
  for (const { commit, batch } of await store.sentCommits()) {
    if (inProgress.has(batch.record.branch)) continue;
    await lease.confirm();
    await store.deleteSentCommit(commit);
  }
  for (const [branch, tip] of snapshot.tips) {
    const base = targetOfOwn(branch);
    if (base === undefined || inProgress.has(base) || !(await handle.ledgers.store.attribution(tip))) continue;
    const pull = ownPull(snapshot, base);
    if (pull !== undefined && (await ownPullState(context, pull)).isOpen) {
      await lease.confirm();
      await autoMerge.closePullRequest(pull);
    }
    try {
      await pushRef(context, `:refs/heads/${ownBranch(base)}`);
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      log.warn({ repository: handle.name, branch, cause: messageOf(error) }, "could not delete its own branch");
    }
  }
}

import type { RepoState } from "../app/gate/repo-state.ts";
import { NeedsObjects } from "../app/gate/session.ts";
import type { CustomPin } from "../core/pins/types.ts";
import { isGuarded } from "../core/policy/settings.ts";
import { ALL_BRANCHES, branchTips } from "../infra/git/remote.ts";
import { deleteRef } from "../infra/git/write.ts";
import { RetryAt } from "../infra/jobs/jobs.ts";
import { runAutoCommit } from "./autocommit.ts";
import { mergeGroups, openPulls, pullNumberOf, pullRef, storedGroups } from "./candidates.ts";
import { isPersistentFailure, reportFailure, updateChecks, withdrawComments } from "./checks.ts";
import { fetchRefs, type MergeCandidate, type ReconcileContext } from "./context.ts";
import { followBranches } from "./follow-branches.ts";
import { followBesideHook, ledgerLengths } from "./follow-hook.ts";
import { targetOfOwn } from "./own-branch.ts";
import { withHeadPushers } from "./salvage.ts";

/**
 * Brings a repository's ledgers and checks up to date, and runs salvage and intake. The work is the same whichever
 * event or timer started it. Returns the time at which a wait ends, if any.
 */
export async function reconcile(context: ReconcileContext, failures: number): Promise<number | undefined> {
  const { forge, clone, defaultBranch } = context;
  const pulls = await openPulls(context);
  let tips: Map<string, string>;
  let state: RepoState;
  try {
    const lengths = context.hasHook ? await ledgerLengths(context) : undefined;
    await fetchRefs(context, ALL_BRANCHES);
    tips = await branchTips(clone.path);
    const followed = new Map([...tips].filter(([name]) => targetOfOwn(name) === undefined));
    state = await (lengths ? followBesideHook(context, followed, lengths) : followBranches(context, followed));
  } catch (error) {
    if (error instanceof NeedsObjects) await clone.discard();
    // A base branch may have moved unseen, so no passing check can be trusted.
    if (isPersistentFailure(error, failures)) {
      for (const candidate of [...pulls, ...(await storedGroups(context))])
        await reportFailure(context, candidate, error);
    }
    throw error;
  }
  await startReread(context, state.policy.pins);
  const candidates = [...pulls, ...(await mergeGroups(context, tips))].filter(({ base }) =>
    isGuarded(state.policy, base, defaultBranch),
  );
  const salvages = forge.autoMerge !== undefined && state.policy.salvage.length > 0;
  const toCheck = salvages ? await withHeadPushers(context, candidates) : candidates;
  const snapshot = { state, tips, pulls };
  const waits = await updateChecks(context, state, tips, toCheck, failures).catch(async (error: unknown) => {
    // One pull request that cannot be judged must not keep every change from landing.
    if (!(error instanceof RetryAt || error instanceof NeedsObjects)) await runAutoCommit(context, snapshot);
    throw error;
  });
  waits.push(...(await runAutoCommit(context, snapshot)));
  await withdrawComments(
    context,
    pulls.filter((pull) => !candidates.includes(pull)),
  );
  await deleteFinished(context, [...pulls, ...candidates]);
  return waits.length > 0 ? Math.min(...waits) : undefined;
}

/** Starts a reread in the background if one is due. No check waits for it, so all are judged again when it ends. */
async function startReread(
  { rereader, handle, clone, runAgain }: ReconcileContext,
  customPins: CustomPin[],
): Promise<void> {
  const wanted = await rereader.wantedTips(handle, customPins);
  if (wanted.length === 0 || !(await rereader.claim(handle, customPins))) return;
  const found = await clone.repository.objects(wanted);
  const tips = wanted.filter((_, index) => found[index]);
  const gone = wanted.filter((_, index) => !found[index]);
  const history = { repository: clone.repository, options: { whole: true, customPins }, tips, gone };
  // The rereader logs its own failure, and the sweep makes up for a run that could not be asked for.
  rereader
    .start(handle, history)
    .then(runAgain)
    .catch(() => {});
}

/**
 * Deletes the stored data of closed pull requests and finished merge groups. Call it after their merges are recorded.
 */
async function deleteFinished({ store, clone, lease }: ReconcileContext, open: MergeCandidate[]): Promise<void> {
  await store.deleteExpired(Date.now());
  const subjects = new Set(open.map(({ subject }) => subject));
  for (const { subject } of await store.checks()) {
    if (subjects.has(subject)) continue;
    const pull = pullNumberOf(subject);
    await lease.confirm();
    await store.deleteSubject(subject, pull);
    if (pull !== undefined) await deleteRef(clone.path, pullRef(pull));
  }
}

import type { PreparedCommit } from "../app/autocommit/context.ts";
import { branchTips, pushTo } from "../infra/git/remote.ts";
import { isSameChange } from "../infra/git/revisions.ts";
import { GitError } from "../infra/git/run.ts";
import { LeaseLost } from "../infra/jobs/jobs.ts";
import type { SentCommit } from "../infra/store/forge-store.ts";
import { fetchRefs, type ReconcileContext, type RepoSnapshot } from "./context.ts";
import type { AutoMerge, MergeStatus } from "./forge.ts";
import { judgeCandidate } from "./judge-candidate.ts";
import { effectOf, ownBranch } from "./own-branch.ts";
import { passes } from "./report.ts";
import { nextMergeTry } from "./stalls.ts";

export function ownPull({ pulls }: RepoSnapshot, base: string): number | undefined {
  const pull = pulls.find((it) => it.base === base && it.branch === ownBranch(base));
  return pull && Number(pull.subject);
}

export async function pushRef({ forge, clone, lease }: ReconcileContext, refspec: string): Promise<void> {
  const remote = await forge.remote();
  await lease.confirm();
  await pushTo(clone.path, remote, refspec);
}

/**
 * Pushes one of the service's commits, directly or as a pull request. It counts as landed only once a later run finds
 * it on the branch, so a crash at any point loses nothing. Returns the time at which to run again, if any.
 * `status` is that of the pull request which is open for the branch.
 */
export async function sendCommit(
  context: ReconcileContext,
  autoMerge: AutoMerge,
  snapshot: RepoSnapshot,
  prepared: PreparedCommit,
  status: MergeStatus | undefined,
): Promise<number | undefined> {
  const { forge, store, clone, reader, lease } = context;
  const { branch, base, message, result: batch } = prepared;
  const open = ownPull(snapshot, branch);
  const entries = [...snapshot.tips.keys()].map((name) => forge.queue?.entryOf(name));
  if (status?.state === "queued" || entries.some((it) => it?.base === branch && it.pull === open)) return undefined;
  const sentBefore = await store.sentCommits();
  const existing = await equalSentCommit(context, snapshot, sentBefore, prepared);
  const commit = existing ?? prepared.commit;
  const options = { whole: true, customPins: snapshot.state.policy.pins };
  const steps = await reader.read(clone.repository, [{ commit, previous: base, forced: true }], options);
  const effect = effectOf({ changes: steps.flatMap(({ changes }) => changes) });
  const sent = { ...sentBefore.find((it) => it.commit === commit), commit, batch, effect };
  await store.saveSentCommit(sent);
  let pull = existing && sent.pull === open ? open : undefined;
  if (pull !== undefined && sent.isMerging && status?.state === "waiting") return undefined;
  if (pull === undefined) {
    if (!existing && !(await replaceOwnBranch(context, autoMerge, branch, commit))) return undefined;
    await postOwnCheck(context, snapshot, branch, commit);
    if (open === undefined && (await fastForward(context, autoMerge, { ...prepared, commit }))) return Date.now();
    await lease.confirm();
    pull = await autoMerge.savePullRequest({ base: branch, branch: ownBranch(branch), message, number: open });
    await store.saveSentCommit({ ...sent, pull });
  }
  const due = status ? nextMergeTry(status) : 0;
  if (due === undefined || due > Date.now()) return due;
  await lease.confirm();
  const again = await autoMerge.mergeWhenReady(pull, commit);
  await store.saveSentCommit({ ...sent, pull, isMerging: true });
  // Only the first request is followed up at once. One that the forge takes and ignores would make a loop.
  return again ?? (sent.isMerging ? undefined : Date.now());
}

/** The commit on the service's branch, if it makes the same change to the same base. Pushing again would restart CI. */
async function equalSentCommit(
  { clone, handle }: ReconcileContext,
  { tips }: RepoSnapshot,
  sent: SentCommit[],
  { branch, commit }: PreparedCommit,
): Promise<string | undefined> {
  const tip = tips.get(ownBranch(branch));
  if (!tip || !sent.some((it) => it.commit === tip) || !(await isSameChange(clone.path, tip, commit))) return undefined;
  // The same values may now come from another writer, so copy the new attribution.
  const { store } = handle.ledgers;
  await store.saveAttribution(tip, (await store.attribution(commit)) ?? []);
  if (tip !== commit) await store.deleteAttribution(commit);
  return tip;
}

/** Force-pushes the service's own branch. Returns false while a merge queue has locked it. */
async function replaceOwnBranch(
  context: ReconcileContext,
  autoMerge: AutoMerge,
  branch: string,
  commit: string,
): Promise<boolean> {
  try {
    await pushRef(context, `+${commit}:refs/heads/${ownBranch(branch)}`);
    return true;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const refusal = autoMerge.refusalIn(error.stderr);
    if (refusal?.cause === "queued") return false;
    // A token keeps its original permissions, so get a new one in case the App's have changed.
    context.forge.resetCredentials();
    throw refusal?.cause === "forbidden" ? new Error(refusal.advice) : error;
  }
}

async function postOwnCheck(
  context: ReconcileContext,
  { state, tips }: RepoSnapshot,
  base: string,
  head: string,
): Promise<void> {
  const candidate = { subject: head, head, base, ref: `refs/heads/${ownBranch(base)}`, pusher: undefined, queued: [] };
  const { report } = await judgeCandidate(context, state, tips, candidate);
  await context.lease.confirm();
  await context.forge.postCheck(report);
  if (passes(report)) return;
  const cause = report.undecided ?? report.findings.find(({ level }) => level === "refuse")?.message;
  throw new Error(`its own commit ${head} does not pass the check: ${cause}`);
}

/** Returns false if the branch accepts only pull requests, and true if it has moved, by this push or another. */
async function fastForward(
  context: ReconcileContext,
  autoMerge: AutoMerge,
  { branch, base, commit }: PreparedCommit,
): Promise<boolean> {
  try {
    await pushRef(context, `${commit}:refs/heads/${branch}`);
    return true;
  } catch (error) {
    if (error instanceof LeaseLost) throw error;
    await fetchRefs(context, [`+refs/heads/${branch}:refs/heads/${branch}`]);
    if ((await branchTips(context.clone.path)).get(branch) !== base) return true;
    if (error instanceof GitError && autoMerge.refusalIn(error.stderr)?.cause === "protected") return false;
    throw error;
  }
}

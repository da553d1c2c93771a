import type { PreparedCommit } from "../app/autocommit/context.ts";
import type { RepoState } from "../app/gate/repo-state.ts";
import { branchTips, pushTo } from "../infra/git/remote.ts";
import { GitError, git } from "../infra/git/run.ts";
import type { MergeCandidate } from "./candidates.ts";
import { fetchRefs, type ReconcileContext } from "./context.ts";
import { describePull, mergeWhenReady } from "./github/auto-merge.ts";
import { passes, postCheck } from "./github/check-run.ts";
import { judgeCandidate } from "./judge-candidate.ts";
import { effectOf, ownBranch } from "./own-branch.ts";

/** How a repository stood in this round. */
export interface RepoSnapshot {
  known: RepoState;
  tips: Map<string, string>;
  pulls: MergeCandidate[];
}

/** GitHub's codes for a push that classic protection or a ruleset refuses. */
const PROTECTED = /\bGH0(06|13)\b/;
const LOCKED_BY_QUEUE = /queued for merging/i;

export function ownPull({ pulls }: RepoSnapshot, base: string): number | undefined {
  const pull = pulls.find((it) => it.base === base && it.branch === ownBranch(base));
  return pull && Number(pull.subject);
}

export async function push({ app, site, clone }: ReconcileContext, refspec: string): Promise<void> {
  await pushTo(clone.path, await app.remote(site.installation, site.cloneUrl), refspec);
}

/**
 * Sends a commit on its way. It counts as landed only once a later round finds it on the branch, so a crash at any
 * point loses nothing. True if there is news for another round.
 */
export async function deliver(
  round: ReconcileContext,
  standing: RepoSnapshot,
  delivery: PreparedCommit,
): Promise<boolean> {
  const { gate, notes, clone } = round;
  const { branch, base, message, settlement } = delivery;
  const open = ownPull(standing, branch);
  const queued = `gh-readonly-queue/${branch}/pr-${open}-`;
  if ([...standing.tips.keys()].some((name) => name.startsWith(queued))) return false;

  const standingCommit = await sameCommit(round, standing, delivery);
  const commit = standingCommit ?? delivery.commit;
  const last = await notes.sent.get(commit);
  const steps = await gate.reader.read(clone.repository, [{ commit, previous: base, forced: true }], { whole: true });
  const sent = { ...last, settlement, effect: effectOf({ changes: steps.flatMap(({ changes }) => changes) }) };
  await notes.sent.set(commit, sent);
  if (open !== undefined && standingCommit && sent.isMerging) return false;

  if (!standingCommit && !(await replaceOwn(round, branch, commit))) return false;
  await reportCheck(round, standing, branch, commit);
  if (open === undefined && (await fastForward(round, { ...delivery, commit }))) return true;
  const pull = await describePull(round, branch, message, open);
  await notes.sent.set(commit, { ...sent, pull });
  await mergeWhenReady(round, pull, commit);
  await notes.sent.set(commit, { ...sent, pull, isMerging: true });
  return true;
}

/** The commit on the service's branch, if it makes the same change to the same base. Pushing again would restart CI. */
async function sameCommit(
  round: ReconcileContext,
  { tips }: RepoSnapshot,
  { branch, commit }: PreparedCommit,
): Promise<string | undefined> {
  const tip = tips.get(ownBranch(branch));
  if (!tip || !(await round.notes.sent.get(tip))) return undefined;
  const shapeOf = (id: string): Promise<string> => git(round.clone.path, ["rev-parse", `${id}^{tree}`, `${id}^@`]);
  if ((await shapeOf(tip)) !== (await shapeOf(commit))) return undefined;
  // The same values may now be another writer's.
  const { attributions } = round.guarded.ledgers.store;
  await attributions.set(tip, (await attributions.get(commit)) ?? []);
  if (tip !== commit) await attributions.delete(commit);
  return tip;
}

/** False while a merge queue holds the branch. */
async function replaceOwn(round: ReconcileContext, branch: string, commit: string): Promise<boolean> {
  try {
    await push(round, `+${commit}:refs/heads/${ownBranch(branch)}`);
    return true;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    if (LOCKED_BY_QUEUE.test(error.stderr)) return false;
    // A token keeps the permissions that it was made with.
    round.app.forgetToken(round.site.installation);
    if (!/error: 403/.test(error.stderr)) throw error;
    throw new Error('GitHub refuses the App\'s push. Grant it "Contents: write" and "Pull requests: write".');
  }
}

async function reportCheck(
  round: ReconcileContext,
  { known, tips }: RepoSnapshot,
  base: string,
  head: string,
): Promise<void> {
  const proposal = { subject: head, head, base, ref: `refs/heads/${ownBranch(base)}`, pusher: undefined, queued: [] };
  const { report } = await judgeCandidate(round, known, tips, proposal);
  await postCheck(round.api, round.site, report);
  if (passes(report)) return;
  const cause = report.undecided ?? report.findings.find(({ level }) => level === "refuse")?.message;
  throw new Error(`its own commit ${head} does not pass the check: ${cause}`);
}

/** False if the branch's rules want a pull request. True if the branch has moved, by this push or another. */
async function fastForward(round: ReconcileContext, { branch, base, commit }: PreparedCommit): Promise<boolean> {
  try {
    await push(round, `${commit}:refs/heads/${branch}`);
    return true;
  } catch (error) {
    await fetchRefs(round, [`+refs/heads/${branch}:refs/heads/${branch}`]);
    if ((await branchTips(round.clone.path)).get(branch) !== base) return true;
    if (error instanceof GitError && PROTECTED.test(error.stderr)) return false;
    throw error;
  }
}

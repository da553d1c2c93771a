import type { Gate } from "../app/gate/gate.ts";
import type { RepoState } from "../app/gate/repo-state.ts";
import { NeedsObjects } from "../app/gate/session.ts";
import { isGuarded } from "../core/policy/settings.ts";
import { branchTips } from "../infra/git/remote.ts";
import { git } from "../infra/git/run.ts";
import { type GitHubApp, unlessHidden } from "../infra/github/app.ts";
import { RetryAt } from "../infra/jobs/jobs.ts";
import { land } from "./autocommit.ts";
import { knownGroups, type MergeCandidate, mergeGroups, openPulls } from "./candidates.ts";
import { checkAll, isLasting, reportFailure } from "./checks.ts";
import { fetchRefs, type ReconcileContext } from "./context.ts";
import { followBranches } from "./follow-branches.ts";
import { type GitHubRepo, gitHubRepoOf, notesOf, register } from "./github/repo.ts";
import { targetOfOwn } from "./own-branch.ts";
import { withHeadPushers } from "./salvage.ts";

const DAY_MS = 24 * 60 * 60_000;

/**
 * Makes every check of a repository right for how it stands now. Whatever event or timer led here, the work is the
 * same. Gives the time at which a wait ends, if one does.
 */
export async function reconcile(
  gate: Gate,
  app: GitHubApp,
  heard: GitHubRepo,
  failures: number,
): Promise<number | undefined> {
  const api = app.api(heard.installation);
  const current = await unlessHidden(
    api.request("GET /repos/{owner}/{repo}", { owner: heard.owner, repo: heard.repo }),
  );
  // Another repository has taken the name. The sweep finds ours under its new one.
  if (current && current.data.id !== heard.id) return undefined;
  const site = current ? gitHubRepoOf(heard.installation, current.data) : heard;
  const name = await register(gate.database, site);
  return gate.repositories.use(name, async (guarded) => {
    const round: ReconcileContext = {
      gate,
      app,
      api,
      site,
      guarded,
      clone: guarded.clone(),
      notes: notesOf(gate.database, name),
    };
    const pulls = await openPulls(round);
    let tips: Map<string, string>;
    let known: RepoState;
    try {
      await fetchRefs(round, ["+refs/heads/*:refs/heads/*"]);
      tips = await branchTips(round.clone.path);
      known = await followBranches(round, new Map([...tips].filter(([name]) => targetOfOwn(name) === undefined)));
    } catch (error) {
      if (error instanceof NeedsObjects) await round.clone.discard();
      // A base may have moved unseen, so no green check can be left standing.
      if (isLasting(error, failures)) {
        for (const proposal of [...pulls, ...(await knownGroups(round))]) await reportFailure(round, proposal, error);
      }
      throw error;
    }
    const proposals = [...pulls, ...(await mergeGroups(round, tips))].filter(({ base }) =>
      isGuarded(known.policy, base, site.defaultBranch),
    );
    const toCheck = known.policy.salvage.length > 0 ? await withHeadPushers(round, proposals) : proposals;
    const standing = { known, tips, pulls };
    const waits = await checkAll(round, known, tips, toCheck, failures).catch(async (error: unknown) => {
      // One pull request that cannot be judged must not keep every change from landing.
      if (!(error instanceof RetryAt || error instanceof NeedsObjects)) await land(round, standing);
      throw error;
    });
    waits.push(...(await land(round, standing)));
    await forgetOld(round, [...pulls, ...proposals]);
    return waits.length > 0 ? Math.min(...waits) : undefined;
  });
}

async function forgetOld({ notes, clone }: ReconcileContext, proposals: MergeCandidate[]): Promise<void> {
  const now = Date.now();
  await notes.pushes.deleteBefore(now - DAY_MS);
  await notes.groups.deleteBefore(now - DAY_MS);
  await notes.salvaged.deleteBefore(now - 90 * DAY_MS);
  // What is known of a pull request stays while it is open, and until its merge has been seen.
  const open = new Set(proposals.map(({ subject }) => subject));
  const pushers = [...(await notes.pushers.all()).keys()];
  for (const subject of (await notes.checks.all()).keys()) {
    if (open.has(subject)) continue;
    await notes.checks.delete(subject);
    await notes.labellers.delete(subject);
    for (const key of pushers) if (key.startsWith(`${subject} `)) await notes.pushers.delete(key);
    await git(clone.path, ["update-ref", "-d", `refs/pull/${subject}/head`]);
  }
}

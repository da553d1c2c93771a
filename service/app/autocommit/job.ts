import type { Mirror } from "../../infra/git/mirror.ts";
import { branchTips, fetchFrom, isDamage, pushTo, type Remote } from "../../infra/git/remote.ts";
import { MissingObjects } from "../../infra/git/repository.ts";
import { hasAncestor } from "../../infra/git/revisions.ts";
import { RetryAt } from "../../infra/jobs/jobs.ts";
import { findRepository } from "../../infra/store/repository-store.ts";
import type { Gate } from "../gate/gate.ts";
import { NeedsFreshTips, NeedsObjects, type RepoSession } from "../gate/session.ts";
import type { RepoHandle } from "../history/repositories.ts";
import { commitDueBatches } from "./batch.ts";
import type { AutoCommitContext } from "./context.ts";
import { reportingFailure } from "./failures.ts";
import { pushRemote } from "./push-url.ts";
import { AUTOCOMMIT_JOB, landingNotes } from "./updates.ts";

const ALL_BRANCHES = ["+refs/heads/*:refs/heads/*"];

/** Lands changes on hosts that run the hook, through the repository's push URL. */
export function defineLandingJob(gate: Gate): void {
  gate.jobs.define({
    name: AUTOCOMMIT_JOB,
    concurrency: 4,
    async run({ key: name, failures }): Promise<number | undefined> {
      // What waits stays, and setting a push URL runs this again.
      const remote = await pushRemote(gate.database, name);
      if (!remote) return undefined;
      return gate.repositories.use(name, (guarded) =>
        reportingFailure(gate, name, failures, () => landThrough(gate, guarded, remote)),
      );
    },
  });
}

/** Asks the fetched branches, since the clone may still hold objects from an earlier push URL. */
async function continuesHistory(
  clone: Mirror,
  known: Map<string, string>,
  fetched: Map<string, string>,
  defaultBranch: string,
): Promise<boolean> {
  for (const branch of known.has(defaultBranch) ? [defaultBranch] : known.keys()) {
    const [was, tip] = [known.get(branch), fetched.get(branch)];
    if (!was || !tip || !(await clone.repository.findCommit(was))) continue;
    if (was === tip || (await hasAncestor(clone.path, tip, was))) return true;
  }
  return false;
}

async function landThrough(gate: Gate, guarded: RepoHandle, remote: Remote): Promise<number | undefined> {
  const { ledgers, name } = guarded;
  const knownLengths = new Map<string, number>();
  const tipsByBranch = new Map<string, string>();
  for (const branch of await ledgers.store.branches()) {
    const ledger = await ledgers.get(branch);
    knownLengths.set(branch, ledger?.length ?? 0);
    if (ledger?.tip) tipsByBranch.set(branch, ledger.tip);
  }
  const knownTips = [...tipsByBranch.values()];
  if (knownTips.length === 0) return undefined;
  const clone = guarded.clone(knownTips[0]?.length === 64 ? "sha256" : "sha1");
  const fetchTips = async (): Promise<Map<string, string>> => {
    await fetchFrom(clone.path, remote, ALL_BRANCHES);
    return branchTips(clone.path);
  };
  try {
    await clone.ensure();
    const fetchedAt = Date.now();
    const tips = await fetchTips();
    const found = await clone.repository.objects(knownTips);
    const defaultBranch = (await findRepository(gate.database, name))?.default_branch ?? "main";
    if (!(await continuesHistory(clone, tipsByBranch, tips, defaultBranch))) {
      throw new Error(
        `the push URL leads to a repository that does not have this one's history. Correct the URL, or run "highwater sync" if the history was rewritten.`,
      );
    }

    const gaps = { whole: true, absent: knownTips.filter((_, index) => !found[index]) };
    const view = { defaultBranch, tips, knownLengths };
    const visit: RepoSession = {
      repository: clone.repository,
      ledgers,
      reader: gate.reader,
      view,
      gapsFor: () => gaps,
    };
    const known = await gate.catchUp(guarded, visit, { updates: [], pusher: undefined, declared: undefined }, false);
    const deliver: AutoCommitContext["deliver"] = async ({ branch, base, commit }) => {
      try {
        await pushTo(clone.path, remote, `${commit}:refs/heads/${branch}`);
        return "landed";
      } catch (error) {
        const tip = (await fetchTips()).get(branch);
        if (tip === base) throw error;
        return tip === commit ? "landed" : "moved";
      }
    };
    return await commitDueBatches({
      gate,
      guarded,
      clone,
      tips,
      fetchedAt,
      known,
      notes: landingNotes(gate.database, name),
      deliver,
    });
  } catch (error) {
    if (error instanceof NeedsFreshTips) throw new RetryAt(error.message, Date.now());
    if (error instanceof NeedsObjects || error instanceof MissingObjects || isDamage(error)) await clone.discard();
    throw error;
  }
}

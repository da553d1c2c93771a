import type { Logger } from "pino";
import type { Mirror } from "../../infra/git/mirror.ts";
import { ALL_BRANCHES, branchTips, fetchFrom, isDamage, pushTo, type Remote } from "../../infra/git/remote.ts";
import { MissingObjects } from "../../infra/git/repository.ts";
import { hasAncestor } from "../../infra/git/revisions.ts";
import { type JobKind, type Lease, RetryAt } from "../../infra/jobs/jobs.ts";
import type { Metrics } from "../../infra/metrics/metrics.ts";
import type { Committer } from "../../infra/signing/committer.ts";
import type { AlertStore } from "../../infra/store/alert-store.ts";
import { AutoCommitStore } from "../../infra/store/autocommit-store.ts";
import type { Database } from "../../infra/store/database.ts";
import { AUTOCOMMIT_JOB } from "../../infra/store/job-store.ts";
import { wakeLinked } from "../../infra/store/link-store.ts";
import { findRepository } from "../../infra/store/repository-store.ts";
import type { Gate } from "../gate/gate.ts";
import { NeedsFreshTips, NeedsObjects } from "../gate/session.ts";
import type { RepoHandle, Repositories } from "../history/repositories.ts";
import type { StepReader } from "../history/step-reader.ts";
import { commitDueBatches } from "./batch.ts";
import type { AutoCommitContext } from "./context.ts";
import { reportingFailure } from "./failures.ts";
import { pushRemote } from "./push-url.ts";

export interface AutoCommitJobDeps {
  database: Database;
  repositories: Repositories;
  gate: Gate;
  reader: StepReader;
  committer: Committer;
  alertsOf(repository: string): AlertStore;
  metrics: Metrics;
  log: Logger;
}

/** Salvage and intake on hosts that run the hook, through the repository's push URL. */
export function autoCommitJob(deps: AutoCommitJobDeps): JobKind<unknown> {
  return {
    name: AUTOCOMMIT_JOB,
    concurrency: 4,
    async run({ key: name, failures }, lease): Promise<number | undefined> {
      // With none, a forge lands them. Otherwise queued updates are kept, and setting a push URL runs this job again.
      const remote = await pushRemote(deps.database, name);
      if (!remote) {
        await wakeLinked(deps.database, name);
        return undefined;
      }
      return deps.repositories.use(name, (handle) =>
        reportingFailure(deps.alertsOf(name), deps.metrics, failures, () =>
          fetchAndCommit(deps, handle, remote, lease),
        ),
      );
    },
  };
}

/**
 * Whether the remote has this repository's history. It goes by the fetched branches, since the clone may still hold
 * objects from an earlier push URL.
 */
async function continuesHistory(
  clone: Mirror,
  recorded: Map<string, string>,
  fetched: Map<string, string>,
  defaultBranch: string,
): Promise<boolean> {
  for (const branch of recorded.has(defaultBranch) ? [defaultBranch] : recorded.keys()) {
    const [was, tip] = [recorded.get(branch), fetched.get(branch)];
    if (!was || !tip || !(await clone.repository.findCommit(was))) continue;
    if (was === tip || (await hasAncestor(clone.path, tip, was))) return true;
  }
  return false;
}

async function fetchAndCommit(
  { database, gate, reader, committer, metrics, log }: AutoCommitJobDeps,
  handle: RepoHandle,
  remote: Remote,
  lease: Lease,
): Promise<number | undefined> {
  const { ledgers, name } = handle;
  const knownLengths = new Map<string, number>();
  const tipsByBranch = new Map<string, string>();
  for (const branch of await ledgers.store.branches()) {
    const ledger = await ledgers.get(branch);
    knownLengths.set(branch, ledger?.length ?? 0);
    if (ledger?.tip) tipsByBranch.set(branch, ledger.tip);
  }
  const knownTips = [...tipsByBranch.values()];
  if (knownTips.length === 0) return undefined;
  const clone = handle.clone(knownTips[0]?.length === 64 ? "sha256" : "sha1");
  const fetchTips = async (): Promise<Map<string, string>> => {
    await fetchFrom(clone.path, remote, ALL_BRANCHES);
    return branchTips(clone.path);
  };
  try {
    await clone.ensure();
    const tips = await fetchTips();
    const found = await clone.repository.objects(knownTips);
    const defaultBranch = (await findRepository(database, name))?.default_branch ?? "main";
    if (!(await continuesHistory(clone, tipsByBranch, tips, defaultBranch))) {
      throw new Error(
        `the push URL leads to a repository that does not have this one's history. Correct the URL, or run "highwater sync" if the history was rewritten.`,
      );
    }

    const gaps = { whole: true, absent: knownTips.filter((_, index) => !found[index]) };
    const view = { defaultBranch, tips, knownLengths };
    const state = await gate.catchUp({ handle, repository: clone.repository, reader, view, gapsFor: () => gaps });
    const push: AutoCommitContext["push"] = async ({ branch, base, commit }) => {
      try {
        await pushTo(clone.path, remote, `${commit}:refs/heads/${branch}`);
        return "landed";
      } catch (error) {
        const tip = (await fetchTips()).get(branch);
        if (tip === base) throw error;
        return tip === commit ? "landed" : "moved";
      }
    };
    const store = new AutoCommitStore(database, name);
    return await commitDueBatches({ handle, state, store, clone, tips, reader, committer, lease, metrics, log, push });
  } catch (error) {
    if (error instanceof NeedsFreshTips) throw new RetryAt(error.message, Date.now());
    if (error instanceof NeedsObjects || error instanceof MissingObjects || isDamage(error)) await clone.discard();
    throw error;
  }
}

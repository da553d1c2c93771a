import type { Logger } from "pino";
import type { DecisionLog, LinkTo } from "../app/gate/decision-log.ts";
import type { Gate } from "../app/gate/gate.ts";
import type { RepoState } from "../app/gate/repo-state.ts";
import type { RollbackLabel } from "../app/gate/rollback-label.ts";
import type { RepoSession } from "../app/gate/session.ts";
import type { RepoHandle } from "../app/history/repositories.ts";
import type { Rereader } from "../app/history/rereader.ts";
import type { StepReader } from "../app/history/step-reader.ts";
import type { Mirror } from "../infra/git/mirror.ts";
import { formatOfId } from "../infra/git/pack.ts";
import { fetchFrom, isDamage, isNotThere, remoteFormat } from "../infra/git/remote.ts";
import { GitError } from "../infra/git/run.ts";
import type { Lease } from "../infra/jobs/jobs.ts";
import type { Metrics } from "../infra/metrics/metrics.ts";
import type { Committer } from "../infra/signing/committer.ts";
import type { AlertStore } from "../infra/store/alert-store.ts";
import type { AutoCommitStore } from "../infra/store/autocommit-store.ts";
import type { ForgeStore } from "../infra/store/forge-store.ts";
import type { Forge } from "./forge.ts";
import type { CheckReport } from "./report.ts";

/** The parts of the service that reconciling uses, for any repository. */
export interface ReconcileDeps {
  gate: Gate;
  decisionLog: DecisionLog;
  reader: StepReader;
  rereader: Rereader;
  committer: Committer;
  linkTo: LinkTo;
  metrics: Metrics;
  log: Logger;
}

/** One run of one repository's job. */
export interface ReconcileContext extends ReconcileDeps {
  forge: Forge;
  defaultBranch: string;
  /** The repository's hook judges its pushes, and reports those to intake branches. */
  hasHook: boolean;
  /** Set where the hook's job lands changes, through a push URL. It asks for a run of that job. */
  landByPushUrl?(): Promise<void>;
  handle: RepoHandle;
  clone: Mirror;
  store: ForgeStore;
  autoCommits: AutoCommitStore;
  alerts: AlertStore;
  lease: Lease;
  /** Posts a check from a separate job, which keeps retrying through an outage of the forge. */
  postCheckLater(report: CheckReport): Promise<void>;
  /** Asks for another run of this job. */
  runAgain(): Promise<void>;
}

/** A repository as this run found it. */
export interface RepoSnapshot {
  state: RepoState;
  tips: Map<string, string>;
  pulls: MergeCandidate[];
}

/** Something that may land on a branch: a pull request, or a merge queue's group. */
export interface MergeCandidate {
  /** The pull request's number, or the group's head. */
  subject: string;
  /** What a hook calls the pull request. */
  hookId?: string;
  head: string;
  base: string;
  /** Where to fetch its head. */
  ref: string;
  /** A pull request's branch, unless that is in a fork. */
  branch?: string;
  pusher: string | undefined;
  /** Who pushed the head to that branch. Looked up only for salvage. */
  headPusher?: string;
  /** Set when it has the rollback label. */
  label?: RollbackLabel;
  /** For a layer of a stack, the pull requests that land before it, from the bottom up. */
  below?: MergeCandidate[];
  /** For a group, the pull requests in the queue, each with the last commit that it has become. */
  queued?: { subject: string; commit: string }[];
}

/** The clone in the repository's object format. The forge is asked for that only until a ledger shows it. */
export async function cloneOf(handle: RepoHandle, forge: Forge): Promise<Mirror> {
  for (const branch of await handle.ledgers.store.branches()) {
    const tip = (await handle.ledgers.get(branch))?.tip;
    if (tip) return handle.clone(formatOfId(tip));
  }
  try {
    return handle.clone(await remoteFormat(await forge.remote()));
  } catch (error) {
    // The fetch that follows meets the same fault, and shows it on the checks.
    if (error instanceof GitError) return handle.clone("sha1");
    throw error;
  }
}

export async function fetchRefs({ forge, clone }: ReconcileContext, refspecs: string[]): Promise<void> {
  await clone.ensure();
  try {
    await fetchFrom(clone.path, await forge.remote(), refspecs);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    if (isDamage(error)) await clone.discard();
    // Git does not say plainly when a token has expired.
    else if (!isNotThere(error.stderr)) forge.resetCredentials();
    throw error;
  }
}

/** Returns false if the forge no longer has the commit. One that was force-pushed away stays available for a while. */
export async function fetchCommit(context: ReconcileContext, commit: string): Promise<boolean> {
  if (await context.clone.repository.findCommit(commit)) return true;
  try {
    await fetchRefs(context, [commit]);
    return true;
  } catch (error) {
    if (error instanceof GitError && isNotThere(error.stderr)) return false;
    throw error;
  }
}

/** `gone` are commits that a ledger names and the forge no longer has. */
export function sessionOf(context: ReconcileContext, tips: Map<string, string>, gone: string[] = []): RepoSession {
  const { handle, clone, reader, defaultBranch } = context;
  return {
    handle,
    repository: clone.repository,
    reader,
    view: { defaultBranch, tips, knownLengths: new Map() },
    gapsFor: () => ({ whole: true, absent: gone }),
  };
}

import { UserError } from "../core/errors.ts";
import type { Remote } from "../infra/git/remote.ts";
import type { ForgePush, MergeGroup } from "../infra/store/forge-store.ts";
import type { RepoLocation } from "../infra/store/repository-store.ts";
import type { CheckReport } from "./report.ts";

export interface PullRequest {
  number: number;
  /** What a hook calls it, on a forge that runs hooks. */
  hookId?: string;
  head: string;
  /** The branch that it is to land on. */
  base: string;
  /** The branch of its head, unless that is in a fork. */
  branch: string | undefined;
  hasRollbackLabel: boolean;
  /** Set for an upper layer of a stack: the open pull requests that land before it, from the bottom up. */
  below?: number[];
}

export interface PullRequestState {
  isOpen: boolean;
  isMerged: boolean;
  head: string;
  /** The commit that it became, if the forge says. */
  mergeCommit: string | undefined;
}

export interface AddedLabel {
  by: string | undefined;
  time: number;
  /** The pull request's head at that time, if the record shows it. */
  head?: string;
}

/** One repository on a forge. A pull request's head must be fetchable as `refs/pull/NUMBER/head`. */
export interface Forge {
  /** Where to fetch from and push to, with credentials. */
  remote(): Promise<Remote>;
  /** Makes the next request sign in again. */
  resetCredentials(): void;
  openPullRequests(): Promise<PullRequest[]>;
  /** Undefined if the pull request is missing, or hidden from the service. */
  pullRequestState(pull: number): Promise<PullRequestState | undefined>;
  /** The forge's own record, newest first. It stands in for webhooks that are late or lost. */
  recentPushes(branch: string): Promise<ForgePush[]>;
  /** Who last added the rollback label and when, by the forge's own record. Undefined if it has none. */
  rollbackLabel(pull: number): Promise<AddedLabel | undefined>;
  postCheck(report: CheckReport): Promise<void>;
  /** Who brought a head into a pull request, by the forge's own record. */
  headSender?(pull: number, head: string): Promise<string | undefined>;
  /** Where a check has no room for findings: shows them in the pull request's one comment. */
  saveComment?(pull: number, report: CheckReport): Promise<void>;
  queue?: MergeQueue;
  /** Without it, salvage and intake do not run through this forge. */
  autoMerge?: AutoMerge;
}

export interface MergeQueue {
  /** The account that pushes a group when it lands. */
  pusher: string;
  /** For one of the queue's own branches: the branch that it is to land on, and the pull request that it ends with. */
  entryOf(branch: string): { base: string; pull: number } | undefined;
}

/** `protected`: the branch accepts only pull requests. `queued`: a merge queue has locked the branch. */
export type PushRefusal = { cause: "protected" | "queued" } | { cause: "forbidden"; advice: string };

/** How far the forge is with merging a pull request by itself. */
export interface MergeStatus {
  /** `queued`: the forge has it in hand. `waiting`: for checks or reviews. `stopped`: it will not merge unless asked. */
  state: "queued" | "waiting" | "stopped";
  /** Each time that it was stopped, oldest first. `by` is set if someone did that on purpose. */
  stops: { time: number; cause: string; by?: string }[];
}

/** For the pull request that carries the service's own commit. */
export interface AutoMerge {
  /** Opens the pull request or, given its number, updates its text. Returns the number. */
  savePullRequest(pull: { base: string; branch: string; message: string; number?: number }): Promise<number>;
  closePullRequest(pull: number): Promise<void>;
  /** Asks the forge to merge this head once the branch's rules are met. Returns when to look again, if no webhook will say. */
  mergeWhenReady(pull: number, head: string): Promise<number | undefined>;
  mergeStatus(pull: number): Promise<MergeStatus>;
  /** Finds the cause in git's output from a failed push. */
  refusalIn(stderr: string): PushRefusal | undefined;
}

/** What a webhook reports that git does not record. Times are the forge's own. */
export type ForgeEvent =
  | { kind: "push"; branch: string; push: Omit<ForgePush, "time"> }
  | { kind: "head" | "reopened" | "labelled"; pull: number; head: string; sender: string; time: number }
  // Its labels changed and include the rollback label, which may have been there before.
  | { kind: "relabelled"; pull: number; head: string; sender: string; time: number }
  | { kind: "group"; group: MergeGroup }
  | { kind: "rerun"; head: string };

/** With no `repo`, the list of repositories may have changed. */
export interface Webhook<Repo> {
  repo?: Repo;
  event?: ForgeEvent;
}

/** A webhook with a wrong signature or a malformed payload. */
export class BadWebhook extends UserError {
  constructor(
    readonly status: 400 | 401,
    message: string,
  ) {
    super(message);
  }
}

/** For a forge whose repositories may also have the hook. */
export interface ForgeHooks<Repo> {
  /** The id that the repository's hook sends. */
  idOf(repo: Repo): string;
  /** Runs the repository's pre-receive hooks on a probe, and returns what they printed. */
  probe(repo: Repo): Promise<string>;
}

/** The service's account on a forge. `Repo` is JSON that names one repository, and is stored in jobs. */
export interface ForgeConnector<Repo> {
  /** It is in the webhook's path and in the jobs' names. Without `hooks`, it must be one of `FORGE_HOSTS`. */
  name: string;
  /** Throws if the forge says at once that the URL or the credentials are wrong. */
  tryAccount?(): Promise<void>;
  /** Every repository that the account can access. If some cannot be listed, it yields the rest and then throws. */
  repositories(): AsyncIterable<Repo>;
  /** Follows a rename. Undefined if another repository has taken the name, or it is no longer to be guarded. */
  refresh(repo: Repo): Promise<Repo | undefined>;
  locationOf(repo: Repo): RepoLocation;
  open(repo: Repo): Forge;
  /** Verifies the signature and the payload, or throws `BadWebhook`. Returns undefined for an irrelevant event. */
  readWebhook(header: (name: string) => string | undefined, body: Buffer): Webhook<Repo> | undefined;
  /** The headers with a webhook's event and id, for the log. */
  headers: { event: string; delivery: string };
  hooks?: ForgeHooks<Repo>;
}

import type { BatchResult } from "../../app/autocommit/batch.ts";
import type { Database } from "../../infra/store/database.ts";
import { Notes } from "../../infra/store/notes.ts";
import { findOrAddOnHost, saveLocation } from "../../infra/store/repository-store.ts";

/** No hook's token can be minted for this host. */
export const GITHUB_HOST = "github";
export const ROLLBACK_LABEL = "rollback";
export const REPOSITORY_JOB = "github-repository";
export const CHECK_JOB = "github-check";

/** One repository on GitHub, and the way to it. */
export interface GitHubRepo {
  installation: number;
  id: number;
  owner: string;
  repo: string;
  cloneUrl: string;
  defaultBranch: string;
}

export interface RepositoryPayload {
  id: number | bigint;
  full_name: string;
  clone_url: string;
  default_branch: string;
}

export function gitHubRepoOf(
  installation: number,
  { id, full_name, clone_url, default_branch }: RepositoryPayload,
): GitHubRepo {
  const [owner = "", repo = ""] = full_name.split("/");
  return { installation, id: Number(id), owner, repo, cloneUrl: clone_url, defaultBranch: default_branch };
}

/** Gives the repository's name in the service. */
export async function register(database: Database, { id, owner, repo, defaultBranch }: GitHubRepo): Promise<string> {
  const where = { id: String(id), directory: undefined, title: `${owner}/${repo}`, defaultBranch };
  const row = await findOrAddOnHost(database, GITHUB_HOST, where);
  await saveLocation(database, row.name, row, where);
  return row.name;
}

export interface ForgePush {
  after: string;
  pusher: string | undefined;
  time: number;
}

export interface MergeGroup {
  base: string;
  ref: string;
  pusher?: string;
  /** It is out of the queue. Its pusher is still needed when the push that lands it is judged. */
  hasLeft?: true;
}

/** A rollback that a pull request declared. A squash may drop the message, and a label is in no commit. */
export interface DeclaredChange {
  file: string;
  key: string;
  value: string;
  reason: string;
  by: string | undefined;
}

/** The last check of a pull request or a merge group. */
export interface StoredCheck {
  head: string;
  base: string;
  /** What it was judged on. While that stays, so does the result, until `retryAt`. */
  inputs: string;
  retryAt?: number;
  /** What was reported, less the wording that changes with the clock. */
  result: string;
  grants: DeclaredChange[];
}

/** A commit of the service's that is on its way to a guarded branch. */
export interface SentCommit {
  settlement: BatchResult;
  /** What it does to the pins. */
  effect: string;
  pull?: number;
  /** GitHub has been asked to merge it. */
  isMerging?: true;
  /** The commit on the branch that it became. */
  landedAs?: string;
}

export interface SalvagedPull {
  addresses: string[];
  sentences: string[];
}

/** What events said and git cannot. Each can be written twice and in any order. */
export interface SiteNotes {
  /** By `NUMBER HEAD`: who pushed that head. */
  pushers: Notes<string>;
  /** By pull request: who last added the rollback label. */
  labellers: Notes<string>;
  /** By `BRANCH BEFORE`, with `BEFORE` empty for a new branch. */
  pushes: Notes<ForgePush>;
  /** By head. */
  groups: Notes<MergeGroup>;
  /** By pull request number, or a group's head. */
  checks: Notes<StoredCheck>;
  /** By head: someone asked for a re-run. */
  reruns: Notes<true>;
  /** Under "seen": the branches at the last look. Any other is new, even if its push was not delivered. */
  branches: Notes<string[]>;
  /** Under "seen": up to where each branch has been looked at for intake. */
  tips: Notes<[string, string][]>;
  /** By commit. */
  sent: Notes<SentCommit>;
  /** By `HEAD BASE`. */
  salvaged: Notes<SalvagedPull>;
  /** Under "": how often landing has failed in a row. */
  setback: Notes<{ failures: number; retryAt: number }>;
}

export function notesOf(database: Database, name: string): SiteNotes {
  return {
    pushers: new Notes(database, name, "github-pusher"),
    labellers: new Notes(database, name, "github-labeller"),
    pushes: new Notes(database, name, "github-push"),
    groups: new Notes(database, name, "github-group"),
    checks: new Notes(database, name, "github-check"),
    reruns: new Notes(database, name, "github-rerun"),
    branches: new Notes(database, name, "github-branches"),
    tips: new Notes(database, name, "github-tips"),
    sent: new Notes(database, name, "github-sent"),
    salvaged: new Notes(database, name, "github-salvaged"),
    setback: new Notes(database, name, "github-setback"),
  };
}

import type { Gate } from "../app/gate/gate.ts";
import type { RepoSession } from "../app/gate/session.ts";
import type { RepoHandle } from "../app/history/repositories.ts";
import type { Mirror } from "../infra/git/mirror.ts";
import { fetchFrom, isDamage } from "../infra/git/remote.ts";
import { GitError } from "../infra/git/run.ts";
import type { GitHubApi, GitHubApp } from "../infra/github/app.ts";
import type { GitHubRepo, SiteNotes } from "./github/repo.ts";

/** One look at one repository. */
export interface ReconcileContext {
  gate: Gate;
  app: GitHubApp;
  api: GitHubApi;
  site: GitHubRepo;
  guarded: RepoHandle;
  clone: Mirror;
  notes: SiteNotes;
}

const NOT_THERE = /not our ref|unadvertised object|couldn't find remote ref/;

export async function fetchRefs({ app, site, clone }: ReconcileContext, refspecs: string[]): Promise<void> {
  await clone.ensure();
  try {
    await fetchFrom(clone.path, await app.remote(site.installation, site.cloneUrl), refspecs);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    if (isDamage(error)) await clone.discard();
    // Git does not say plainly when a token has expired.
    else if (!NOT_THERE.test(error.stderr)) app.forgetToken(site.installation);
    throw error;
  }
}

/** Whether the clone has a commit, once it has asked for it. GitHub serves one that was forced away for a while. */
export async function fetchCommit(round: ReconcileContext, commit: string): Promise<boolean> {
  if (await round.clone.repository.findCommit(commit)) return true;
  try {
    await fetchRefs(round, [commit]);
    return true;
  } catch (error) {
    if (error instanceof GitError && NOT_THERE.test(error.stderr)) return false;
    throw error;
  }
}

/** `gone` are commits that the ledger names and GitHub no longer has. */
export function sessionOf(
  { gate, guarded, clone, site }: ReconcileContext,
  tips: Map<string, string>,
  gone: string[] = [],
): RepoSession {
  return {
    repository: clone.repository,
    ledgers: guarded.ledgers,
    reader: gate.reader,
    view: { defaultBranch: site.defaultBranch, tips, knownLengths: new Map() },
    gapsFor: () => ({ whole: true, absent: gone }),
  };
}

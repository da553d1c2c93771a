import type { Gate } from "../gate/gate.ts";
import type { Guarded } from "../gate/repositories.ts";
import type { Visit } from "../gate/types.ts";
import type { Mirror } from "../git/mirror.ts";
import { fetchFrom, isDamage } from "../git/remote.ts";
import { GitError } from "../git/run.ts";
import type { Api, GitHubApp } from "./app.ts";
import type { Site, SiteNotes } from "./site.ts";

/** One look at one repository. */
export interface Round {
  gate: Gate;
  app: GitHubApp;
  api: Api;
  site: Site;
  guarded: Guarded;
  clone: Mirror;
  notes: SiteNotes;
}

const NOT_THERE = /not our ref|unadvertised object|couldn't find remote ref/;

export async function fetchRefs({ app, site, clone }: Round, refspecs: string[]): Promise<void> {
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
export async function obtain(round: Round, commit: string): Promise<boolean> {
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
export function visitOf({ gate, guarded, clone, site }: Round, tips: Map<string, string>, gone: string[] = []): Visit {
  return {
    repository: clone.repository,
    ledgers: guarded.ledgers,
    reader: gate.reader,
    view: { defaultBranch: site.defaultBranch, tips, knownLengths: new Map() },
    gapsFor: () => ({ whole: true, absent: gone }),
  };
}

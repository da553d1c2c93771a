import type { Ledger } from "../../core/ledger/ledger.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { MissingObjects } from "../../infra/git/repository.ts";
import type { BranchOrigin } from "../../infra/store/ledger-store.ts";
import { NeedsObjects } from "./session.ts";

export interface ForkPoint extends BranchOrigin {
  /** The other branch's ledger, up to that point. */
  ledger: Ledger;
}

export function forkPointAt(commit: string, others: Map<string, Ledger>): ForkPoint | undefined {
  for (const [branch, ledger] of others) {
    const position = ledger.positionOf(commit);
    if (position !== undefined) return { branch, position, ledger: ledger.fork(position) };
  }
  return undefined;
}

/** The latest point of another guarded branch that `tip` contains, through any of its parents. */
export async function findForkPoint(
  repository: Repository,
  tip: string,
  others: Map<string, Ledger>,
  tips: string[],
): Promise<ForkPoint | undefined> {
  const direct = forkPointAt(tip, others);
  if (direct || others.size === 0) return direct;
  const own = await repository.graph(tip, tips).catch((error) => {
    throw error instanceof MissingObjects ? new NeedsObjects(error.lack) : error;
  });
  // A deleted branch has a ledger but no tip to exclude, so its commits may be in `own`.
  const reached = new Set([tip, ...[...own.values()].flat()]);
  let latest: ForkPoint | undefined;
  for (const start of reached) {
    const found = own.has(start) ? forkPointAt(start, others) : await followFirstParents(repository, start, others);
    if (found && found.position > (latest?.position ?? 0)) latest = found;
  }
  return latest;
}

/** A commit that was merged into a guarded branch is not on its mainline, but its first parents lead there. */
async function followFirstParents(
  repository: Repository,
  start: string,
  others: Map<string, Ledger>,
): Promise<ForkPoint | undefined> {
  for (let id: string | undefined = start; id !== undefined; ) {
    const found = forkPointAt(id, others);
    if (found) return found;
    const commit = await repository.findCommit(id);
    if (!commit) throw new NeedsObjects({ ancestry: [start] });
    id = commit.parents[0];
  }
  return undefined;
}

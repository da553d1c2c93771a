import { MissingObjects } from "../git/missing.ts";
import type { Repository } from "../git/repository.ts";
import type { Ledger } from "../history/ledger.ts";
import type { Origin } from "../store/ledger-store.ts";
import { NeedsObjects } from "./types.ts";

export interface Departure extends Origin {
  /** The other branch's ledger, as it stood at that point. */
  ledger: Ledger;
}

export function departureAt(commit: string, others: Map<string, Ledger>): Departure | undefined {
  for (const [branch, ledger] of others) {
    const position = ledger.positionOf(commit);
    if (position !== undefined) return { branch, position, ledger: ledger.fork(position) };
  }
  return undefined;
}

/** The latest point of another guarded branch that `tip` contains, through any of its parents. */
export async function findDeparture(
  repository: Repository,
  tip: string,
  others: Map<string, Ledger>,
  tips: string[],
): Promise<Departure | undefined> {
  const direct = departureAt(tip, others);
  if (direct || others.size === 0) return direct;
  const own = await repository.graph(tip, tips).catch((error) => {
    throw error instanceof MissingObjects ? new NeedsObjects(error.lack) : error;
  });
  // A deleted branch has a ledger but no tip, so its commits may be among the new branch's own.
  const reached = new Set([tip, ...[...own.values()].flat()]);
  let latest: Departure | undefined;
  for (const start of reached) {
    const found = own.has(start) ? departureAt(start, others) : await descend(repository, start, others);
    if (found && found.position > (latest?.position ?? 0)) latest = found;
  }
  return latest;
}

/** A commit that was merged into a guarded branch is not on its mainline, but its first parents lead there. */
async function descend(
  repository: Repository,
  start: string,
  others: Map<string, Ledger>,
): Promise<Departure | undefined> {
  for (let id: string | undefined = start; id !== undefined; ) {
    const found = departureAt(id, others);
    if (found) return found;
    const commit = await repository.findCommit(id);
    if (!commit) throw new NeedsObjects({ ancestry: [start] });
    id = commit.parents[0];
  }
  return undefined;
}

import type { Comparison, Repository } from "../../infra/git/repository.ts";
import { inTurns } from "../../infra/process.ts";

/** One step of a mainline, before it is read. */
export interface MainlineCommit extends Comparison {
  /** The other commits that a merge or a force push brings in. */
  brought?: string[];
  /** It drops the commit before it. */
  forced?: true;
}

type Graph = Map<string, string[]>;

/** Nearly every push is a few plain commits, which need no walk by git. */
const SHORT_PUSH = 16;

/** The hops from `base` to `tip`, oldest first. Without a base, the whole history along first parents. */
export async function mainline(
  repository: Repository,
  base: string | undefined,
  tip: string,
): Promise<MainlineCommit[]> {
  if (base === undefined) return hopsThrough(await repository.graph(tip, []), undefined, tip, () => true);
  const plain = await plainHops(repository, base, tip);
  if (plain) return plain;
  const graph = await repository.graph(tip, [base]);
  const containsBase = new Set([base]);
  for (const [id, parents] of graph) {
    if (parents.some((parent) => containsBase.has(parent))) containsBase.add(id);
  }
  if (!containsBase.has(tip)) return [{ commit: tip, previous: base, brought: [...graph.keys()], forced: true }];
  return hopsThrough(graph, base, tip, (parent) => containsBase.has(parent));
}

async function plainHops(repository: Repository, base: string, tip: string): Promise<MainlineCommit[] | undefined> {
  const hops: MainlineCommit[] = [];
  for (let id = tip; id !== base; ) {
    const [previous, ...others] = (await repository.findCommit(id))?.parents ?? [];
    if (!previous || others.length > 0 || hops.length >= SHORT_PUSH) return undefined;
    hops.unshift({ commit: id, previous });
    id = previous;
  }
  return hops;
}

function* backFrom(
  graph: Graph,
  base: string | undefined,
  tip: string,
  leadsOn: (id: string) => boolean,
): Iterable<MainlineCommit> {
  for (let commit: string | undefined = tip; commit !== undefined && commit !== base; ) {
    const previous: string | undefined = graph.get(commit)?.find(leadsOn);
    yield { commit, previous };
    commit = previous;
  }
}

/** Empties the graph. */
async function hopsThrough(
  graph: Graph,
  base: string | undefined,
  tip: string,
  leadsOn: (id: string) => boolean,
): Promise<MainlineCommit[]> {
  const hops: MainlineCommit[] = [];
  await inTurns(backFrom(graph, base, tip, leadsOn), (hop) => hops.push(hop));
  await inTurns(hops.reverse(), (hop) => {
    const [, ...brought] = claim(graph, hop.commit);
    if (brought.length > 0) hop.brought = brought;
  });
  return hops;
}

/** Takes `start` and all that it reaches out of the graph, so that each commit is brought in once. */
function claim(graph: Graph, start: string): string[] {
  const claimed: string[] = [];
  const open = [start];
  for (let id = open.pop(); id !== undefined; id = open.pop()) {
    const parents = graph.get(id);
    if (!parents) continue;
    graph.delete(id);
    claimed.push(id);
    open.push(...parents);
  }
  return claimed;
}

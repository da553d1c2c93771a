import type { Comparison, Repository } from "../../infra/git/repository.ts";
import { inTurns } from "../../infra/process.ts";

/** A commit that was the branch's tip, with the tip before it. */
export interface MainlineCommit extends Comparison {
  /** The other commits that a merge or a force push brings in. */
  brought?: string[];
  /** It does not descend from `previous`. */
  forced?: true;
}

export interface CommitRange {
  /** The branch that the commits land on, where that is known. */
  branch?: string;
  base: string | undefined;
  tip: string;
}

type Graph = Map<string, string[]>;

/** Nearly every push is a few non-merge commits. Up to this many are followed without asking git for the graph. */
const SHORT_PUSH = 16;

/** The commits from `base` to `tip`, oldest first. Without a base, the whole history along first parents. */
export async function mainline(repository: Repository, { base, tip }: CommitRange): Promise<MainlineCommit[]> {
  if (base === undefined) return commitsThrough(await repository.graph(tip, []), undefined, tip, () => true);
  const plain = await plainCommits(repository, base, tip);
  if (plain) return plain;
  const graph = await repository.graph(tip, [base]);
  const containsBase = new Set([base]);
  for (const [id, parents] of graph) {
    if (parents.some((parent) => containsBase.has(parent))) containsBase.add(id);
  }
  if (!containsBase.has(tip)) return [{ commit: tip, previous: base, brought: [...graph.keys()], forced: true }];
  return commitsThrough(graph, base, tip, (parent) => containsBase.has(parent));
}

/** Recomputes `forced` and `brought` for a mainline that is already recorded. Oldest first. */
export async function retraceMainline(repository: Repository, pairs: Comparison[]): Promise<MainlineCommit[]> {
  const objects = await repository.commits(pairs.map(({ commit }) => commit));
  const traced: MainlineCommit[] = [];
  // One graph from git covers all the merges between two force pushes.
  let run: MainlineCommit[] = [];
  let hasMerge = false;
  const endRun = async (): Promise<void> => {
    const [base, tip] = [run[0]?.previous, run.at(-1)?.commit];
    if (hasMerge && tip) await addBrought(await repository.graph(tip, base ? [base] : []), run);
    [run, hasMerge] = [[], false];
  };
  for (const [index, { commit, previous }] of pairs.entries()) {
    const parents = objects[index]?.parents ?? [];
    const isForced = previous === undefined ? parents.length > 0 : !parents.includes(previous);
    if (isForced || previous !== run.at(-1)?.commit) await endRun();
    const next: MainlineCommit = { commit, previous };
    traced.push(next);
    if (isForced) {
      next.forced = true;
      if (previous) next.brought = [...(await repository.graph(commit, [previous])).keys()];
    } else {
      run.push(next);
      hasMerge ||= parents.length > 1;
    }
  }
  await endRun();
  return traced;
}

async function plainCommits(repository: Repository, base: string, tip: string): Promise<MainlineCommit[] | undefined> {
  const comparisons: MainlineCommit[] = [];
  for (let id = tip; id !== base; ) {
    const [previous, ...others] = (await repository.findCommit(id))?.parents ?? [];
    if (!previous || others.length > 0 || comparisons.length >= SHORT_PUSH) return undefined;
    comparisons.unshift({ commit: id, previous });
    id = previous;
  }
  return comparisons;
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
async function commitsThrough(
  graph: Graph,
  base: string | undefined,
  tip: string,
  leadsOn: (id: string) => boolean,
): Promise<MainlineCommit[]> {
  const comparisons: MainlineCommit[] = [];
  await inTurns(backFrom(graph, base, tip, leadsOn), (comparison) => comparisons.push(comparison));
  await addBrought(graph, comparisons.reverse());
  return comparisons;
}

/** Empties the graph. */
function addBrought(graph: Graph, oldestFirst: MainlineCommit[]): Promise<void> {
  return inTurns(oldestFirst, (comparison) => {
    const [, ...brought] = takeReachable(graph, comparison.commit);
    if (brought.length > 0) comparison.brought = brought;
  });
}

/** Takes `start` and all that it reaches out of the graph, so that each commit is brought in once. */
function takeReachable(graph: Graph, start: string): string[] {
  const taken: string[] = [];
  const open = [start];
  for (let id = open.pop(); id !== undefined; id = open.pop()) {
    const parents = graph.get(id);
    if (!parents) continue;
    graph.delete(id);
    taken.push(id);
    open.push(...parents);
  }
  return taken;
}

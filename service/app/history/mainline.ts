import { rollbackMessageOf } from "../../core/ledger/declaration.ts";
import type { Graph } from "../../infra/git/graph.ts";
import type { Comparison, Repository } from "../../infra/git/repository.ts";
import { inTurns } from "../../infra/turns.ts";

/** A commit that was the branch's tip, with the tip before it. */
export interface MainlineCommit extends Comparison {
  /** The other commits that a merge or a force push brings in. Those that declare no rollback may be left out. */
  brought?: string[];
  /** It does not descend from `previous`. */
  forced?: true;
}

export interface NamedTip {
  name: string;
  tip: string;
}

export interface CommitRange {
  /** The branch that the commits land on, where that is known. */
  branch?: string;
  base: string | undefined;
  tip: string;
  /** For a whole history: what it shares with this branch is read as this branch's. */
  defaultBranch?: NamedTip;
}

/** Nearly every push is a few non-merge commits. Up to this many are followed without asking git for the graph. */
const SHORT_PUSH = 16;
/** What `git pull` and `git merge origin/main` write. A remote's name has no slash, and a branch's may. */
const PULL_MERGE =
  /^Merge (?:branch '(\S+)' of |remote-tracking branch '(?:refs\/remotes\/)?[^/\s]+\/(\S+)'(?!,| and))/;

/**
 * The commits from `base` to `tip`, oldest first, or without a base the whole history. It follows first parents, but
 * a pull's merge has the puller's own commits there, and what the branch held as its second.
 */
export async function mainline(repository: Repository, range: CommitRange): Promise<MainlineCommit[]> {
  const { branch, base, tip } = range;
  if (base === undefined) return wholeMainline(repository, range);
  const plain = await plainCommits(repository, base, tip);
  if (plain) return plain;
  const history = await new CommitHistory().add(repository, tip, [base]);
  const containsBase = new Set([base]);
  for (const [id, parents] of history.graph) {
    if (parents.some((parent) => containsBase.has(parent))) containsBase.add(id);
  }
  if (!containsBase.has(tip)) return [{ commit: tip, previous: base, brought: [...history.declaring], forced: true }];
  return history.takeMainline(base, tip, (id) => history.parentsOn(branch, id).find((it) => containsBase.has(it)));
}

async function wholeMainline(
  repository: Repository,
  { branch, tip, defaultBranch }: CommitRange,
): Promise<MainlineCommit[]> {
  const history = await new CommitHistory().add(repository, tip, []);
  const shared = new Set<string>();
  if (defaultBranch && defaultBranch.name !== branch && history.hasPulls()) {
    await history.add(repository, defaultBranch.tip, [tip]);
    let id: string | undefined = defaultBranch.tip;
    for (; id !== undefined; id = history.parentsOn(defaultBranch.name, id)[0]) shared.add(id);
  }
  const previousOf = (id: string): string | undefined =>
    history.parentsOn(shared.has(id) ? defaultBranch?.name : branch, id)[0];
  return history.takeMainline(undefined, tip, previousOf);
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
    if (hasMerge && tip) await (await new CommitHistory().add(repository, tip, base ? [base] : [])).takeBrought(run);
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

/** A graph of commits, with what their messages say. */
class CommitHistory {
  graph: Graph = new Map();
  /** The commits whose message speaks of a rollback. */
  readonly declaring = new Set<string>();
  /** For each pull's merge, the branch that was pulled. */
  private readonly pulls = new Map<string, string>();

  async add(repository: Repository, tip: string, bases: string[]): Promise<this> {
    const added = await repository.graph(tip, bases, (id, parents, message) => {
      if (rollbackMessageOf({ message, parents, author: { name: "", email: "" } })) this.declaring.add(id);
      const [, pulled, tracked] = (parents.length === 2 && PULL_MERGE.exec(message)) || [];
      const branch = pulled ?? tracked;
      if (branch) this.pulls.set(id, branch);
    });
    if (this.graph.size === 0) this.graph = added;
    else for (const [id, parents] of added) this.graph.set(id, parents);
    return this;
  }

  hasPulls(): boolean {
    return this.pulls.size > 0;
  }

  /** A commit's parents, with the one that `branch` most likely stood on first. */
  parentsOn(branch: string | undefined, id: string): string[] {
    const parents = this.graph.get(id) ?? [];
    return branch !== undefined && this.pulls.get(id) === branch ? parents.toReversed() : parents;
  }

  /** Takes the commits out of the graph. */
  async takeMainline(
    base: string | undefined,
    tip: string,
    previousOf: (id: string) => string | undefined,
  ): Promise<MainlineCommit[]> {
    const commits: MainlineCommit[] = [];
    await inTurns(backFrom(base, tip, previousOf), (commit) => commits.push(commit));
    await this.takeBrought(commits.reverse());
    return commits;
  }

  /** Sets `brought`. It takes the commits out of the graph, so that each is brought in once. */
  takeBrought(oldestFirst: MainlineCommit[]): Promise<void> {
    return inTurns(oldestFirst, (comparison) => {
      const open = [comparison.commit];
      for (let id = open.pop(); id !== undefined; id = open.pop()) {
        const parents = this.graph.get(id);
        if (!parents) continue;
        this.graph.delete(id);
        for (const parent of parents) open.push(parent);
        if (id === comparison.commit || !this.declaring.has(id)) continue;
        comparison.brought ??= [];
        comparison.brought.push(id);
      }
    });
  }
}

function* backFrom(
  base: string | undefined,
  tip: string,
  previousOf: (id: string) => string | undefined,
): Iterable<MainlineCommit> {
  for (let commit: string | undefined = tip; commit !== undefined && commit !== base; ) {
    const previous = previousOf(commit);
    yield { commit, previous };
    commit = previous;
  }
}

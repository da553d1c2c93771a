import type { CommitGraph } from "../../core/evidence/commit-graph.ts";
import type { Work } from "../../core/work.ts";
import { takingTurns } from "../turns.ts";
import type { Repository } from "./repository.ts";
import { git } from "./run.ts";

const COMMITS_PER_PAUSE = 500;

/** Adds to a graph the commits that `tips` reach and `known` do not. It throws if the repository lacks any. */
export async function listInto(
  graph: CommitGraph,
  gitDir: string,
  tips: string[],
  known: string[] = [],
): Promise<void> {
  const input = [...tips, ...known.map((id) => `^${id}`), ""].join("\n");
  const args = ["rev-list", "--parents", "--topo-order", "--reverse", "--ignore-missing", "--stdin"];
  await takingTurns(adding(graph, await git(gitDir, args, { input, env: { GIT_FLUSH: "0" } })));
}

function* adding(graph: CommitGraph, listing: string): Work<void> {
  const length = listing.search(/\s/);
  for (let [at, count] = [0, 1]; at < listing.length; count++) {
    const end = listing.indexOf("\n", at);
    // Splitting each line would take as long as git does.
    const parents: string[] = [];
    for (let start = at + length + 1; start < end; start += length + 1)
      parents.push(listing.slice(start, start + length));
    graph.add(listing.slice(at, at + length), parents);
    at = end + 1;
    if (count % COMMITS_PER_PAUSE === 0) yield;
  }
}

interface NewCommits {
  /** Parents come before their children. */
  commits: { id: string; parents: string[] }[];
  /** False if the repository lacks one of them. */
  isWhole: boolean;
}

/** Reads the commits that `tips` reach and the graph lacks, and starts no process. Undefined if they are too many. */
export async function walkNew(
  graph: CommitGraph,
  repository: Repository,
  tips: string[],
  limit: number,
): Promise<NewCommits | undefined> {
  const walk: NewCommits = { commits: [], isWhole: true };
  const seen = new Set<string>();
  const path = [{ id: "", parents: tips }];
  for (let top = path.at(-1); top; top = path.at(-1)) {
    const next = top.parents.find((id) => !seen.has(id) && !graph.has(id));
    if (next === undefined) {
      path.pop();
      if (top.id) walk.commits.push(top);
      continue;
    }
    if (seen.add(next).size > limit) return undefined;
    const commit = await repository.findCommit(next);
    if (commit) path.push({ id: next, parents: commit.parents });
    else walk.isWhole = false;
  }
  return walk;
}

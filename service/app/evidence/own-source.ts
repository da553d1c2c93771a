import { Mutex } from "async-mutex";
import { CommitGraph } from "../../core/evidence/commit-graph.ts";
import { listInto, walkNew } from "../../infra/git/commit-listing.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { GitError } from "../../infra/git/run.ts";

/** More new commits than this are quicker to list with a process of their own. */
const FEW_COMMITS = 100;

/** Where the guarded repository's own commits are read. */
export interface OwnCommits {
  repository: Repository;
  /** Commits of the default branch. */
  defaults: string[];
  /** Commits of other branches. */
  others: string[];
  /** For a mirror that lacks older commits: throws to have the host send those that these hashes may name. */
  askForMore?(hashes: string[]): Promise<void>;
}

/** The guarded repository as a source of its own pins. */
export class OwnSource {
  readonly label = "this repository";
  readonly graph = new CommitGraph();
  /** The graph lacks older commits, as a new replica's mirror does. */
  isCutOff = false;
  /** The graph lacks the latest commits, or older ones. A mirror lacks those that went to another replica. */
  isPartial = false;
  private tips: string[] = [];
  private readonly reading = new Mutex();

  /** `hashes` are those that are about to be looked up. With none, a graph that is cut off is read anew. */
  read(own: OwnCommits, hashes: string[]): Promise<void> {
    return this.reading.runExclusive(async () => {
      if (this.isCutOff) {
        // Reading anew is slow, and of no use for hashes of another repository.
        const found = await own.repository.headers(hashes.filter((hash) => !this.graph.find(hash)[0]?.isOnDefault));
        if (hashes.length > 0 && !found.some((object) => object?.type === "commit")) return;
        this.graph.clear();
        this.tips = [];
      }
      await this.extend(own.repository, [...own.defaults, ...own.others]);
      for (const tip of own.defaults) this.graph.markDefault(tip);
    });
  }

  private async extend(repository: Repository, tips: string[]): Promise<void> {
    const { graph } = this;
    const wasEmpty = graph.isEmpty;
    let walk = await walkNew(graph, repository, tips, wasEmpty ? 0 : FEW_COMMITS);
    try {
      if (!walk) await listInto(graph, repository.gitDir, tips, this.tips);
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      walk = await walkNew(graph, repository, tips, Number.POSITIVE_INFINITY);
    }
    // Across a gap, commits would seem to have no order.
    if (walk?.isWhole || wasEmpty) for (const { id, parents } of walk?.commits ?? []) graph.add(id, parents);
    this.isCutOff = wasEmpty && walk?.isWhole === false;
    this.isPartial = this.isCutOff || !tips.every((tip) => graph.has(tip));
    if (!this.isPartial) this.tips = tips;
  }
}

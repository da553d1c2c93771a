import { MAX_FILE_BYTES } from "../../core/limits.ts";
import { type Commit, parseCommit } from "./commit.ts";
import { Coprocess } from "./coprocess.ts";
import { type ChangedPath, changedPath, DiffReader } from "./diff-reader.ts";
import { type Graph, type OnMessage, readGraph } from "./graph.ts";
import { type GitObject, ObjectReader } from "./object-reader.ts";
import { GitError, git, literalPath } from "./run.ts";
import { changedFolders } from "./tree.ts";

export interface MissingIds {
  /** Single objects. */
  objects?: string[];
  /** Files that are wanted only if they are small. */
  small?: string[];
  /** Commits whose files cannot all be listed. */
  trees?: string[];
  /** Commits whose ancestors cannot all be listed. */
  ancestry?: string[];
}

/** The repository lacks objects. A mirror may: it holds only what hooks have sent, and asks for the rest. */
export class MissingObjects extends Error {
  constructor(readonly lack: MissingIds) {
    const [first] = [lack.objects, lack.small, lack.trees, lack.ancestry].flatMap((ids) => ids?.[0] ?? []);
    super(`objects are missing at or below ${first}`);
  }
}

/** A commit, and the commit to compare it with. Without one, every file is new. */
export interface Comparison {
  commit: string;
  previous?: string;
}

/** Reads objects by id. It never writes. */
export class Repository {
  private readonly catFile: Coprocess;
  private readonly diffTree: Coprocess;
  private cached = new Map<string, GitObject>();

  /** With `paths`, a comparison of two commits lists only those. */
  constructor(
    readonly gitDir: string,
    paths: string[] = [],
  ) {
    this.catFile = new Coprocess(gitDir, ["cat-file", "--batch-command", "--buffer"]);
    const compare = ["diff-tree", "--stdin", "-r", "-z", "--no-renames", "--no-commit-id", "--"];
    this.diffTree = new Coprocess(gitDir, [...compare, ...paths.map(literalPath)]);
  }

  /** Objects that were just stored, and are about to be read. */
  cacheObjects(objects: GitObject[]): void {
    this.cached = new Map(objects.map((object) => [object.id, object]));
  }

  /** Each name is an id, or `COMMIT:PATH` without a line break. */
  async objects(names: string[]): Promise<(GitObject | undefined)[]> {
    if (names.every((name) => this.cached.has(name))) return names.map((name) => this.cached.get(name));
    return this.catFile.ask(
      `contents ${names.join("\ncontents ")}\nflush\n`,
      new ObjectReader(names.length, MAX_FILE_BYTES),
    );
  }

  /** How many bytes `objects` would have git send for these ids. */
  async bytesToRead(ids: string[]): Promise<number> {
    if (ids.every((id) => this.cached.has(id))) return 0;
    return (await this.headers(ids)).reduce((sum, object) => sum + (object?.size ?? 0), 0);
  }

  /** Like `objects`, without their content. */
  async headers(names: string[]): Promise<(GitObject | undefined)[]> {
    if (names.every((name) => this.cached.has(name))) return names.map((name) => this.cached.get(name));
    return this.catFile.ask(`info ${names.join("\ninfo ")}\nflush\n`, new ObjectReader(names.length, 0, true));
  }

  async findCommit(id: string): Promise<Commit | undefined> {
    const [object] = await this.objects([id]);
    return object?.type === "commit" && object.content ? parseCommit(object.id, object.content) : undefined;
  }

  async commits(ids: string[]): Promise<Commit[]> {
    const objects = await this.objects(ids);
    return objects.map((object) => {
      if (object?.type === "commit" && object.content) return parseCommit(object.id, object.content);
      throw new MissingObjects({ trees: ids.filter((_, index) => objects[index]?.type !== "commit").slice(0, 1) });
    });
  }

  /** The commits must exist: git passes over a missing one in silence. */
  async diffs(comparisons: Comparison[]): Promise<ChangedPath[][]> {
    const paired = comparisons.filter(({ previous }) => previous !== undefined);
    const diffs = await this.pairedDiffs(paired);
    for (const [index, { commit, previous }] of comparisons.entries()) {
      if (previous === undefined) diffs.splice(index, 0, await this.files(commit));
    }
    return diffs;
  }

  /** The commits and trees that a comparison needs and that are not here. There may be more under those trees. */
  async missingForDiff({ commit, previous }: Comparison): Promise<string[]> {
    const ids = previous === undefined ? [commit] : [commit, previous];
    const commits = await Promise.all(ids.map((id) => this.findCommit(id)));
    const missing = ids.filter((_, index) => !commits[index]);
    const open = missing.length > 0 ? [] : [commits.flatMap((it) => it?.tree ?? [])];
    for (const sides of open) {
      const trees = await this.objects(sides);
      if (trees.includes(undefined)) missing.push(...sides.filter((_, index) => !trees[index]));
      else for (const folders of changedFolders(trees.flatMap((it) => it ?? []))) open.push(folders);
    }
    return missing;
  }

  async files(commit: string): Promise<ChangedPath[]> {
    const listing = await orMissing(git(this.gitDir, ["ls-tree", "-r", "-z", "--full-tree", commit]), {
      trees: [commit],
    });
    return listing.split("\0").flatMap((entry) => {
      const tab = entry.indexOf("\t");
      const [mode, , id] = entry.slice(0, tab).split(" ");
      return changedPath(entry.slice(tab + 1), [undefined, mode, undefined, id]) ?? [];
    });
  }

  /** See `readGraph`. */
  async graph(tip: string, bases: string[], onMessage?: OnMessage): Promise<Graph> {
    const graph = await orMissing(readGraph(this.gitDir, tip, bases, onMessage), { ancestry: [tip, ...bases] });
    await this.checkNoGap(graph, bases);
    return graph;
  }

  /** Ends the git processes. Reading again starts new ones. */
  close(): void {
    this.cached.clear();
    this.catFile.close();
    this.diffTree.close();
  }

  /**
   * Git passes over a missing ancestor of a base in silence, and lists what lies below it as new. An old commit's
   * declaration would then count for a merge. So the bases must be whole down to where the listed commits start.
   */
  private async checkNoGap(graph: Graph, bases: string[]): Promise<void> {
    if (bases.length === 0) return;
    const starts = [...graph.values()].filter((parents) => !parents.some((id) => graph.has(id) || bases.includes(id)));
    if (starts.length === 0) return;
    const ends = starts.some((parents) => parents.length === 0) ? [] : starts.flat();
    const input = [...bases, ...ends.map((id) => `^${id}`), ""].join("\n");
    await orMissing(git(this.gitDir, ["rev-list", "--count", "--stdin"], { input }), { ancestry: bases });
  }

  private async pairedDiffs(pairs: Comparison[]): Promise<ChangedPath[][]> {
    if (pairs.length === 0) return [];
    const reader = new DiffReader(pairs.length);
    try {
      return await this.diffTree.ask(pairs.map(({ commit, previous }) => `${commit} ${previous}\n\n`).join(""), reader);
    } catch (error) {
      const left = pairs.slice(reader.answer().length);
      if (!(error instanceof GitError) || !left[0]?.previous) throw error;
      const objects = await Promise.all(left.map((pair) => this.missingForDiff(pair)));
      throw new MissingObjects({ trees: [left[0].previous, left[0].commit], objects: objects.flat() });
    }
  }
}

async function orMissing<T>(work: Promise<T>, lack: MissingObjects["lack"]): Promise<T> {
  try {
    return await work;
  } catch (error) {
    throw error instanceof GitError ? new MissingObjects(lack) : error;
  }
}

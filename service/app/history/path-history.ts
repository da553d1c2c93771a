import type { ChangedPath } from "../../infra/git/diff-reader.ts";
import { type Comparison, Repository } from "../../infra/git/repository.ts";

/** One commit's change to a path. */
export interface PathEdit extends ChangedPath {
  /** The commit's index in the mainline. */
  index: number;
}

/** With more paths than this, git takes longer to match them than to list every change. */
const MAX_NAMED_PATHS = 100;
const GIT_PROCESSES = 2;

/** Finds the commits of a mainline that changed some paths. It compares trees, and reads no file. */
export class PathHistory {
  private everything: Promise<Map<string, PathEdit[]>> | undefined;

  constructor(
    private readonly gitDir: string,
    private readonly commits: Comparison[],
  ) {}

  /** The edits of every path, oldest first. */
  all(): Promise<Map<string, PathEdit[]>> {
    this.everything ??= this.compare([], this.commits.length);
    return this.everything;
  }

  /** The edits of these paths by the commits before `end`, and perhaps by later ones. */
  async of(paths: string[], end: number): Promise<PathEdit[]> {
    // A name that is not UTF-8 cannot be given back to git.
    const canName = paths.length <= MAX_NAMED_PATHS && !paths.some((path) => path.includes("\ufffd"));
    const byPath = await (canName && !this.everything ? this.compare(paths, end) : this.all());
    return paths.flatMap((path) => byPath.get(path) ?? []);
  }

  private async compare(paths: string[], end: number): Promise<Map<string, PathEdit[]>> {
    const share = Math.ceil(end / GIT_PROCESSES);
    const parts = Array.from({ length: GIT_PROCESSES }, (_, part) => {
      const repository = new Repository(this.gitDir, paths);
      const own = this.commits.slice(part * share, Math.min(end, (part + 1) * share));
      return repository.diffs(own).finally(() => repository.close());
    });
    const byPath = new Map<string, PathEdit[]>();
    for (const [index, diff] of (await Promise.all(parts)).flat().entries()) {
      for (const changed of diff) {
        const edit = Object.assign(changed, { index });
        byPath.get(edit.path)?.push(edit) ?? byPath.set(edit.path, [edit]);
      }
    }
    return byPath;
  }
}

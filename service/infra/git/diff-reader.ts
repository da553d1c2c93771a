import type { AnswerReader } from "./coprocess.ts";

/** A path's blob before and after a commit. Symlinks and submodules count as absent. */
export interface ChangedPath {
  path: string;
  before?: string;
  after?: string;
  /** Set if it is a symbolic link afterwards: the blob that holds its target. */
  link?: string;
}

const NEWLINE = 10;

const LINK_MODE = "120000";

/** From the old and new mode and the old and new id. Undefined if only a file's mode or a submodule changed. */
export function changedPath(path: string, fields: (string | undefined)[]): ChangedPath | undefined {
  const [oldMode, newMode, oldId, newId] = fields;
  const before = oldMode?.startsWith("100") ? oldId : undefined;
  const after = newMode?.startsWith("100") ? newId : undefined;
  if (newMode === LINK_MODE) return { path, before, after, link: newId };
  return before !== after || oldMode === LINK_MODE ? { path, before, after } : undefined;
}

/** Reads `count` answers of `git diff-tree --stdin -z`, each ended by an empty line that git echoes. */
export class DiffReader implements AnswerReader<ChangedPath[][]> {
  private readonly diffs: ChangedPath[][] = [];
  private current: ChangedPath[] = [];
  private partial: Buffer = Buffer.alloc(0);

  constructor(private readonly count: number) {}

  feed(chunk: Buffer): Buffer | undefined {
    const data = this.partial.length ? Buffer.concat([this.partial, chunk]) : chunk;
    let at = 0;
    while (this.diffs.length < this.count) {
      if (data[at] === NEWLINE) {
        this.diffs.push(this.current);
        this.current = [];
        at++;
        continue;
      }
      const pathStart = data.indexOf(0, at) + 1;
      const pathEnd = pathStart ? data.indexOf(0, pathStart) : -1;
      if (pathEnd < 0) {
        this.partial = data.subarray(at);
        return undefined;
      }
      const fields = data.toString("latin1", at + 1, pathStart - 1).split(" ");
      const changed = changedPath(data.toString("utf8", pathStart, pathEnd), fields);
      if (changed) this.current.push(changed);
      at = pathEnd + 1;
    }
    return data.subarray(at);
  }

  answer(): ChangedPath[][] {
    return this.diffs;
  }
}

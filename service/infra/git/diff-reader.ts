import type { AnswerReader } from "./coprocess.ts";

/** A path's blob before and after a commit. Symlinks and submodules count as absent. */
export interface ChangedPath {
  path: string;
  before?: string;
  after?: string;
}

const NEWLINE = 10;

export function isFileMode(mode: string | undefined): boolean {
  return mode?.startsWith("100") ?? false;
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
      const [oldMode, newMode, oldId, newId] = data.toString("latin1", at + 1, pathStart - 1).split(" ");
      const before = isFileMode(oldMode) ? oldId : undefined;
      const after = isFileMode(newMode) ? newId : undefined;
      if (before !== after) this.current.push({ path: data.toString("utf8", pathStart, pathEnd), before, after });
      at = pathEnd + 1;
    }
    return data.subarray(at);
  }

  answer(): ChangedPath[][] {
    return this.diffs;
  }
}

import { existsSync } from "node:fs";
import { appendFile, mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { UserError } from "../../core/errors.ts";
import { CheckedPack, feedPack, type ObjectFormat } from "./pack.ts";
import { Repository } from "./repository.ts";
import { GitError, git } from "./run.ts";
import { objectsInSmallPack, PACK_HEADER_BYTES, SMALL_PACK_BYTES, writeLoose } from "./small-pack.ts";

/** Git's own threshold: fewer objects are cheaper loose than as one more pack. */
const UNPACK_LIMIT = 100;
const DISK_FAULT = /No space left|quota exceeded|Read-only file system|Permission denied|unable to (write|create)/i;
/** The folder went while git wrote to it. */
const FOLDER_GONE = /No such file or directory|Not a directory/;

export class CorruptPack extends UserError {}

export class DamagedMirror extends Error {}

/**
 * The service's copy of one repository's objects. It is a cache: it has no refs, may lack any object, and can be
 * thrown away at any time.
 */
export class Mirror {
  readonly repository: Repository;
  private creating: Promise<void> | undefined;

  constructor(
    readonly path: string,
    private readonly format: ObjectFormat,
  ) {
    this.repository = new Repository(path);
  }

  async ensure(): Promise<void> {
    if (existsSync(join(this.path, "HEAD"))) return;
    this.creating ??= this.create().finally(() => {
      this.creating = undefined;
    });
    await this.creating;
  }

  /** Stores a pack as it arrives. No bytes at all are no objects. */
  async receive(pack: AsyncIterable<Buffer>): Promise<void> {
    const chunks = pack[Symbol.asyncIterator]();
    const start = await firstBytes(chunks, SMALL_PACK_BYTES);
    if (start.length === 0) return;
    if (start.length < PACK_HEADER_BYTES) throw new CorruptPack("the pack ends within its header");
    const isFew = start.readUInt32BE(8) < UNPACK_LIMIT;
    // Starting git from a large process costs more than judging a usual push. Git still says what is wrong with a pack.
    const objects = isFew && start.length <= SMALL_PACK_BYTES && objectsInSmallPack(start, this.format);
    if (objects && writeLoose(this.path, objects)) return this.repository.cacheObjects(objects);
    const checked = new CheckedPack(start, chunks, this.format);
    try {
      await feedPack(this.path, isFew ? "unpack-objects" : "index-pack", start, checked);
    } catch (error) {
      if (!(error instanceof GitError) || error.status === null) throw error;
      if (DISK_FAULT.test(error.stderr) && !FOLDER_GONE.test(error.stderr)) throw error;
      // Git also reads what the mirror already holds, and its words do not say which of the two is at fault.
      throw (await checked.isSound()) ? new DamagedMirror(error.message) : new CorruptPack(error.message);
    }
  }

  async discard(): Promise<void> {
    this.close();
    await rm(this.path, { recursive: true, force: true, maxRetries: 3 });
  }

  close(): void {
    this.repository.close();
  }

  private async create(): Promise<void> {
    await this.discard();
    await mkdir(dirname(this.path), { recursive: true });
    const draft = await mkdtemp(`${this.path}.new-`);
    try {
      await git(undefined, ["init", "--quiet", "--bare", "--template=", `--object-format=${this.format}`, draft]);
      await appendFile(join(draft, "config"), "[gc]\n\tauto = 0\n");
      await rename(draft, this.path);
    } finally {
      await rm(draft, { recursive: true, force: true });
    }
  }
}

/** All of a stream, or more than `limit` bytes of it. */
async function firstBytes(chunks: AsyncIterator<Buffer>, limit: number): Promise<Buffer> {
  const parts: Buffer[] = [];
  for (let size = 0; size <= limit; ) {
    const next = await chunks.next();
    if (next.done) break;
    parts.push(next.value);
    size += next.value.length;
  }
  return Buffer.concat(parts);
}

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Mutex } from "async-mutex";
import { LRUCache } from "lru-cache";
import type { BasePolicy } from "../../core/policy/types.ts";
import { Mirror } from "../../infra/git/mirror.ts";
import type { ObjectFormat } from "../../infra/git/pack.ts";
import type { Database } from "../../infra/store/database.ts";
import { raisedEpochs } from "../../infra/store/forget-store.ts";
import { LedgerStore } from "../../infra/store/ledger-store.ts";
import { findRepository } from "../../infra/store/repository-store.ts";
import { nothingAllowed, type Outside } from "../evidence/outside.ts";
import { RepoEvidence } from "../evidence/repo-evidence.ts";
import { Ledgers } from "./ledgers.ts";

/** Each open mirror keeps two git processes running. */
const OPEN_MIRRORS = 64;
const IDLE_MIRROR_MS = 5 * 60_000;
/** For the ledgers of repositories that are not in use. A commit that changes one pin weighs 2. */
const WEIGHT_IN_MEMORY = 500_000;
/** No repository counts for more, so that even two of the largest push out neither each other nor all the rest. */
const MOST_COUNTED = 0.4 * WEIGHT_IN_MEMORY;
const WEIGHT_OF_HANDLE = 100;

export const OBJECT_FORMATS: ObjectFormat[] = ["sha1", "sha256"];

/** Tells a repository from a forgotten one of the same name. No name holds a NUL. */
function cacheKey(name: string, epoch: number): string {
  return epoch === 0 ? name : `${name}\0${epoch}`;
}

/** What the service keeps of one repository in memory. All of it can be dropped, and loaded again. */
export class RepoHandle {
  /** Keeps two requests from reading the same new history. Correctness rests on the database, not on this. */
  readonly following = new Mutex();
  readonly ledgers: Ledgers;
  readonly evidence: RepoEvidence;

  private readonly mirrors = new Map<string, Mirror>();

  constructor(
    readonly name: string,
    database: Database,
    private readonly mirrorRoot: string,
    outside: Outside = nothingAllowed(),
    readonly basePolicy?: BasePolicy,
    private readonly epoch: number = 0,
  ) {
    this.evidence = new RepoEvidence(outside);
    this.ledgers = new Ledgers(new LedgerStore(database, name));
  }

  /** The objects that hooks have sent. */
  mirror(format: ObjectFormat): Mirror {
    return this.open(format, format);
  }

  /** The objects that the service fetches itself. */
  clone(format: ObjectFormat): Mirror {
    return this.open(`${format}-clone`, format);
  }

  /** The mirror or else the clone, if this replica has either. */
  onDisk(format: ObjectFormat): Mirror | undefined {
    return [this.mirror(format), this.clone(format)].find(({ path }) => existsSync(path));
  }

  closeMirrors(): void {
    for (const mirror of this.mirrors.values()) mirror.close();
  }

  async discardMirrors(): Promise<void> {
    for (const mirror of OBJECT_FORMATS.flatMap((it) => [this.mirror(it), this.clone(it)])) await mirror.discard();
  }

  private open(kind: string, format: ObjectFormat): Mirror {
    // The name comes from outside, so it never becomes part of a path.
    const folder = `${createHash("sha256").update(cacheKey(this.name, this.epoch)).digest("hex").slice(0, 32)}-${kind}.git`;
    const mirror = this.mirrors.get(kind) ?? new Mirror(join(this.mirrorRoot, folder), format);
    this.mirrors.set(kind, mirror);
    return mirror;
  }
}

/** Hands out repositories, and bounds the memory and the git processes of those not in use. */
export class Repositories {
  private readonly inUse = new Map<string, { handle: RepoHandle; users: number }>();
  private readonly idle = new LRUCache<string, RepoHandle>({
    maxSize: WEIGHT_IN_MEMORY,
    sizeCalculation: ({ ledgers }) => Math.min(ledgers.size + WEIGHT_OF_HANDLE, MOST_COUNTED),
  });
  private readonly open = new LRUCache<RepoHandle, true>({
    max: OPEN_MIRRORS,
    ttl: IDLE_MIRROR_MS,
    ttlAutopurge: true,
    noDisposeOnSet: true,
    dispose: (_, handle) => handle.closeMirrors(),
  });

  /** By name: the first epoch whose ledgers and mirrors this replica may still have. */
  private readonly oldestEpochs = new Map<string, number>();

  constructor(
    private readonly database: Database,
    private readonly mirrorRoot: string,
    private readonly outside?: Outside,
    readonly basePolicy?: BasePolicy,
  ) {}

  async use<T>(name: string, work: (handle: RepoHandle) => Promise<T>): Promise<T> {
    const epoch = await this.epochOf(name);
    const key = cacheKey(name, epoch);
    const usage = this.inUse.get(key) ?? { handle: this.idle.get(key) ?? this.newHandle(name, epoch), users: 0 };
    this.idle.delete(key);
    this.inUse.set(key, usage);
    usage.users++;
    try {
      return await work(usage.handle);
    } finally {
      this.open.set(usage.handle, true);
      if (--usage.users === 0) {
        this.inUse.delete(key);
        this.idle.set(key, usage.handle);
      }
    }
  }

  usersOf(name: string): number {
    return [...this.inUse.values()].reduce((sum, { handle, users }) => sum + (handle.name === name ? users : 0), 0);
  }

  /** A handle only for its paths, which evicts no other from memory. */
  async unopened(name: string): Promise<RepoHandle> {
    return this.newHandle(name, await this.epochOf(name));
  }

  /** Frees the memory and the disk that forgotten repositories took. No request is given those any more. */
  async dropForgotten(): Promise<void> {
    for (const { name, epoch } of await raisedEpochs(this.database)) {
      for (let old = this.oldestEpochs.get(name) ?? 0; old < (epoch ?? 0); old++) {
        const key = cacheKey(name, old);
        if (this.inUse.has(key)) break;
        const handle = this.idle.get(key) ?? this.newHandle(name, old);
        this.idle.delete(key);
        this.open.delete(handle);
        await handle.discardMirrors();
        this.oldestEpochs.set(name, old + 1);
      }
    }
  }

  close(): void {
    for (const { handle } of this.inUse.values()) handle.closeMirrors();
    this.open.clear();
  }

  /** Read for each use, so that `forget` takes effect at once on every replica. */
  private async epochOf(name: string): Promise<number> {
    return (await findRepository(this.database, name))?.epoch ?? 0;
  }

  private newHandle(name: string, epoch: number): RepoHandle {
    return new RepoHandle(name, this.database, this.mirrorRoot, this.outside, this.basePolicy, epoch);
  }
}

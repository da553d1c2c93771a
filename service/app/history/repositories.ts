import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Mutex } from "async-mutex";
import { LRUCache } from "lru-cache";
import type { BasePolicy } from "../../core/policy/types.ts";
import { Mirror } from "../../infra/git/mirror.ts";
import type { ObjectFormat } from "../../infra/git/pack.ts";
import type { Database } from "../../infra/store/database.ts";
import { LedgerStore } from "../../infra/store/ledger-store.ts";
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

  private open(kind: string, format: ObjectFormat): Mirror {
    // The name comes from outside, so it never becomes part of a path.
    const folder = `${createHash("sha256").update(this.name).digest("hex").slice(0, 32)}-${kind}.git`;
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

  constructor(
    private readonly database: Database,
    private readonly mirrorRoot: string,
    private readonly outside?: Outside,
    readonly basePolicy?: BasePolicy,
  ) {}

  async use<T>(name: string, work: (handle: RepoHandle) => Promise<T>): Promise<T> {
    const usage = this.inUse.get(name) ?? {
      handle:
        this.idle.get(name) ?? new RepoHandle(name, this.database, this.mirrorRoot, this.outside, this.basePolicy),
      users: 0,
    };
    this.idle.delete(name);
    this.inUse.set(name, usage);
    usage.users++;
    try {
      return await work(usage.handle);
    } finally {
      this.open.set(usage.handle, true);
      if (--usage.users === 0) {
        this.inUse.delete(name);
        this.idle.set(name, usage.handle);
      }
    }
  }

  usersOf(name: string): number {
    return this.inUse.get(name)?.users ?? 0;
  }

  close(): void {
    for (const { handle } of this.inUse.values()) handle.closeMirrors();
    this.open.clear();
  }
}

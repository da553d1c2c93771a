import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { Mutex } from "async-mutex";
import { Ledger } from "../../core/ledger/ledger.ts";
import { weightOf } from "../../core/ledger/topics.ts";
import { LedgerLost, type LedgerStore, type Segment } from "../../infra/store/ledger-store.ts";
import { inTurns } from "../../infra/turns.ts";
import { type LoadedLedger, MAX_LAG, TopicIndex, WEIGHT_PER_TURN } from "./topic-index.ts";

/** A segment holds one push or thousands of steps, so reads start small and grow only while the segments are small. */
const SEGMENTS_PER_READ = { least: 1, most: 128 };
/** A short history reloads within this, so the request that notices a reread already gets the result. */
const RELOAD_WAIT_MS = 100;

/** Another replica added to the ledger first. Whatever was worked out from the older ledger must be done again. */
export class LedgerMoved extends Error {}

interface LoadedBranch extends LoadedLedger {
  /** False until the stored segments have been read once. */
  isLoaded: boolean;
  lock: Mutex;
}

/** One repository's ledgers in memory. The database is the source of truth: each read first loads any new segments. */
export class Ledgers {
  private cache: LedgerCache | undefined;
  private reloading: Promise<void> | undefined;

  constructor(readonly store: LedgerStore) {}

  /** The weight of the steps in memory. Those that branches share count once. */
  get size(): number {
    return this.cache?.size ?? 0;
  }

  /** Whether ledgers are in memory, and none is still being loaded for the first time. */
  get areLoaded(): boolean {
    return this.cache?.isLoaded ?? false;
  }

  /** The generation of pin changes that `get` now returns. */
  get generation(): number {
    return this.cache?.generation ?? 0;
  }

  /**
   * Returns a snapshot, which later pushes do not change. After a reread, the old generation is used until the new one
   * has loaded.
   */
  async get(branch: string): Promise<Ledger | undefined> {
    const generation = await this.store.rereads.generation();
    this.cache ??= new LedgerCache(this.store, generation);
    if (generation !== this.cache.generation && !this.reloading) {
      // If it fails, the next read starts it again.
      await Promise.race([this.refresh().catch(() => {}), sleep(RELOAD_WAIT_MS, undefined, { ref: false })]);
    }
    return (await this.current()).get(branch);
  }

  /** Appends a segment and returns a new snapshot. Throws `LedgerMoved` if `seen` is no longer the latest snapshot. */
  async append(branch: string, seen: Ledger | undefined, segment: Segment): Promise<Ledger> {
    try {
      return await (await this.current()).append(branch, seen, segment);
    } catch (error) {
      if (!(error instanceof LedgerLost)) throw error;
      this.cache = undefined;
      throw new LedgerMoved();
    }
  }

  /** Lets the stored topics catch up with the ledgers in memory, where they lag far behind. */
  async indexTopics(): Promise<void> {
    await this.cache?.indexTopics();
  }

  /** Waits until the result of the last reread is loaded, and returns its generation. */
  async refresh(): Promise<number> {
    for (;;) {
      this.reloading ??= this.reload().finally(() => {
        this.reloading = undefined;
      });
      await this.reloading;
      const generation = await this.store.rereads.generation();
      if (generation === this.cache?.generation) return generation;
    }
  }

  private async current(): Promise<LedgerCache> {
    if (this.cache) return this.cache;
    const generation = await this.store.rereads.generation();
    this.cache ??= new LedgerCache(this.store, generation);
    return this.cache;
  }

  /** Loads a second copy beside the one in use, since a long history takes seconds and pushes cannot wait. */
  private async reload(): Promise<void> {
    const generation = await this.store.rereads.generation();
    if (generation === this.cache?.generation) return;
    const next = new LedgerCache(this.store, generation);
    for (const branch of this.cache?.branches() ?? []) await next.get(branch);
    this.cache = next;
  }
}

/** The ledgers as loaded under one generation of pin changes. */
class LedgerCache {
  size = 0;

  private readonly loaded = new Map<string, LoadedBranch>();
  private readonly index: TopicIndex;

  constructor(
    private readonly store: LedgerStore,
    readonly generation: number,
  ) {
    this.index = new TopicIndex(store, generation, (branch) => this.snapshot(branch));
  }

  get isLoaded(): boolean {
    return this.size > 0 && [...this.loaded.values()].every(({ isLoaded }) => isLoaded);
  }

  branches(): Iterable<string> {
    return this.loaded.keys();
  }

  async get(branch: string): Promise<Ledger | undefined> {
    const loaded = this.slot(branch);
    await loaded.lock.runExclusive(() => this.loadNew(branch, loaded));
    return loaded.ledger?.fork();
  }

  append(branch: string, seen: Ledger | undefined, segment: Segment): Promise<Ledger> {
    const loaded = this.slot(branch);
    return loaded.lock.runExclusive(async () => {
      // The snapshot may come from the cache that this one has just replaced.
      if (seen?.length !== loaded.ledger?.length) await this.loadNew(branch, loaded);
      const isCurrent = seen?.length === loaded.ledger?.length;
      if (!isCurrent || !(await this.store.append(branch, loaded.segments, seen?.tip, segment)))
        throw new LedgerMoved();
      return (await this.add(loaded, segment)).fork();
    });
  }

  async indexTopics(): Promise<void> {
    if (this.size > MAX_LAG) await this.index.extend([...this.branches()]);
  }

  private snapshot(branch: string): Promise<LoadedLedger> {
    const loaded = this.slot(branch);
    return loaded.lock.runExclusive(() => ({ ...loaded, ledger: loaded.ledger?.fork() }));
  }

  private slot(branch: string): LoadedBranch {
    const loaded = this.loaded.get(branch) ?? { ledger: undefined, segments: 0, isLoaded: false, lock: new Mutex() };
    this.loaded.set(branch, loaded);
    return loaded;
  }

  private async loadNew(branch: string, loaded: LoadedBranch): Promise<void> {
    for (let limit = SEGMENTS_PER_READ.least; ; ) {
      const segments = await this.store.segments(branch, loaded.segments, limit);
      const sizeBefore = this.size;
      for (const segment of segments) await this.add(loaded, segment);
      if (segments.length < limit) break;
      const isLight = this.size - sizeBefore < WEIGHT_PER_TURN;
      limit = isLight ? Math.min(limit * 2, SEGMENTS_PER_READ.most) : SEGMENTS_PER_READ.least;
      await nextTurn();
    }
    loaded.isLoaded = true;
  }

  private async add(loaded: LoadedBranch, { origin, steps }: Segment): Promise<Ledger> {
    if (!loaded.ledger && origin) {
      const parent = await this.get(origin.branch);
      if (!parent) throw new Error(`the database lacks the ledger of ${origin.branch}`);
      loaded.ledger = parent.fork(origin.position);
      loaded.origin = origin;
    }
    loaded.ledger ??= new Ledger();
    const { ledger } = loaded;
    await inTurns(steps, (step) => {
      ledger.append(step);
      this.size += weightOf(step);
    });
    loaded.segments++;
    return ledger;
  }
}

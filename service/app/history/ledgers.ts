import { setImmediate as nextTurn } from "node:timers/promises";
import { Mutex } from "async-mutex";
import { Ledger } from "../../core/ledger/ledger.ts";
import { LedgerLost, type LedgerStore, type Segment } from "../../infra/store/ledger-store.ts";

/** A segment holds one push or thousands of steps, so reads start small and grow while they stay light. */
const SEGMENTS_PER_READ = { least: 2, most: 512 };
const STEPS_PER_TURN = 500;

/** Another service added to the ledger first. Whatever was worked out from the older ledger must be done again. */
export class LedgerMoved extends Error {}

interface Loaded {
  ledger: Ledger | undefined;
  segments: number;
  loading: Mutex;
}

/** One repository's ledgers in memory. The database is the truth: each read first takes in what it has gained. */
export class Ledgers {
  private readonly loaded = new Map<string, Loaded>();

  constructor(readonly store: LedgerStore) {}

  /** Steps in memory, as a measure of size. */
  get size(): number {
    return [...this.loaded.values()].reduce((sum, { ledger }) => sum + (ledger?.length ?? 0), 0);
  }

  /** A snapshot, which later landings do not change. */
  async get(branch: string): Promise<Ledger | undefined> {
    const loaded = this.slot(branch);
    await loaded.loading.runExclusive(async () => {
      for (let limit = SEGMENTS_PER_READ.least; ; ) {
        const segments = await this.store.segments(branch, loaded.segments, limit);
        for (const segment of segments) await this.takeIn(loaded, segment);
        if (segments.length < limit) break;
        const isLight = segments.every(({ steps }) => steps.length < STEPS_PER_TURN);
        limit = isLight ? Math.min(limit * 2, SEGMENTS_PER_READ.most) : SEGMENTS_PER_READ.least;
        await nextTurn();
      }
    });
    return loaded.ledger?.fork();
  }

  /** Adds to the ledger of which `seen` is a snapshot, and gives a new snapshot. */
  async append(branch: string, seen: Ledger | undefined, segment: Segment): Promise<Ledger> {
    const loaded = this.slot(branch);
    return loaded.loading.runExclusive(async () => {
      const forget = (error: unknown): false => {
        if (!(error instanceof LedgerLost)) throw error;
        this.loaded.clear();
        return false;
      };
      const isCurrent = seen?.length === loaded.ledger?.length;
      if (!isCurrent || !(await this.store.append(branch, loaded.segments, seen?.tip, segment).catch(forget))) {
        throw new LedgerMoved();
      }
      return (await this.takeIn(loaded, segment)).fork();
    });
  }

  private slot(branch: string): Loaded {
    const loaded = this.loaded.get(branch) ?? { ledger: undefined, segments: 0, loading: new Mutex() };
    this.loaded.set(branch, loaded);
    return loaded;
  }

  private async takeIn(loaded: Loaded, { origin, steps }: Segment): Promise<Ledger> {
    if (!loaded.ledger && origin) {
      const parent = await this.get(origin.branch);
      if (!parent) throw new Error(`the database lacks the ledger of ${origin.branch}`);
      loaded.ledger = parent.fork(origin.position);
    }
    loaded.ledger ??= new Ledger();
    for (const step of steps) loaded.ledger.append(step);
    loaded.segments++;
    if (steps.length >= STEPS_PER_TURN) await nextTurn();
    return loaded.ledger;
  }
}

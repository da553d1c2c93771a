import { randomUUID } from "node:crypto";
import type { Logger } from "pino";
import { messageOf } from "../../core/errors.ts";
import { Ledger } from "../../core/ledger/ledger.ts";
import { READER_VERSION } from "../../core/ledger/stored-step.ts";
import type { CustomPin } from "../../core/pins/types.ts";
import { customPinsId } from "../../core/policy/custom-pins.ts";
import type { Repository } from "../../infra/git/repository.ts";
import type { SegmentRange } from "../../infra/store/reread-store.ts";
import { inTurns } from "../../infra/turns.ts";
import type { ReadOptions } from "./file-reader.ts";
import type { RepoHandle, Repositories } from "./repositories.ts";
import { rereadEntries } from "./reread-steps.ts";
import type { StepReader } from "./step-reader.ts";

/** The wait before a failed reread is retried, since sending a whole history is costly for the git host. */
const RETRY_AFTER_MS = 10 * 60_000;
const BATCH = { steps: 2000, segments: 200 };

/** Where a reread gets its objects. */
export interface WholeHistory {
  repository: Repository;
  options: ReadOptions;
  /** Commits of which the repository has every ancestor, with all their files. */
  tips: string[];
  /** Ledgers' tips that the host no longer has. */
  gone: string[];
}

/**
 * Reads a history again if an older `READER_VERSION` stored it, or the policy's `pins` have changed. Meanwhile, pushes
 * are judged by what is stored. It is not a queued job, since only the replica that received the objects can do it.
 * Two at once do no harm.
 */
export class Rereader {
  private readonly running = new Map<string, { id: string; done: Promise<void> }>();
  private readonly stopping = new AbortController();

  constructor(
    private readonly repositories: Repositories,
    private readonly reader: StepReader,
    private readonly log: Logger,
    private readonly onDone: (repository: string) => Promise<void>,
  ) {}

  /** The ledgers' tips whose whole history a reread needs. Empty when none is due. */
  async wantedTips({ ledgers }: RepoHandle, customPins: CustomPin[]): Promise<string[]> {
    const tips = new Set<string>();
    for (const branch of await ledgers.store.rereads.outdatedBranches(customPinsId(customPins))) {
      const tip = (await ledgers.get(branch))?.tip;
      if (tip) tips.add(tip);
    }
    return [...tips];
  }

  /** Whether this caller should start the reread: no replica is running one, and none has failed recently. */
  claim({ ledgers }: RepoHandle, customPins: CustomPin[]): Promise<boolean> {
    return ledgers.store.rereads.claim(Date.now(), RETRY_AFTER_MS, customPinsId(customPins));
  }

  /** Starts a reread, or joins the one under way here. A failure is also logged, so the result need not be awaited. */
  start({ name }: RepoHandle, history: WholeHistory): Promise<void> {
    const id = customPinsId(history.options.customPins);
    const earlier = this.running.get(name);
    if (earlier?.id === id) return earlier.done;
    // Holding the repository keeps its mirror from being pruned meanwhile.
    const done = this.repositories.use(name, async (handle) => {
      await earlier?.done.catch(() => {});
      await this.reread(handle, history, id);
    });
    const settled = done.catch((error) => {
      if (this.stopping.signal.aborted) return;
      this.log.warn({ repository: name, cause: messageOf(error) }, "could not read the history again");
    });
    this.running.set(name, { id, done });
    void settled.finally(() => {
      if (this.running.get(name)?.done === done) this.running.delete(name);
    });
    return done;
  }

  /** A partial reread is never activated, so the next one simply starts over. */
  stop(): void {
    this.stopping.abort();
  }

  private async reread(handle: RepoHandle, history: WholeHistory, id: string): Promise<void> {
    const { name, ledgers } = handle;
    const { rereads } = ledgers.store;
    const { repository, options, tips } = history;
    const generation = (await ledgers.refresh()) + 1;
    this.log.info({ repository: name, readerVersion: READER_VERSION }, "reading the history again");
    const reachable = await ancestorsOf(repository, tips);
    const source = { repository, reader: this.reader, options, reachable, series: randomUUID() };
    await rereads.deleteStaged(id);
    for (const branch of await rereads.outdatedBranches(id)) {
      const outdated = await rereads.outdatedSegments(branch, id);
      const ledger = (await ledgers.get(branch)) ?? new Ledger();
      const covered = Math.max(0, ...[...tips, ...history.gone].map((commit) => ledger.positionOf(commit) ?? 0));
      const entries = ledger.entriesAfter(0);
      for (const batch of batchesOf(outdated.filter(({ end }) => end <= covered))) {
        this.stopping.signal.throwIfAborted();
        const steps = await rereadEntries(
          source,
          batch.flatMap(({ start, end }) => entries.slice(start, end)),
        );
        const segments = batch.map(({ ordinal, start, end }) => ({ ordinal, steps: steps.splice(0, end - start) }));
        // `pins` has changed again, and the reread for that writes the same rows.
        if (await rereads.isSuperseded(id)) return;
        await rereads.stage(branch, generation, id, segments);
      }
    }
    // Throws if the mirror was discarded meanwhile, since its files would then have been recorded as unreadable.
    await ancestorsOf(repository, tips);
    await rereads.activateNext(id);
    await ledgers.refresh();
    await this.onDone(name);
    await ledgers.indexTopics();
    await rereads.deleteReplaced();
    this.log.info({ repository: name, readerVersion: READER_VERSION }, "read the history again");
  }
}

async function ancestorsOf(repository: Repository, tips: string[]): Promise<Set<string>> {
  const ancestors = new Set<string>();
  for (const [index, tip] of tips.entries()) {
    await inTurns((await repository.graph(tip, tips.slice(0, index))).keys(), (id) => ancestors.add(id));
  }
  return ancestors;
}

function* batchesOf(segments: SegmentRange[]): Iterable<SegmentRange[]> {
  let [batch, steps]: [SegmentRange[], number] = [[], 0];
  for (const segment of segments) {
    batch.push(segment);
    steps += segment.end - segment.start;
    if (steps < BATCH.steps && batch.length < BATCH.segments) continue;
    yield batch;
    [batch, steps] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

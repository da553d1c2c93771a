import { randomUUID } from "node:crypto";
import { Mutex } from "async-mutex";
import type { Piscina } from "piscina";
import type { Step } from "../../core/ledger/step.ts";
import { type EditResult, editPins, type PinEdit } from "../../core/pins/files/edit.ts";
import type { CustomPin } from "../../core/pins/types.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { MissingObjects } from "../../infra/git/repository.ts";
import { packageFile } from "../../infra/process.ts";
import { OverBudget } from "./blobs.ts";
import type { ReadOptions } from "./file-reader.ts";
import { Lacks } from "./lacks.ts";
import type { MainlineCommit } from "./mainline.ts";
import { readSteps } from "./read-steps.ts";
import type { StepResult, StepTask } from "./worker.ts";

const INLINE_COMMITS = 32;
const INLINE_PARSE_BYTES = 128 * 1024;
const COMMITS_PER_TASK = 2000;
const PARTS_AHEAD = 3;
/** Separate threads, so that no push waits behind another repository's history. */
const THREADS = { push: 3, history: 1 };
/** A history's thread gives its memory back soon, since that is when the ledger needs the most. */
const IDLE_MS = { push: 30_000, history: 1000 };

type Lane = keyof typeof THREADS;

/** Reads small pushes on this thread, and keeps large files and long histories off the event loop. */
export class StepReader {
  private readonly pools = new Map<Lane, Promise<Piscina<StepTask, StepResult>>>();
  /** A repository's pushes take one thread at a time, so that the others' always find one. */
  private readonly locks = new WeakMap<Repository, Mutex>();

  /** `historyNice` lowers the priority of the thread that reads histories, and of its git. */
  constructor(private readonly historyNice = 0) {}

  async read(repository: Repository, comparisons: MainlineCommit[], options: ReadOptions): Promise<Step[]> {
    if (comparisons.length <= INLINE_COMMITS) {
      try {
        const steps: Step[] = [];
        await readSteps({ repository, options, budget: INLINE_PARSE_BYTES }, comparisons, (it) => steps.push(...it));
        return steps;
      } catch (error) {
        if (!(error instanceof OverBudget)) throw error;
      }
    }
    const lock = this.locks.get(repository) ?? new Mutex();
    this.locks.set(repository, lock);
    return stepsIn(
      await lock.runExclusive(() => this.run("push", { gitDir: repository.gitDir, comparisons, options })),
    );
  }

  /** Yields a history in parts, oldest first, and reads ahead. It empties a long list as it goes, to save memory. */
  async *stream(repository: Repository, comparisons: MainlineCommit[], options: ReadOptions): AsyncGenerator<Step[]> {
    if (comparisons.length <= COMMITS_PER_TASK) {
      if (comparisons.length > 0) yield await this.read(repository, comparisons, options);
      return;
    }
    const task = { gitDir: repository.gitDir, options, series: randomUUID() };
    const queued: Promise<StepResult>[] = [];
    const lacks = new Lacks();
    for (;;) {
      while (comparisons.length > 0 && queued.length < PARTS_AHEAD) {
        const part = this.run("history", { ...task, comparisons: comparisons.splice(0, COMMITS_PER_TASK) });
        // The caller may stop before it gets to this part.
        part.catch(() => {});
        queued.push(part);
      }
      const next = queued.shift();
      if (!next) return lacks.throwIfAny();
      // After a gap, the later parts are read only to learn what they lack.
      const steps = await lacks.attempt(next.then(stepsIn));
      if (steps && lacks.isEmpty) yield steps;
    }
  }

  /** For work that nobody waits for. Parts with the same `series` share git's caches. */
  async readInBackground(
    repository: Repository,
    comparisons: MainlineCommit[],
    options: ReadOptions,
    series: string,
  ): Promise<Step[]> {
    return stepsIn(await this.run("history", { gitDir: repository.gitDir, comparisons, options, series }));
  }

  async edit(path: string, bytes: Uint8Array, groups: PinEdit[][], customPins: CustomPin[]): Promise<EditResult> {
    if (customPins.length === 0 && bytes.length * groups.length <= INLINE_PARSE_BYTES)
      return editPins(path, bytes, groups, customPins);
    const pool = (await this.pool("push")) as Piscina;
    return pool.run({ path, bytes, groups, customPins }, { name: "editInWorker" });
  }

  async close(): Promise<void> {
    await Promise.all([...this.pools.values()].map(async (pool) => (await pool).destroy()));
    this.pools.clear();
  }

  private async run(lane: Lane, task: StepTask): Promise<StepResult> {
    return (await this.pool(lane)).run(task);
  }

  private pool(lane: Lane): Promise<Piscina<StepTask, StepResult>> {
    const pool =
      this.pools.get(lane) ??
      import("piscina").then(
        ({ Piscina }) =>
          new Piscina<StepTask, StepResult>({
            filename: packageFile("dist/app/history/worker.js"),
            minThreads: 0,
            maxThreads: THREADS[lane],
            niceIncrement: lane === "history" ? this.historyNice : 0,
            idleTimeout: IDLE_MS[lane],
            // A worker that waits on a lock cannot see its git processes end.
            atomics: "disabled",
          }),
      );
    this.pools.set(lane, pool);
    return pool;
  }
}

function stepsIn(result: StepResult): Step[] {
  if ("lack" in result) throw new MissingObjects(result.lack);
  return result.batches.flatMap((json) => JSON.parse(json));
}

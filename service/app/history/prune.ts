import { existsSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { messageOf } from "../../core/errors.ts";
import { collectGarbage, compact, needsCompacting } from "../../infra/git/compact.ts";
import type { Database } from "../../infra/store/database.ts";
import { repositoryNames } from "../../infra/store/repository-store.ts";
import { Excerpt } from "./excerpt.ts";
import { OBJECT_FORMATS, type RepoHandle, type Repositories } from "./repositories.ts";

const HOUR_MS = 3_600_000;
/** The first run comes early, so that a service that restarts often still prunes. */
const FIRST_RUN_MS = 5 * 60_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const MAX_WAIT_MS = 60_000;
const POLL_MS = 10;
/** How soon the mirrors go of a repository that was forgotten through another replica. */
const FORGOTTEN_POLL_MS = 10_000;

/** Keeps this replica's mirrors small, one at a time. It is not a queued job, since each replica has its own disk. */
export class Pruner {
  private readonly stopping = new AbortController();

  constructor(
    private readonly database: Database,
    private readonly repositories: Repositories,
    private readonly log: Logger,
    private readonly mirrorRoot: string,
  ) {}

  async run(every: number = HOUR_MS): Promise<void> {
    const { signal } = this.stopping;
    const dropForgotten = (): Promise<void> => this.attempt(undefined, () => this.repositories.dropForgotten());
    const timer = setInterval(dropForgotten, Math.min(FORGOTTEN_POLL_MS, every)).unref();
    signal.addEventListener("abort", () => clearInterval(timer));
    for (let wait = FIRST_RUN_MS; !signal.aborted; wait = LONGEST_TIMER_MS) {
      await this.attempt(undefined, async () => {
        await sleep(Math.min(wait, every), undefined, { signal, ref: false });
        await this.pruneAll();
      });
    }
  }

  stop(): void {
    this.stopping.abort();
  }

  private async pruneAll(): Promise<void> {
    if (!existsSync(this.mirrorRoot)) return;
    await this.removeLeftovers();
    for (const name of await repositoryNames(this.database)) {
      await this.attempt(name, () => this.prune(name));
    }
  }

  private async attempt(repository: string | undefined, work: () => Promise<void>): Promise<void> {
    const { signal } = this.stopping;
    try {
      if (!signal.aborted) await work();
    } catch (error) {
      if (!signal.aborted) this.log.warn({ repository, cause: messageOf(error) }, "could not prune");
    }
  }

  private async prune(name: string): Promise<void> {
    const { repositories } = this;
    const unopened = await repositories.unopened(name);
    for (const format of OBJECT_FORMATS) {
      if (await needsCompacting(unopened.mirror(format))) {
        await repositories.use(name, async (handle) =>
          compact(handle.mirror(format), await tipsOf(handle), (swap) => this.whenUnused(name, swap)),
        );
      }
      if (await needsCompacting(unopened.clone(format))) await collectGarbage(unopened.clone(format));
    }
  }

  /**
   * Runs `swap` once no request uses the repository, so no push waits. One that stays busy is left for the next run.
   */
  private async whenUnused(name: string, swap: () => void): Promise<void> {
    const end = performance.now() + MAX_WAIT_MS;
    while (this.repositories.usersOf(name) > 1) {
      if (performance.now() > end) throw new Error("the repository was in use for a whole minute");
      await sleep(POLL_MS, undefined, { signal: this.stopping.signal });
    }
    swap();
  }

  /** Removes temporary folders left by a crash while a mirror was being created or pruned. */
  private async removeLeftovers(): Promise<void> {
    for (const name of await readdir(this.mirrorRoot)) {
      const path = join(this.mirrorRoot, name);
      const found = name.includes(".git.new-") ? await stat(path).catch(() => undefined) : undefined;
      if (found && found.mtimeMs < Date.now() - HOUR_MS) await rm(path, { recursive: true, force: true });
    }
  }
}

/** Excerpts spare loading a long history only for its tip. */
async function tipsOf({ ledgers }: RepoHandle): Promise<string[]> {
  const generation = await ledgers.store.rereads.generation();
  const tips: string[] = [];
  for (const branch of await ledgers.store.branches()) {
    const tip = ((await Excerpt.open(ledgers.store, generation, branch)) ?? (await ledgers.get(branch)))?.tip;
    if (tip) tips.push(tip);
  }
  return tips;
}

import { CommitGraph } from "../../core/evidence/commit-graph.ts";
import { listInto } from "../git/commit-listing.ts";
import { isDamage } from "../git/remote.ts";
import { findGitDir, isShallow } from "../git/revisions.ts";
import { GitError } from "../git/run.ts";
import { SourceClone, type SourceTips, tipsInPlace } from "../git/source-clone.ts";
import { causeOf } from "./cause.ts";

const FIRST_FETCH_MS = 30 * 60_000;
const LATER_FETCH_MS = 60_000;
const FETCHES_PER_REPACK = 20;

export interface SourceEvents {
  /** Ends every fetch. */
  signal: AbortSignal;
  /** Runs a fetch when there is room for it. */
  limit<T>(fetch: () => Promise<T>): Promise<T>;
  onFetched(seconds: number, error?: unknown): void;
}

/** One source repository's commits, in memory and, unless it is read in place, on disk. */
export class Source {
  readonly graph = new CommitGraph();
  /** When the last fetch that has ended began, and why it failed, if it did. */
  last: { began: number; failure?: string } | undefined;
  private running: { began: number; ended: Promise<void> } | undefined;
  private loading: Promise<void> | undefined;
  private tips: SourceTips = { all: [], defaults: [] };
  private fetches = 0;

  /** `place` is a clone to fetch into, or the path of a repository to read as it is. */
  constructor(
    readonly label: string,
    private readonly place: SourceClone | string,
    private readonly events: SourceEvents,
  ) {}

  /** When the fetch that is under way began. */
  get busySince(): number | undefined {
    return this.running?.began;
  }

  /** Reads what an earlier run has fetched. It contacts nothing. */
  load(): Promise<void> {
    const { place } = this;
    // A damaged clone is found by the next fetch.
    this.loading ??=
      place instanceof SourceClone && place.exists ? this.readClone(place).catch(() => {}) : Promise.resolve();
    return this.loading;
  }

  /** Resolves once a fetch that began at `since` or later has ended. `last` then says how it went. */
  async refresh(since: number): Promise<void> {
    while ((this.last?.began ?? -1) < since && !this.events.signal.aborted) {
      this.running ??= this.start();
      await this.running.ended;
    }
  }

  private start(): { began: number; ended: Promise<void> } {
    const began = performance.now();
    const end = (error?: unknown): void => {
      this.last = { began, failure: error === undefined ? undefined : causeOf(error) };
      this.running = undefined;
      this.events.onFetched((performance.now() - began) / 1000, error);
    };
    return { began, ended: this.events.limit(() => this.read()).then(() => end(), end) };
  }

  private async read(): Promise<void> {
    const { place } = this;
    if (typeof place === "string") return this.readInPlace(await findGitDir(place));
    await this.load();
    try {
      await this.fetch(place);
    } catch (error) {
      if (!isDamage(error) && !(error instanceof GitError && /^git (?:rev-list|for-each-ref)/.test(error.message)))
        throw error;
      await place.discard();
      this.tips = { all: [], defaults: [] };
      await this.fetch(place);
    }
  }

  private async fetch(clone: SourceClone): Promise<void> {
    const timeout = AbortSignal.timeout(clone.exists && !this.graph.isEmpty ? LATER_FETCH_MS : FIRST_FETCH_MS);
    await clone.fetch(AbortSignal.any([timeout, this.events.signal]));
    const [before] = this.tips.defaults;
    await this.readClone(clone);
    const [now] = this.tips.defaults;
    if (before === now) return;
    if (before && this.graph.ancestry(before, now ?? "") !== "up") await clone.keep(before);
    if (++this.fetches % FETCHES_PER_REPACK === 0) void clone.repack().catch(() => {});
  }

  private async readClone(clone: SourceClone): Promise<void> {
    await this.add(clone.path, await clone.tips());
  }

  private async readInPlace(gitDir: string): Promise<void> {
    const [tips, isCutOff] = await Promise.all([tipsInPlace(gitDir), isShallow(gitDir)]);
    await this.add(gitDir, tips);
    if (isCutOff) throw new GitError("rev-list", "the repository is shallow", 0);
  }

  private async add(gitDir: string, tips: SourceTips): Promise<void> {
    const fresh = tips.all.filter((id) => !this.graph.has(id));
    if (fresh.length > 0) await listInto(this.graph, gitDir, fresh, this.tips.all);
    if (!fresh.every((id) => this.graph.has(id))) throw new GitError("rev-list", "a branch names a missing commit", 0);
    for (const tip of tips.defaults) this.graph.markDefault(tip);
    this.tips = tips;
  }
}

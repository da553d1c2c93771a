import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { Logger } from "pino";
import { isGuarded } from "../../core/policy/settings.ts";
import { Jobs } from "../../infra/jobs/jobs.ts";
import { Metrics } from "../../infra/metrics/metrics.ts";
import { AlertStore } from "../../infra/store/alert-store.ts";
import type { Database } from "../../infra/store/database.ts";
import { progressNotes, WATCH_JOB } from "../../infra/store/watch-store.ts";
import { salvageRefused } from "../autocommit/from-hook.ts";
import { LedgerMoved } from "../history/ledgers.ts";
import { type RepoHandle, Repositories } from "../history/repositories.ts";
import { StepReader } from "../history/step-reader.ts";
import { decidePush, type PushDecision } from "./decide.ts";
import { DecisionLog } from "./decision-log.ts";
import { followRepository, type RepoState } from "./repo-state.ts";
import { OverLimit, type Push, type RepoSession } from "./session.ts";

export interface GateOptions {
  data: string;
  /** Where people reach the service's page. */
  publicUrl?: string;
  notifyUrl?: string;
}

/** The watcher then runs once for a burst of pushes, and not while a pusher waits. */
const WATCH_DELAY_MS = 300;
/** Pushes get the processor before an index does. */
const HISTORY_NICE = 10;

/** What every way into the service shares. */
export class Gate {
  readonly repositories: Repositories;
  readonly jobs: Jobs;
  readonly journal: DecisionLog;
  readonly reader = new StepReader(HISTORY_NICE);
  readonly metrics = new Metrics();

  constructor(
    readonly database: Database,
    private readonly options: GateOptions,
    readonly log: Logger,
  ) {
    this.jobs = new Jobs(database, log);
    this.journal = new DecisionLog(database, this.metrics, log);
    this.repositories = new Repositories(database, join(options.data, "mirrors"));
  }

  /** The address of a page, if the service knows its own. */
  link(path: string): string | undefined {
    return this.options.publicUrl && `${this.options.publicUrl.replace(/\/+$/, "")}${path}`;
  }

  alerts(repository: string): AlertStore {
    return new AlertStore(this.database, repository, this.options.notifyUrl !== undefined);
  }

  watchSoon(repository: string): Promise<void> {
    return this.jobs.add(WATCH_JOB, repository, undefined, Date.now() + WATCH_DELAY_MS);
  }

  /** Records what the host shows to have landed. */
  async catchUp(guarded: RepoHandle, visit: RepoSession, push: Push, hasLanded: boolean): Promise<RepoState> {
    return guarded.following.runExclusive(async () => {
      this.metrics.indexingSince.set(guarded.name, Date.now());
      try {
        const known = await surveyUntilSettled(visit, push, hasLanded);
        await this.noteProgress(guarded, known);
        return known;
      } finally {
        this.metrics.indexingSince.delete(guarded.name);
      }
    });
  }

  /** Judges a hook's push, and writes the decision down. After `expires`, the hook has been told "undecided". */
  async judge(
    guarded: RepoHandle,
    visit: RepoSession,
    known: RepoState,
    push: Push,
    expires: number,
  ): Promise<PushDecision> {
    const occasion = { repository: guarded.name, source: "hook" as const, known, push };
    const decision = await decidePush(visit, known, push).catch(async (error) => {
      const update = push.updates.find(({ branch }) => isGuarded(known.policy, branch, visit.view.defaultBranch));
      if (error instanceof OverLimit && update?.tip) {
        const empty = { findings: [], passing: [], steps: [], waitKeys: [] };
        const ruling = { id: randomUUID(), branch: update.branch, base: update.old, tip: update.tip, ...empty };
        await this.journal.write({ ...occasion, verdict: "undecided", message: error.message }, ruling, false);
      }
      throw error;
    });
    const outcome =
      Date.now() >= expires
        ? { verdict: "undecided" as const, message: "The deadline had passed." }
        : { verdict: decision.isRefused ? ("refuse" as const) : ("accept" as const) };
    if (decision.isRefused) await salvageRefused(this, guarded.name, known, decision);
    for (const ruling of decision.branches) {
      ruling.id = await this.journal.write({ ...occasion, ...outcome }, ruling, !decision.isRefused);
    }
    // An accepted push is watched once it has landed.
    if (outcome.verdict !== "accept") await this.watchSoon(guarded.name);
    return decision;
  }

  async close(): Promise<void> {
    this.repositories.close();
    await this.reader.close();
  }

  /** What a branch holds when it is first read is history, and raises no alerts. */
  private async noteProgress({ name, watched }: RepoHandle, { ledgers }: RepoState): Promise<void> {
    const moved = [...ledgers].filter(([branch, { length }]) => watched.get(branch) !== length);
    if (moved.length === 0) return;
    const notes = progressNotes(this.database, name);
    for (const [branch, { length }] of moved) {
      if (!watched.has(branch) && !(await notes.get(branch))) await notes.set(branch, { alerted: length }, 0);
    }
    await this.watchSoon(name);
    for (const [branch, { length }] of moved) watched.set(branch, length);
  }
}

async function surveyUntilSettled(visit: RepoSession, push: Push, hasLanded: boolean): Promise<RepoState> {
  for (;;) {
    try {
      return await followRepository(visit, push, hasLanded);
    } catch (error) {
      if (!(error instanceof LedgerMoved)) throw error;
    }
  }
}

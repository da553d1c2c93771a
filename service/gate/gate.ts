import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { Logger } from "pino";
import { StepReader } from "../history/step-reader.ts";
import { Jobs } from "../jobs/jobs.ts";
import { salvageRefused } from "../landing/from-hook.ts";
import { Metrics } from "../metrics/metrics.ts";
import { isGuarded } from "../policy/settings.ts";
import { AlertStore } from "../store/alert-store.ts";
import type { Database } from "../store/database.ts";
import { progressNotes, WATCH_JOB } from "../watch/progress.ts";
import { type Decision, decide } from "./decide.ts";
import { Journal } from "./journal.ts";
import { LedgerMoved } from "./ledgers.ts";
import { type Guarded, Repositories } from "./repositories.ts";
import { type Survey, survey } from "./survey.ts";
import { OverLimit, type Push, type Visit } from "./types.ts";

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
  readonly journal: Journal;
  readonly reader = new StepReader(HISTORY_NICE);
  readonly metrics = new Metrics();

  constructor(
    readonly database: Database,
    private readonly options: GateOptions,
    readonly log: Logger,
  ) {
    this.jobs = new Jobs(database, log);
    this.journal = new Journal(database, this.metrics, log);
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
  async catchUp(guarded: Guarded, visit: Visit, push: Push, hasLanded: boolean): Promise<Survey> {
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
  async judge(guarded: Guarded, visit: Visit, known: Survey, push: Push, expires: number): Promise<Decision> {
    const occasion = { repository: guarded.name, source: "hook" as const, known, push };
    const decision = await decide(visit, known, push).catch(async (error) => {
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
    for (const ruling of decision.rulings) {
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
  private async noteProgress({ name, watched }: Guarded, { ledgers }: Survey): Promise<void> {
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

async function surveyUntilSettled(visit: Visit, push: Push, hasLanded: boolean): Promise<Survey> {
  for (;;) {
    try {
      return await survey(visit, push, hasLanded);
    } catch (error) {
      if (!(error instanceof LedgerMoved)) throw error;
    }
  }
}

import { join } from "node:path";
import type { Logger } from "pino";
import { StepReader } from "../history/step-reader.ts";
import { Jobs } from "../jobs/jobs.ts";
import type { Database } from "../store/database.ts";
import { type Decision, decide, record } from "./decide.ts";
import { LedgerMoved } from "./ledgers.ts";
import { type Guarded, Repositories } from "./repositories.ts";
import { type Survey, survey } from "./survey.ts";
import type { Push, Visit } from "./types.ts";

const LOGGED_FINDINGS = 20;

/** What every way into the service shares. */
export class Gate {
  readonly repositories: Repositories;
  readonly jobs: Jobs;
  readonly reader = new StepReader();

  constructor(
    readonly database: Database,
    data: string,
    readonly log: Logger,
  ) {
    this.jobs = new Jobs(database, log);
    this.repositories = new Repositories(database, join(data, "mirrors"));
  }

  /** Records what the host shows to have landed. */
  async catchUp(guarded: Guarded, visit: Visit, push: Push, hasLanded: boolean): Promise<Survey> {
    return guarded.following.runExclusive(async () => {
      for (;;) {
        try {
          return await survey(visit, push, hasLanded);
        } catch (error) {
          if (!(error instanceof LedgerMoved)) throw error;
        }
      }
    });
  }

  async judge(guarded: Guarded, visit: Visit, known: Survey, push: Push): Promise<Decision> {
    const decision = await decide(visit, known, push);
    await record(visit, push, decision);
    for (const { branch, tip, findings } of decision.rulings) {
      const verdict = decision.isRefused ? "refuse" : "accept";
      // Flux drops the hook's message, so the log must say what was refused.
      const shown = { findings: findings.slice(0, LOGGED_FINDINGS), findingCount: findings.length };
      this.log.info({ repository: guarded.name, branch, pusher: push.pusher, tip, verdict, ...shown }, "judged a push");
    }
    return decision;
  }

  async close(): Promise<void> {
    this.repositories.close();
    await this.reader.close();
  }
}

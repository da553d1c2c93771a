import type { Logger } from "pino";
import type { Verdict } from "../../core/judge/finding.ts";
import { settingOrigins } from "../../core/policy/origins.ts";
import { isAutomation } from "../../core/policy/writers.ts";
import { policyId } from "../../core/policy-file/in-force.ts";
import type { Metrics } from "../../infra/metrics/metrics.ts";
import type { Database } from "../../infra/store/database.ts";
import { type NewDecision, saveDecision } from "../../infra/store/decision-store.ts";
import { LedgerStore } from "../../infra/store/ledger-store.ts";
import { inTransaction } from "../../infra/store/transaction.ts";
import type { BranchDecision } from "./decide.ts";
import type { RepoState } from "./repo-state.ts";
import type { Push } from "./session.ts";

const LOGGED_FINDINGS = 20;
/** For how many of a push's pins the overrides are recorded. Those with findings come first. */
const TRACED_PINS = 100;

/** Returns the URL of one of the service's pages, if its public URL is set. */
export type LinkTo = (path: string) => string | undefined;

export interface DecisionContext extends Pick<NewDecision, "repository" | "source" | "message" | "pullRequest"> {
  verdict: Verdict;
  state: RepoState;
  push: Pick<Push, "pusher" | "key">;
}

/** Stores, counts and logs each decision before it is sent. */
export class DecisionLog {
  constructor(
    private readonly database: Database,
    private readonly metrics: Metrics,
    private readonly log: Logger,
  ) {}

  /** Returns the decision's id. With `mayLand`, the push's steps are kept until the host shows whether it landed. */
  async write(context: DecisionContext, judged: BranchDecision, mayLand: boolean): Promise<string> {
    const { repository, source, verdict, message, pullRequest, state, push } = context;
    const { id, branch, base, tip, findings, passing, steps, waitKeys } = judged;
    const now = Date.now();
    const writer = steps.at(-1)?.writer ?? { name: "", email: "", pusher: push.pusher, key: push.key };
    const decision: NewDecision = {
      id,
      repository,
      branch,
      base,
      tip,
      verdict,
      source,
      message,
      pullRequest,
      writer,
      findings,
      automation: isAutomation(state.policy, writer),
      policy: policyId(state),
      settings: settingOrigins(state.policy, [...findings, ...passing].slice(0, TRACED_PINS)),
      changes: passing,
      merged: steps.at(-1)?.merged,
      // A push from an outdated tip has lost the race. If it lands after all, appending it corrects this record.
      isPending: mayLand && (base === undefined || base === state.ledgers.get(branch)?.tip),
    };
    const savedId = await inTransaction(this.database, async (transaction) => {
      const store = new LedgerStore(transaction, repository);
      const time = steps[0]?.time ?? now;
      if (mayLand) await store.accept({ ...judged, pusher: push.pusher, time });
      else if (source !== "landed") await store.recordRefused(branch, waitKeys, time);
      return saveDecision(transaction, decision, now);
    });
    // The hook's route counts undecided pushes itself.
    if (source === "check" || (source === "hook" && verdict !== "undecided")) {
      this.metrics.decided(verdict, findings, passing);
    }
    // Flux drops the hook's message, so the log must say what was refused.
    const shown = { findings: findings.slice(0, LOGGED_FINDINGS), findingCount: findings.length };
    this.log.info(
      { repository, branch, pusher: push.pusher, tip, verdict, decision: savedId, ...shown },
      "judged a push",
    );
    return savedId;
  }
}

import type { Logger } from "pino";
import type { Verdict } from "../../core/judge/finding.ts";
import { isAutomation } from "../../core/policy/writers.ts";
import type { Metrics } from "../../infra/metrics/metrics.ts";
import type { Database } from "../../infra/store/database.ts";
import { inTransaction } from "../../infra/store/database.ts";
import { type NewDecision, saveDecision } from "../../infra/store/decision-store.ts";
import { LedgerStore } from "../../infra/store/ledger-store.ts";
import type { BranchDecision } from "./decide.ts";
import type { RepoState } from "./repo-state.ts";
import type { Push } from "./session.ts";

const LOGGED_FINDINGS = 20;

export interface DecisionContext extends Pick<NewDecision, "repository" | "source" | "message" | "pullRequest"> {
  verdict: Verdict;
  known: RepoState;
  push: Pick<Push, "pusher" | "key">;
}

/** Writes down each decision before it is given. */
export class DecisionLog {
  constructor(
    private readonly database: Database,
    private readonly metrics: Metrics,
    private readonly log: Logger,
  ) {}

  /** Gives the decision's id. `mayLand` keeps the push's steps for when the host shows that it landed. */
  async write(occasion: DecisionContext, ruling: BranchDecision, mayLand: boolean): Promise<string> {
    const { repository, source, verdict, message, pullRequest, known, push } = occasion;
    const { id, branch, base, tip, findings, passing, steps, waitKeys } = ruling;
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
      automation: isAutomation(known.policy, writer),
      policy: known.blob ?? "defaults",
      changes: passing,
      // A push from a tip that the branch has left has lost. Should it land after all, the ledger says so.
      isPending: mayLand && (base === undefined || base === known.ledgers.get(branch)?.tip),
    };
    const savedId = await inTransaction(this.database, async (transaction) => {
      const store = new LedgerStore(transaction, repository);
      const time = steps[0]?.time ?? now;
      if (mayLand) await store.accept({ ...ruling, pusher: push.pusher, time });
      else if (source !== "landed") await store.noteRefused(branch, waitKeys, time);
      return saveDecision(transaction, decision, now);
    });
    // The hook's route counts what it could not decide.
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

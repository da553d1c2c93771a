import { randomUUID } from "node:crypto";
import { type Verdict, verdictOf } from "../../core/judge/finding.ts";
import { isGuarded } from "../../core/policy/settings.ts";
import { confirmHolds } from "../../core/remedies/hold-notice.ts";
import type { Metrics } from "../../infra/metrics/metrics.ts";
import { LedgerMoved } from "../history/ledgers.ts";
import type { RepoHandle } from "../history/repositories.ts";
import { decidePush, type PushDecision } from "./decide.ts";
import type { DecisionLog } from "./decision-log.ts";
import { excerptState } from "./excerpt-state.ts";
import { followRepository } from "./follow.ts";
import type { RepoState } from "./repo-state.ts";
import { OverLimit, type Push, type RepoSession } from "./session.ts";

/** The gate awaits each method, so whatever a listener stores is saved before the pusher gets an answer. */
export interface GateListener {
  /** The ledgers have caught up with the host. They need not have moved. */
  onCaughtUp?(handle: RepoHandle, state: RepoState): Promise<void>;
  /** A hook's push is refused, and not yet logged. The listener may mark changes as salvaged, and add remarks. */
  onRefused?(handle: RepoHandle, state: RepoState, decision: PushDecision): Promise<void>;
  /** The decision on a hook's push has been logged. */
  onDecided?(handle: RepoHandle, verdict: Verdict): Promise<void>;
}

/** Records the pushes that have landed, and judges new ones. */
export class Gate {
  private readonly listeners: GateListener[] = [];

  constructor(
    private readonly decisionLog: DecisionLog,
    private readonly metrics: Metrics,
  ) {}

  subscribe(listener: GateListener): void {
    this.listeners.push(listener);
  }

  /** Brings the ledgers up to the host's tips. Only a hook gives `push`, and `hasLanded` says that it has landed. */
  async catchUp(session: RepoSession, push?: Push, hasLanded = false): Promise<RepoState> {
    const state = await this.follow(session, push ?? { updates: [] }, hasLanded);
    // Only a hook's pushes are judged by excerpts, so a forge's repository needs no topics.
    if (push) await session.handle.ledgers.indexTopics();
    return state;
  }

  /** What a push is judged against. A usual one does not wait for a long history to be loaded. */
  async stateFor(session: RepoSession, push: Push): Promise<RepoState> {
    const partial = session.handle.ledgers.areLoaded ? undefined : await excerptState(session, push);
    return partial ?? this.follow(session, push, false);
  }

  /** Judges a hook's push, and logs the decision. After `expires`, the hook has been told "undecided". */
  async decide(session: RepoSession, state: RepoState, push: Push, expires: number): Promise<PushDecision> {
    const { handle } = session;
    const context = { repository: handle.name, source: "hook" as const, state, push };
    const decision = await decidePush(session, state, push, expires).catch(async (error) => {
      const update = push.updates.find(({ branch }) => isGuarded(state.policy, branch, state.defaultBranch));
      if (error instanceof OverLimit && update?.tip) {
        const empty = { findings: [], passing: [], steps: [], waitKeys: [] };
        const undecided = { id: randomUUID(), branch: update.branch, base: update.old, tip: update.tip, ...empty };
        await this.decisionLog.write({ ...context, verdict: "undecided", message: error.message }, undecided, false);
      }
      throw error;
    });
    const refusals = decision.branches.flatMap(({ findings }) => findings).filter(({ level }) => level === "refuse");
    const verdict = verdictOf(refusals);
    const outcome =
      Date.now() >= expires
        ? { verdict: "undecided" as const, message: "The deadline had passed." }
        : { verdict, message: verdict === "undecided" ? refusals[0]?.message : undefined };
    if (outcome.verdict === "accept") for (const { findings } of decision.branches) confirmHolds(findings);
    if (decision.isRefused) for (const listener of this.listeners) await listener.onRefused?.(handle, state, decision);
    for (const branch of decision.branches) {
      branch.id = await this.decisionLog.write({ ...context, ...outcome }, branch, !decision.isRefused);
    }
    for (const listener of this.listeners) await listener.onDecided?.(handle, outcome.verdict);
    return decision;
  }

  private follow(session: RepoSession, push: Push, hasLanded: boolean): Promise<RepoState> {
    const { handle } = session;
    return handle.following.runExclusive(async () => {
      this.metrics.indexingSince.set(handle.name, Date.now());
      try {
        const state = await followUntilStable(session, push, hasLanded);
        handle.evidence.fetchAhead(state.policy, state.ledgers.values());
        for (const listener of this.listeners) await listener.onCaughtUp?.(handle, state);
        return state;
      } finally {
        this.metrics.indexingSince.delete(handle.name);
      }
    });
  }
}

/** Starts again whenever another replica has appended first. */
async function followUntilStable(session: RepoSession, push: Push, hasLanded: boolean): Promise<RepoState> {
  for (;;) {
    try {
      return await followRepository(session, push, hasLanded);
    } catch (error) {
      if (!(error instanceof LedgerMoved)) throw error;
    }
  }
}

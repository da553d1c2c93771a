import { randomUUID } from "node:crypto";
import { type PushJudgement, verdictOf } from "../../core/judge/finding.ts";
import { Ledger } from "../../core/ledger/ledger.ts";
import { asFound } from "../../core/ledger/step.ts";
import { MAX_JUDGED_COMMITS } from "../../core/limits.ts";
import { customPinsId } from "../../core/policy/custom-pins.ts";
import { isGuarded } from "../../core/policy/settings.ts";
import type { BranchOrigin } from "../../infra/store/ledger-store.ts";
import { findForkPoint } from "./fork-point.ts";
import { judgeSteps, readPushed, withAttribution } from "./judge-commits.ts";
import { ownCommitsOf } from "./own-commits.ts";
import { serviceTarget } from "./prepare-judge.ts";
import type { RepoState } from "./repo-state.ts";
import type { CommitSource, Push, RepoSession } from "./session.ts";

const LONGEST_LOOKUP_MS = 10_000;

/** The judgement on one branch of a push. */
export interface BranchDecision extends PushJudgement {
  id: string;
  branch: string;
  /** The branch's tip before the push. Absent for a new branch. */
  base: string | undefined;
  tip: string;
  origin?: BranchOrigin;
  /** Stored with the steps, if they land. */
  customPinsId?: string;
  /** More lines for the pusher, about salvage and intake. */
  remarks?: string[];
}

export interface PushDecision {
  /** It does not land: a rule refuses it, or evidence that it needs is lacking. */
  isRefused: boolean;
  branches: BranchDecision[];
}

/** Judges each guarded branch of a push. It records nothing. `expires` is when the answer must be sent. */
export async function decidePush(
  session: RepoSession,
  state: RepoState,
  push: Push,
  expires?: number,
): Promise<PushDecision> {
  const until = expires === undefined ? undefined : endOfLookups(expires);
  const { store } = session.handle.ledgers;
  const branches: BranchDecision[] = [];
  const { pins } = state.policy;
  let limit = MAX_JUDGED_COMMITS;
  for (const { branch, old, tip } of push.updates) {
    if (tip === undefined || !isGuarded(state.policy, branch, state.defaultBranch)) continue;
    const start =
      old === undefined
        ? await startOfNewBranch(session, state, branch, tip)
        : { ledger: await ledgerAt(session, state, branch, old) };
    // A new branch that shares no history with a guarded one is not judged. It is read as history once it has landed.
    if (!start) continue;
    const { ledger, origin } = start;
    // A deleted branch that comes back is judged as one force push from its last tip.
    const isForced = old === undefined && !origin;
    const read = state.pushed ?? (await readPushed(session, ledger.tip, tip, pins, { branch, limit, isForced }));
    limit -= read.length;
    const own = ownCommitsOf(session, branch, tip);
    const judgement = await judgeSteps(
      serviceTarget(session.handle, state, branch, ledger, { own, until, isPush: true }),
      read,
      {
        ...push,
        amend: async (steps, policy) => withAttribution(store, (await push.amend?.(steps, policy)) ?? steps),
      },
    );
    branches.push({
      id: randomUUID(),
      branch,
      base: origin ? undefined : ledger.tip,
      tip,
      origin,
      customPinsId: customPinsId(pins),
      ...judgement,
    });
  }
  return { isRefused: branches.some(({ findings }) => verdictOf(findings) !== "accept"), branches };
}

/** Leaves a third of the time that remains for judging, storing and answering. */
function endOfLookups(expires: number): number {
  const now = Date.now();
  return now + Math.min(((expires - now) * 2) / 3, LONGEST_LOOKUP_MS);
}

/** Returns the ledger with `old` as its tip. Git lets a push land only if the branch is still at `old`. */
export async function ledgerAt(source: CommitSource, state: RepoState, branch: string, old: string): Promise<Ledger> {
  const ledger = state.ledgers.get(branch);
  const position = ledger?.positionOf(old);
  if (ledger && position !== undefined) return ledger.fork(position);
  // The branch has never been at `old`, but may get there before git locks the ref.
  const moved = ledger?.fork() ?? new Ledger();
  for (const step of asFound(await readPushed(source, moved.tip, old, state.policy.pins, { branch }), Date.now()))
    moved.append(step);
  return moved;
}

/** The branch's own ledger if it had one before it was deleted, else that of the guarded branch that it forks from. */
async function startOfNewBranch(
  { repository, view }: RepoSession,
  state: RepoState,
  branch: string,
  tip: string,
): Promise<{ ledger: Ledger; origin?: BranchOrigin } | undefined> {
  const ledger = state.ledgers.get(branch);
  if (ledger) return { ledger };
  const tips = [...state.ledgers.keys()].flatMap((name) => view.tips.get(name) ?? []);
  const fork = await findForkPoint(repository, tip, state.ledgers, tips);
  return fork && { ledger: fork.ledger, origin: { branch: fork.branch, position: fork.position } };
}

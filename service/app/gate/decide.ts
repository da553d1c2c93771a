import { randomUUID } from "node:crypto";
import { verdictOf } from "../../core/judge/finding.ts";
import { judgePush, type PushJudgement } from "../../core/judge/judge.ts";
import { withAttribution } from "../../core/ledger/attribution.ts";
import { Ledger } from "../../core/ledger/ledger.ts";
import { asFound, asPushed, type Step } from "../../core/ledger/step.ts";
import { MAX_JUDGED_COMMITS } from "../../core/limits.ts";
import { isGuarded } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import type { JudgeContext } from "../../core/rules/rule.ts";
import type { BranchOrigin } from "../../infra/store/ledger-store.ts";
import type { Ledgers } from "../history/ledgers.ts";
import type { MainlineCommit } from "../history/mainline.ts";
import { findForkPoint } from "./fork-point.ts";
import type { RepoState } from "./repo-state.ts";
import { alongMainline, type BranchUpdate, OverLimit, type Push, type RepoSession } from "./session.ts";

export interface BranchDecision extends PushJudgement {
  id: string;
  branch: string;
  /** The branch's tip that the push goes on from. Absent for a new branch. */
  base: string | undefined;
  tip: string;
  origin?: BranchOrigin;
  /** More lines for the pusher, about salvage and intake. */
  remarks?: string[];
}

export interface PushDecision {
  isRefused: boolean;
  branches: BranchDecision[];
}

/** Judges each guarded branch of a push. It records nothing. */
export async function decidePush(visit: RepoSession, known: RepoState, push: Push): Promise<PushDecision> {
  const rulings: BranchDecision[] = [];
  let allowance = MAX_JUDGED_COMMITS;
  for (const update of push.updates) {
    const { branch, tip } = update;
    if (tip === undefined || !isGuarded(known.policy, branch, visit.view.defaultBranch)) continue;
    const start = await startOf(visit, known, { ...update, tip });
    // With no history in common, a first push is the branch's history. It is read once it has landed.
    if (!start) continue;
    const isComingBack = update.old === undefined && !start.origin;
    const read = await readJudged(visit, start.ledger.tip, tip, allowance, isComingBack);
    allowance -= read.length;
    const pushed = asPushed(read, { ...push, time: push.time ?? Date.now() });
    const steps = await withAttribution(visit.ledgers.store.attributions, (await push.amend?.(pushed)) ?? pushed);
    const judgement = judgePush(start.ledger, steps, await rulesFor(visit, known, branch));
    const base = start.origin ? undefined : start.ledger.tip;
    rulings.push({ id: randomUUID(), branch, base, tip, origin: start.origin, ...judgement });
  }
  return { isRefused: rulings.some(({ findings }) => verdictOf(findings) === "refuse"), branches: rulings };
}

export async function refusedSinceFor(
  ledgers: Ledgers,
  policy: Policy,
  branch: string,
): Promise<JudgeContext["refusedSince"]> {
  const allowsAfter = [policy, ...policy.overrides].some(({ allowAfter }) => allowAfter);
  return allowsAfter ? ledgers.store.refusedSince(branch) : undefined;
}

async function rulesFor(
  { view, ledgers }: RepoSession,
  known: RepoState,
  branch: string,
): Promise<Omit<JudgeContext, "landed">> {
  const { policy } = known;
  const refusedSince = await refusedSinceFor(ledgers, policy, branch);
  if (branch === known.policyBranch || branch === view.defaultBranch) return { policy, refusedSince };
  const approvedPolicies = new Set<string>();
  for (let version = known.policyLedger?.policy; version; version = version.previous) {
    if (version.edit.blob) approvedPolicies.add(version.edit.blob);
  }
  return { policy, refusedSince, approvedPolicies };
}

/** One step from the first commit to the last, which brings in all that lies between. */
function asForcePush(hops: MainlineCommit[]): MainlineCommit[] {
  const [first, last] = [hops[0], hops.at(-1)];
  if (!first || !last || first.forced) return hops;
  const brought = hops.flatMap((hop) => [hop.commit, ...(hop.brought ?? [])]);
  return [{ commit: last.commit, previous: first.previous, brought, forced: true }];
}

function readJudged(
  visit: RepoSession,
  base: string | undefined,
  tip: string,
  allowance: number,
  isForced = false,
): Promise<Step[]> {
  return alongMainline(visit, base, tip, (path) => {
    const hops = isForced ? asForcePush(path) : path;
    if (hops.length > allowance) {
      const limit = MAX_JUDGED_COMMITS.toLocaleString("en");
      throw new OverLimit(`The push has more commits than the limit of ${limit}. Push them in parts.`);
    }
    return visit.reader.read(visit.repository, hops, visit.gapsFor(base, tip));
  });
}

/** The ledger as it will stand if the push lands: git lets it land only while the branch is at `old`. */
async function startOf(
  visit: RepoSession,
  known: RepoState,
  { branch, old, tip }: BranchUpdate & { tip: string },
): Promise<{ ledger: Ledger; origin?: BranchOrigin } | undefined> {
  const ledger = known.ledgers.get(branch);
  if (!ledger && old === undefined) {
    const tips = [...known.ledgers.keys()].flatMap((name) => visit.view.tips.get(name) ?? []);
    const departure = await findForkPoint(visit.repository, tip, known.ledgers, tips);
    return (
      departure && { ledger: departure.ledger, origin: { branch: departure.branch, position: departure.position } }
    );
  }
  if (ledger && old === undefined) return { ledger };
  const position = old === undefined ? undefined : ledger?.positionOf(old);
  if (ledger && position !== undefined) return { ledger: ledger.fork(position) };

  // The branch has never stood at `old`, but may move there before git takes its lock.
  const moved = ledger?.fork() ?? new Ledger();
  const way = await readJudged(visit, moved.tip, old ?? tip, MAX_JUDGED_COMMITS);
  for (const step of asFound(way, Date.now())) moved.append(step);
  return { ledger: moved };
}

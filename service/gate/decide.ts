import { randomUUID } from "node:crypto";
import { Ledger } from "../history/ledger.ts";
import type { Hop } from "../history/mainline.ts";
import { asFound, asPushed, type Step } from "../history/step.ts";
import { withAttribution } from "../landing/own-commits.ts";
import { MAX_JUDGED_COMMITS } from "../limits.ts";
import { isGuarded } from "../policy/settings.ts";
import type { Policy } from "../policy/types.ts";
import type { Hearing } from "../rules/case.ts";
import { verdictOf } from "../rules/finding.ts";
import { judgePush, type PushJudgement } from "../rules/judge.ts";
import type { Origin } from "../store/ledger-store.ts";
import type { Ledgers } from "./ledgers.ts";
import { findDeparture } from "./origin.ts";
import { alongMainline } from "./reading.ts";
import type { Survey } from "./survey.ts";
import { OverLimit, type Push, type Update, type Visit } from "./types.ts";

export interface Ruling extends PushJudgement {
  id: string;
  branch: string;
  /** The branch's tip that the push goes on from. Absent for a new branch. */
  base: string | undefined;
  tip: string;
  origin?: Origin;
  /** More lines for the pusher, about salvage and intake. */
  remarks?: string[];
}

export interface Decision {
  isRefused: boolean;
  rulings: Ruling[];
}

/** Judges each guarded branch of a push. It records nothing. */
export async function decide(visit: Visit, known: Survey, push: Push): Promise<Decision> {
  const rulings: Ruling[] = [];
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
  return { isRefused: rulings.some(({ findings }) => verdictOf(findings) === "refuse"), rulings };
}

export async function refusedSinceFor(
  ledgers: Ledgers,
  policy: Policy,
  branch: string,
): Promise<Hearing["refusedSince"]> {
  const allowsAfter = [policy, ...policy.overrides].some(({ allowAfter }) => allowAfter);
  return allowsAfter ? ledgers.store.refusedSince(branch) : undefined;
}

async function rulesFor({ view, ledgers }: Visit, known: Survey, branch: string): Promise<Omit<Hearing, "landed">> {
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
function asForcePush(hops: Hop[]): Hop[] {
  const [first, last] = [hops[0], hops.at(-1)];
  if (!first || !last || first.forced) return hops;
  const brought = hops.flatMap((hop) => [hop.commit, ...(hop.brought ?? [])]);
  return [{ commit: last.commit, previous: first.previous, brought, forced: true }];
}

function readJudged(
  visit: Visit,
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
  visit: Visit,
  known: Survey,
  { branch, old, tip }: Update & { tip: string },
): Promise<{ ledger: Ledger; origin?: Origin } | undefined> {
  const ledger = known.ledgers.get(branch);
  if (!ledger && old === undefined) {
    const tips = [...known.ledgers.keys()].flatMap((name) => visit.view.tips.get(name) ?? []);
    const departure = await findDeparture(visit.repository, tip, known.ledgers, tips);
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

import type { BranchDecision } from "../app/gate/decide.ts";
import { declaresAny, resultingValue, withDeclaredChanges } from "../app/gate/declared-changes.ts";
import { asPersons, withTheirPulls } from "../app/gate/pull-request.ts";
import { verdictOf } from "../core/judge/finding.ts";
import type { Step } from "../core/ledger/step.ts";
import type { Policy, Writer } from "../core/policy/types.ts";
import { isAutomation } from "../core/policy/writers.ts";
import type { Proposal, StoredCheck } from "../infra/store/forge-store.ts";
import { idOf } from "../infra/store/ids.ts";
import { pullNumberOf } from "./candidates.ts";
import type { ReconcileContext } from "./context.ts";

/** What steps do that a rule could object to. */
function outcomesOf(steps: Step[]): string[] {
  return steps.flatMap(({ changes, policy }) => [
    ...changes.map(resultingValue),
    ...(policy ? [policy.blob ?? ""] : []),
  ]);
}

/** What to keep of a pull request's check, to know its merge by. */
export function proposalOf({ steps, findings }: BranchDecision, policy: Policy): Proposal {
  const writer = steps.at(-1)?.writer;
  const isPersons = writer && verdictOf(findings) === "accept" && !isAutomation(policy, writer);
  return { outcomes: outcomesOf(steps).map((it) => idOf(it)), person: isPersons ? writer : undefined };
}

/** Gives the steps of a push that has landed what was known of the pull requests that it merges. */
export async function withMergedPulls(context: ReconcileContext, branch: string, steps: Step[]): Promise<Step[]> {
  const outcomes = new Set(outcomesOf(steps));
  const ids = new Set([...outcomes].map((it) => idOf(it)));
  // Asking the forge about every open pull request, for every push, would use up its rate limit.
  const isRelevant = ({ base, declarations, proposal }: StoredCheck): boolean =>
    base === branch && (declaresAny(declarations, outcomes) || (proposal?.outcomes.some((it) => ids.has(it)) ?? false));
  const merged = new Map<string, { person: Writer | undefined }>();
  let declared = steps;
  for (const check of (await context.store.checks()).filter(isRelevant)) {
    const found = await findMerge(context, check, steps);
    if (!found) continue;
    merged.set(found.commit, { person: found.isCheckedHead ? check.proposal?.person : undefined });
    declared = withDeclaredChanges(declared, check.declarations);
  }
  return withTheirPulls(declared, merged).map(([step, pull]) => {
    if (!pull || step.autocommit) return step;
    return pull.person ? asPersons(step, pull.person, merged.has(step.commit)) : { ...step, merged: true };
  });
}

/** The last of these steps that a pull request became, if they merge it. */
async function findMerge(
  { forge, clone }: ReconcileContext,
  { subject, head }: StoredCheck,
  steps: Step[],
): Promise<{ commit: string; isCheckedHead: boolean } | undefined> {
  const number = pullNumberOf(subject);
  if (number === undefined) return undefined;
  const commits = await clone.repository.commits(steps.map(({ commit }) => commit));
  // Git shows a merge or a fast-forward at once. The forge takes a moment, and only it knows of a squash or a rebase.
  const shown = commits.find(({ id, parents }) => id === head || parents.slice(1).includes(head));
  if (shown) return { commit: shown.id, isCheckedHead: true };
  const pull = await forge.pullRequestState(number);
  const last = pull?.isMerged && commits.findLast(({ id }) => id === (pull.mergeCommit ?? id));
  return last ? { commit: last.id, isCheckedHead: pull.head === head } : undefined;
}

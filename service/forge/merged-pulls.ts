import { outcomesOf } from "../app/gate/checked-merge.ts";
import type { BranchDecision } from "../app/gate/decide.ts";
import { declaresAny, withDeclaredChanges } from "../app/gate/declared-changes.ts";
import { asPersons, runsByPull } from "../app/gate/pull-request.ts";
import { verdictOf } from "../core/judge/finding.ts";
import type { Step } from "../core/ledger/step.ts";
import type { Policy, Writer } from "../core/policy/types.ts";
import { isAutomation } from "../core/policy/writers.ts";
import type { Commit } from "../infra/git/commit.ts";
import type { DeclaredChange, Proposal, StoredCheck } from "../infra/store/forge-store.ts";
import { idOf } from "../infra/store/ids.ts";
import { pullNumberOf } from "./candidates.ts";
import type { ReconcileContext } from "./context.ts";

/** What to keep of a pull request's check, to know its merge by. */
export function proposalOf({ steps, findings }: BranchDecision, policy: Policy, hookId?: string): Proposal {
  const writer = steps.at(-1)?.writer;
  const isPersons = writer && verdictOf(findings) === "accept" && !isAutomation(policy, writer);
  const hook = hookId && writer ? { id: hookId, writer } : undefined;
  return { outcomes: outcomesOf(steps).map((it) => idOf(it)), person: isPersons ? writer : undefined, hook };
}

/** Where a pull request landed. */
interface Merge {
  /** The last commit that it became. */
  commit: string;
  isMergeCommit: boolean;
  /** What landed is what its check judged. */
  isCheckedHead: boolean;
}

/**
 * Gives steps that have landed what was known of the pull requests that they merge. Unless they are known to be one
 * push, the steps before a pull request's last commit may be anyone's.
 */
export async function withMergedPulls(
  context: ReconcileContext,
  branch: string,
  steps: Step[],
  isOnePush: boolean,
): Promise<Step[]> {
  const outcomes = new Set(outcomesOf(steps));
  const ids = new Set([...outcomes].map((it) => idOf(it)));
  // Asking the forge about every open pull request, for every push, would use up its rate limit.
  const isRelevant = ({ base, declarations, proposal }: StoredCheck): boolean =>
    base === branch && (declaresAny(declarations, outcomes) || (proposal?.outcomes.some((it) => ids.has(it)) ?? false));
  const merged = new Map<string, { declarations: DeclaredChange[]; person?: Writer } | undefined>();
  const checks = (await context.store.checks()).filter(isRelevant);
  if (checks.length === 0) return steps;
  const commits = await context.clone.repository.commits(steps.map(({ commit }) => commit));
  for (const check of checks) {
    const merge = await findMerge(context, check, commits);
    if (!merge) continue;
    // The layers of a stack may land as one merge commit.
    const { declarations = [], person: earlier } = merged.get(merge.commit) ?? {};
    const person = (merge.isCheckedHead ? check.proposal?.person : undefined) ?? earlier;
    merged.set(merge.commit, { declarations: [...declarations, ...check.declarations], person });
    const previous = steps[steps.findIndex(({ commit }) => commit === merge.commit) - 1]?.commit;
    if (previous && (merge.isMergeCommit || !isOnePush) && !merged.has(previous)) merged.set(previous, undefined);
  }
  // By value, a declaration also reaches a step that is not known to be its pull request's.
  const declarations = [...merged.values()].flatMap((pull) => pull?.declarations ?? []);
  return runsByPull(steps, merged).flatMap(({ steps: run, pull }) => {
    const declared = withDeclaredChanges(run, declarations);
    if (!pull || run.some(({ autocommit }) => autocommit)) return declared;
    return pull.person ? asPersons(declared, pull.person) : declared.map((step) => ({ ...step, merged: true }));
  });
}

async function findMerge(
  { forge }: ReconcileContext,
  { subject, head }: StoredCheck,
  commits: Commit[],
): Promise<Merge | undefined> {
  const number = pullNumberOf(subject);
  if (number === undefined) return undefined;
  // Git shows a merge or a fast-forward at once. The forge takes a moment, and only it knows of a squash or a rebase.
  const shown = commits.find(({ id, parents }) => id === head || parents.slice(1).includes(head));
  if (shown) return { commit: shown.id, isMergeCommit: shown.id !== head, isCheckedHead: true };
  const pull = await forge.pullRequestState(number);
  const last = pull?.isMerged && commits.findLast(({ id }) => id === (pull.mergeCommit ?? id));
  return last
    ? { commit: last.id, isMergeCommit: last.parents.length > 1, isCheckedHead: pull.head === head }
    : undefined;
}

// A hook judges the merge of a pull request on what the pull request's check knew, so that the two agree.

import { attributed } from "../../core/ledger/attribution.ts";
import { addressOf } from "../../core/ledger/ledger.ts";
import type { Step } from "../../core/ledger/step.ts";
import type { Database } from "../../infra/store/database.ts";
import { ForgeStore, type StoredCheck } from "../../infra/store/forge-store.ts";
import { idOf } from "../../infra/store/ids.ts";
import { LedgerStore } from "../../infra/store/ledger-store.ts";
import { activeLinkOf } from "../../infra/store/link-store.ts";
import { resultingValue, withDeclaredChanges } from "./declared-changes.ts";
import { asPersons } from "./pull-request.ts";
import type { Push } from "./session.ts";

/** What steps do that a rule could object to. */
export function outcomesOf(steps: Step[]): string[] {
  return steps.flatMap(({ changes, policy }) => [
    ...changes.map(resultingValue),
    ...(policy ? [policy.blob ?? ""] : []),
  ]);
}

/** Whether the steps end in exactly the values that the check judged. */
function hasOutcomesOf({ proposal }: StoredCheck, steps: Step[]): boolean {
  const pins = new Map(
    steps.flatMap(({ changes }) =>
      changes.flatMap((change) => {
        const pin = change.after ?? change.before;
        return pin ? [[addressOf(pin), change] as const] : [];
      }),
    ),
  );
  const last = steps.findLast(({ policy }) => policy) ?? steps.at(-1);
  const outcomes = new Set((last ? outcomesOf([{ ...last, changes: [...pins.values()] }]) : []).map((it) => idOf(it)));
  const judged = new Set(proposal?.outcomes);
  return outcomes.size === judged.size && [...outcomes].every((it) => judged.has(it));
}

/** Whether git shows that the steps merge, or fast-forward to, the head that was checked. */
function endsInHeadOf({ head }: StoredCheck, steps: Step[]): boolean {
  const last = steps.at(-1);
  return last?.commit === head || last?.parents?.at(-1) === head;
}

/** The check of the pull request that the steps seem to merge. A squash or a rebase is known only by its values. */
function likeliestCheck(checks: StoredCheck[], steps: Step[]): StoredCheck | undefined {
  const shown = checks.find((check) => endsInHeadOf(check, steps));
  if (shown || steps.at(-1)?.parents) return shown;
  const alike = checks.filter((check) => check.proposal?.outcomes.length && hasOutcomesOf(check, steps));
  return alike.find(({ declarations }) => declarations.length > 0) ?? alike[0];
}

/**
 * Makes a host's merge count as the pull request's own, with its declarations and its writer, whoever merges it. A hook
 * of 0.1 does not say which pushes are merges. One of its pushes that only has a pull request's values gets just the
 * declarations, since it may be another writer's.
 */
export async function asCheckedMerge(
  database: Database,
  repository: string,
  push: Push,
  isOldHook: boolean,
): Promise<Push> {
  const { pullId, updates } = push;
  if (!(pullId || isOldHook) || updates.length !== 1 || !(await activeLinkOf(database, repository))) return push;
  const all = await new ForgeStore(database, repository).checks();
  const checks = all.filter(({ base }) => base === updates[0]?.branch);
  const amend = async (steps: Step[]): Promise<Step[]> => {
    const check = pullId ? checks.find(({ proposal }) => proposal?.hook?.id === pullId) : likeliestCheck(checks, steps);
    if (!check) return steps;
    const declared = withDeclaredChanges(steps, check.declarations);
    const writer = check.proposal?.hook?.writer;
    // A head that came after the check may be anyone's.
    if (!writer || !(endsInHeadOf(check, steps) || (pullId && hasOutcomesOf(check, steps)))) return declared;
    const attribution = await new LedgerStore(database, repository).attribution(check.head);
    if (attribution) return steps.map((step) => attributed(step, attribution));
    return asPersons(declared, writer).map((step) => ({ ...step, merged: undefined }));
  };
  return { ...push, amend };
}

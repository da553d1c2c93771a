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

/**
 * The check of the pull request that the steps merge. A hook of 0.1 does not give `pullId`. A squash or a rebase is
 * then known only by its values, and a pull request with the same values passes for the one that declared them.
 */
function checkOfMerge(checks: StoredCheck[], steps: Step[], pullId: string | undefined): StoredCheck | undefined {
  if (pullId) return checks.find(({ proposal }) => proposal?.hook?.id === pullId);
  const shown = checks.find((check) => endsInHeadOf(check, steps));
  if (shown || steps.at(-1)?.parents) return shown;
  const alike = checks.filter((check) => check.proposal?.outcomes.length && hasOutcomesOf(check, steps));
  return alike.find(({ declarations }) => declarations.length > 0) ?? alike[0];
}

/** Makes a host's merge count as the pull request's own, with its declarations and its writer, whoever merges it. */
export async function asCheckedMerge(database: Database, repository: string, push: Push): Promise<Push> {
  const [update] = push.updates;
  if (!(push.merged || push.pullId) || !update || !(await activeLinkOf(database, repository))) return push;
  const checks = (await new ForgeStore(database, repository).checks()).filter(({ base }) => base === update.branch);
  const amend = async (steps: Step[]): Promise<Step[]> => {
    const check = checkOfMerge(checks, steps, push.pullId);
    if (!check) return steps;
    const declared = withDeclaredChanges(steps, check.declarations);
    const writer = check.proposal?.hook?.writer;
    // A head that came after the check may be anyone's.
    if (!writer || !(endsInHeadOf(check, steps) || hasOutcomesOf(check, steps))) return declared;
    const store = new LedgerStore(database, repository);
    const attribution = await store.attribution(check.head);
    if (attribution) return steps.map((step) => attributed(step, attribution));
    return asPersons(declared, writer).map((step) => ({ ...step, merged: undefined }));
  };
  return { ...push, amend };
}

import type { Ledger } from "../history/ledger.ts";
import { type PolicyInForce, policyInForce } from "../history/policy-in-force.ts";
import { isGuarded } from "../policy/settings.ts";
import { follow } from "./follow.ts";
import type { HostView, Push, Visit } from "./types.ts";

/** A repository as the gate knows it, once it has caught up with the host. */
export interface Survey extends PolicyInForce {
  policyBranch: string;
  policyLedger: Ledger | undefined;
  /** The guarded branches that were asked for and have a history. */
  ledgers: Map<string, Ledger>;
}

export function policyBranchOf({ defaultBranch, tips }: Pick<HostView, "defaultBranch" | "tips">): string {
  return [defaultBranch, "main", "master"].find((branch) => tips.has(branch)) ?? defaultBranch;
}

/** Follows the branch that holds the policy, then every guarded branch in the view or in the push. */
export async function survey(visit: Visit, push: Push, hasLanded: boolean): Promise<Survey> {
  const { view } = visit;
  const landed = hasLanded ? push : undefined;
  const policyBranch = policyBranchOf(view);
  const policyLedger = await follow(visit, policyBranch, landed);
  const inForce = policyInForce(policyLedger?.policy);
  const ledgers = new Map<string, Ledger>();
  const isCreating = push.updates.some(({ old }) => old === undefined);
  const deleted = isCreating ? await visit.ledgers.store.branches() : [];
  const named = [policyBranch, ...view.tips.keys(), ...push.updates.map(({ branch }) => branch), ...deleted];
  for (const branch of new Set(named)) {
    if (!isGuarded(inForce.policy, branch, view.defaultBranch)) continue;
    const ledger = branch === policyBranch ? policyLedger : await follow(visit, branch, landed);
    if (ledger) ledgers.set(branch, ledger);
  }
  return { ...inForce, policyBranch, policyLedger, ledgers };
}

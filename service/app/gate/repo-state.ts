import type { Ledger } from "../../core/ledger/ledger.ts";
import { isGuarded } from "../../core/policy/settings.ts";
import { type PolicyInForce, policyInForce } from "../../core/policy-file/in-force.ts";
import type { Database } from "../../infra/store/database.ts";
import { findRepository } from "../../infra/store/repository-store.ts";
import type { RepoHandle } from "../history/repositories.ts";
import { followBranch } from "./follow.ts";
import type { HostView, Push, RepoSession } from "./session.ts";

/** A repository as the gate knows it, once it has caught up with the host. */
export interface RepoState extends PolicyInForce {
  defaultBranch: string;
  /** Rises with each reread, which may change floors while no branch moves. */
  generation: number;
  /** The branch whose policy file applies. */
  policyBranch: string;
  policyLedger: Ledger | undefined;
  /** The guarded branches that were asked for and have a history. */
  ledgers: Map<string, Ledger>;
}

export function policyBranchOf({ defaultBranch, tips }: Pick<HostView, "defaultBranch" | "tips">): string {
  return [defaultBranch, "main", "master"].find((branch) => tips.has(branch)) ?? defaultBranch;
}

/** Follows the branch that holds the policy, then every guarded branch in the view or in the push. */
export async function followRepository(session: RepoSession, push: Push, hasLanded: boolean): Promise<RepoState> {
  const { view } = session;
  const { generation } = session.handle.ledgers;
  const landed = hasLanded ? push : undefined;
  const policyBranch = policyBranchOf(view);
  const policyLedger = await followBranch(session, policyBranch, landed);
  const inForce = policyInForce(policyLedger?.policy);
  const ledgers = new Map<string, Ledger>();
  const isCreating = push.updates.some(({ old }) => old === undefined);
  const deleted = isCreating ? await session.handle.ledgers.store.branches() : [];
  const named = [policyBranch, ...view.tips.keys(), ...push.updates.map(({ branch }) => branch), ...deleted];
  for (const branch of new Set(named)) {
    if (!isGuarded(inForce.policy, branch, view.defaultBranch)) continue;
    const ledger = branch === policyBranch ? policyLedger : await followBranch(session, branch, landed);
    if (ledger) ledgers.set(branch, ledger);
  }
  return { ...inForce, defaultBranch: view.defaultBranch, generation, policyBranch, policyLedger, ledgers };
}

/** A repository as it was last seen, from the database alone. */
export async function storedState(database: Database, { name, ledgers }: RepoHandle): Promise<RepoState> {
  const defaultBranch = (await findRepository(database, name))?.default_branch ?? "main";
  const { generation } = ledgers;
  const branches = await ledgers.store.branches();
  const policyBranch = policyBranchOf({ defaultBranch, tips: new Map(branches.map((branch) => [branch, ""])) });
  const policyLedger = await ledgers.get(policyBranch);
  const inForce = policyInForce(policyLedger?.policy);
  const guarded = new Map<string, Ledger>();
  for (const branch of branches.filter((it) => isGuarded(inForce.policy, it, defaultBranch))) {
    const ledger = branch === policyBranch ? policyLedger : await ledgers.get(branch);
    if (ledger) guarded.set(branch, ledger);
  }
  return { ...inForce, defaultBranch, generation, policyBranch, policyLedger, ledgers: guarded };
}

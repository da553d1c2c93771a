import type { Ledger } from "../../core/ledger/ledger.ts";
import type { Step } from "../../core/ledger/step.ts";
import { isGuarded } from "../../core/policy/settings.ts";
import { type PolicyInForce, policyInForce } from "../../core/policy-file/in-force.ts";
import type { Database } from "../../infra/store/database.ts";
import { findRepository } from "../../infra/store/repository-store.ts";
import type { RepoHandle } from "../history/repositories.ts";
import type { HostView } from "./session.ts";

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
  /** Set if `ledgers` has only an excerpt of the one branch that a push moves. It can judge only these steps. */
  pushed?: Step[];
}

export function policyBranchOf({ defaultBranch, tips }: Pick<HostView, "defaultBranch" | "tips">): string {
  return [defaultBranch, "main", "master"].find((branch) => tips.has(branch)) ?? defaultBranch;
}

/** A repository as it was last seen, from the database alone. */
export async function storedState(database: Database, { name, ledgers, basePolicy }: RepoHandle): Promise<RepoState> {
  const defaultBranch = (await findRepository(database, name))?.default_branch ?? "main";
  const { generation } = ledgers;
  const branches = await ledgers.store.branches();
  const policyBranch = policyBranchOf({ defaultBranch, tips: new Map(branches.map((branch) => [branch, ""])) });
  const policyLedger = await ledgers.get(policyBranch);
  const inForce = policyInForce(policyLedger?.policy, basePolicy);
  const guarded = new Map<string, Ledger>();
  for (const branch of branches.filter((it) => isGuarded(inForce.policy, it, defaultBranch))) {
    const ledger = branch === policyBranch ? policyLedger : await ledgers.get(branch);
    if (ledger) guarded.set(branch, ledger);
  }
  return { ...inForce, defaultBranch, generation, policyBranch, policyLedger, ledgers: guarded };
}

import type { Ledger } from "../history/ledger.ts";
import { policyInForce } from "../history/policy-in-force.ts";
import { isGuarded } from "../policy/settings.ts";
import type { Database } from "../store/database.ts";
import { findRepository } from "../store/repository-store.ts";
import type { Guarded } from "./repositories.ts";
import { policyBranchOf, type Survey } from "./survey.ts";

/** A repository as it was last seen, from the database alone. */
export async function lastSurvey(database: Database, { name, ledgers }: Guarded): Promise<Survey> {
  const defaultBranch = (await findRepository(database, name))?.default_branch ?? "main";
  const branches = await ledgers.store.branches();
  const policyBranch = policyBranchOf({ defaultBranch, tips: new Map(branches.map((branch) => [branch, ""])) });
  const policyLedger = await ledgers.get(policyBranch);
  const inForce = policyInForce(policyLedger?.policy);
  const guarded = new Map<string, Ledger>();
  for (const branch of branches.filter((it) => isGuarded(inForce.policy, it, defaultBranch))) {
    const ledger = branch === policyBranch ? policyLedger : await ledgers.get(branch);
    if (ledger) guarded.set(branch, ledger);
  }
  return { ...inForce, policyBranch, policyLedger, ledgers: guarded };
}

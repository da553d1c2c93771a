import type { Ledger } from "../../core/ledger/ledger.ts";
import type { CustomPin } from "../../core/pins/types.ts";
import type { Policy } from "../../core/policy/types.ts";
import { policyInForce, policyWarnings } from "../../core/policy-file/in-force.ts";
import { defaultRevision, isCutOff, resolveCommit } from "../../infra/git/revisions.ts";
import { printWarning, showProgress } from "../../infra/terminal.ts";
import { branchTipOf, type CheckedBranches, findBranches } from "./default-branch.ts";
import type { LocalRepository } from "./local-repository.ts";

export interface History {
  revision: string;
  tip: string;
  ledger: Ledger;
  policy: Policy;
}

interface HistoryOptions {
  onPart?: (ledger: Ledger) => Promise<unknown>;
  branches?: CheckedBranches;
  customPins?: CustomPin[];
}

export async function revisionOf(local: LocalRepository, given?: string): Promise<Pick<History, "revision" | "tip">> {
  const revision = given ?? (await defaultRevision(local.gitDir));
  return { revision, tip: await resolveCommit(local.gitDir, revision) };
}

/**
 * Reads a revision's history and policy for showing, and warns of what may make the picture wrong. A file that
 * the repository lacks counts as unreadable. By default, `customPins` are those of the revision's own policy.
 */
export async function readHistory(
  local: LocalRepository,
  given: string | undefined,
  { onPart, branches, customPins }: HistoryOptions = {},
): Promise<History> {
  const { revision, tip } = await revisionOf(local, given);
  const options = { final: true, customPins: customPins ?? (await local.policyAt(tip)).pins };
  const branch = branchTipOf(tip, branches ?? (await findBranches(local.gitDir, revision)));
  const ledger = await local.ledgerOf(branch, options, async (done, total, part) => {
    showProgress(done, total);
    await onPart?.(part);
  });
  if (await isCutOff(local.repository, [tip])) {
    printWarning(
      'This clone is shallow, so floors may be too low. For the whole history, run "git fetch --unshallow".',
    );
  }
  const inForce = policyInForce(ledger.policy, local.basePolicy);
  for (const warning of policyWarnings(inForce)) printWarning(warning);
  return { revision, tip, ledger, policy: inForce.policy };
}

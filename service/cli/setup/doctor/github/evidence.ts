import type { EvidenceOptions } from "../../../../app/evidence/outside.ts";
import { tryEvidence } from "../../../../app/evidence-trial/trial.ts";
import { messageOf } from "../../../../core/errors.ts";
import type { Policy } from "../../../../core/policy/types.ts";
import { commitsAmong } from "../../../local/evidence-needs.ts";
import { withEvidence } from "../../../local/local-evidence.ts";
import { withRepository } from "../../../local/local-repository.ts";
import { type DoctorResult, warn } from "../check.ts";
import { COVERAGE_COMMITS } from "../coverage.ts";
import { type Asker, evidenceResults } from "../evidence.ts";
import type { WithClone } from "./clone.ts";

const THIS_MACHINE: Asker = {
  who: "This machine",
  commands: 'both "highwater serve" and this command',
  searched: `the default branch, in its latest ${COVERAGE_COMMITS.toLocaleString("en")} commits,`,
};

function tryFromHere(options: EvidenceOptions, policy: Policy, gitDir: string, tip: string): Promise<DoctorResult[]> {
  return withRepository(gitDir, async (local) => {
    const ledger = await local.ledgerOf({ tip }, { final: true, customPins: policy.pins });
    const trial = await withEvidence(options, ({ outside }) => tryEvidence(outside, ledger, policy));
    const hashes = trial.unplaced.flatMap((pin) => pin.hashes);
    return evidenceResults(trial, await commitsAmong(local.repository, hashes), THIS_MACHINE);
  });
}

/** With this command's flags and credentials, since it does not know where the service is. */
export async function checkEvidence(
  options: EvidenceOptions,
  found: Promise<{ policy: Policy }>,
  withClone: WithClone,
): Promise<DoctorResult[]> {
  try {
    const { policy } = await found;
    return await withClone((gitDir, tip) => tryFromHere(options, policy, gitDir, tip));
  } catch (error) {
    return warn(`Did not try the sources and registries: ${messageOf(error)}`, 'Run "highwater pins" in a clone.');
  }
}

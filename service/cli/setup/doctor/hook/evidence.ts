import { EVIDENCE_TRIAL_MS, EVIDENCE_TRIAL_PATH, evidenceTrialSchema } from "../../../../app/evidence-trial/report.ts";
import { commitsAmong } from "../../../local/evidence-needs.ts";
import { withRepository } from "../../../local/local-repository.ts";
import { type DoctorCheck, type DoctorResult, warn } from "../check.ts";
import { type Asker, evidenceResults } from "../evidence.ts";
import { askForTrial } from "./ask-for-trial.ts";

const SERVICE: Asker = { who: "The service", commands: '"highwater serve"', searched: "this repository" };

export const evidence: DoctorCheck = {
  name: "evidence",
  async run({ gitDir, layout, diagnostics, isGuarded }): Promise<DoctorResult[]> {
    if (!diagnostics?.triesEvidence || !isGuarded) return [];
    const body = { repository: diagnostics.repository };
    const request = { path: EVIDENCE_TRIAL_PATH, body, seconds: (2 * EVIDENCE_TRIAL_MS) / 1000 };
    const answer = await askForTrial(layout, request, evidenceTrialSchema);
    if (!answer.trial) return warn(`Did not try the sources and registries. ${answer.cause}`, answer.fix);
    // The service's mirror may lack commits that the repository has.
    const hashes = answer.trial.unplaced.flatMap((pin) => pin.hashes);
    const own = await withRepository(gitDir, ({ repository }) => commitsAmong(repository, hashes));
    return evidenceResults(answer.trial, own, SERVICE);
  },
};

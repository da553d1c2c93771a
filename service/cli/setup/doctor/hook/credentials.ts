import { PUSH_TRIAL_MS, PUSH_TRIAL_PATH, pushTrialSchema } from "../../../../app/autocommit/push-trial.ts";
import { shortId } from "../../../../core/format/values.ts";
import { findCommitId } from "../../../../infra/git/revisions.ts";
import { type DoctorCheck, type DoctorResult, fail, ok, warn } from "../check.ts";
import { askForTrial } from "./ask-for-trial.ts";

const SECONDS = PUSH_TRIAL_MS / 1000;
const IN_LOG = 'The service\'s log has more, under "a push trial failed".';

export const credentials: DoctorCheck = {
  name: "credentials",
  async run({ gitDir, layout, diagnostics, isGuarded }): Promise<DoctorResult[]> {
    if (!diagnostics?.landing?.canPush || diagnostics.landing.byForge || !isGuarded) return [];
    if (!diagnostics.committer) return warn("Did not try them: the service is too old for that.", "Upgrade it.");
    const checksInHook = layout.host === "gitea" || layout.host === "forgejo";
    const body = { repository: diagnostics.repository, checksInHook };
    const answer = await askForTrial(layout, { path: PUSH_TRIAL_PATH, body, seconds: 2 * SECONDS }, pushTrialSchema);
    if (!answer.trial) return warn(`Did not try them. ${answer.cause}`, answer.fix);
    const { outcome, tip, words } = answer.trial;
    if (tip && !(await findCommitId(gitDir, tip))) {
      const message = `The push URL leads to another repository: this one lacks its latest commit, ${shortId(tip)}.`;
      return fail(message, 'Correct it with "highwater push-url".');
    }
    const said = words ? ` git says: ${words}` : "";
    return {
      ok: ok("The service can fetch from its push URL, and may push there. Branch protection was not tried."),
      fetch: fail(
        `The service cannot fetch from its push URL.${said}`,
        `Check the URL, and the git credentials of the user that runs the service. ${IN_LOG}`,
      ),
      push: fail(
        `The service can fetch from its push URL, but not push to it.${said}`,
        `Give its account or key write access, and check its password. ${IN_LOG}`,
      ),
      unknown: warn(`Cannot tell whether the service may push: its trial was turned away.${said}`, IN_LOG),
      timeout: warn(
        `Cannot tell whether the service may push: git did not finish within ${SECONDS} s.`,
        "Check the way from the service to the push URL, and that nothing prompts there.",
      ),
      "no-url": fail("The push URL has just been removed.", 'Set one with "highwater push-url".'),
    }[outcome];
  },
};

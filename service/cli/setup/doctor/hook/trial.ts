import { runHook } from "../../hook/run-hook.ts";
import { type DoctorCheck, type DoctorResult, fail, ok, warn } from "../check.ts";
import { branchesBehind } from "./history.ts";
import { withTrialPush } from "./trial-push.ts";

export const trial: DoctorCheck = {
  name: "trial",
  async run({ gitDir, layout, diagnostics, isGuarded }): Promise<DoctorResult[]> {
    // On a stale index, a trial would make the service read and record history.
    if (!diagnostics || !isGuarded || branchesBehind(diagnostics).length > 0) return [];
    return withTrialPush(gitDir, diagnostics, async ({ change, input, env }) => {
      const { lines, failure } = await runHook(layout.hooks.preReceive, gitDir, ["trial"], { input, env });
      const undecided = lines.map((line) => /^ *\[undecided\] (.*)/.exec(line)?.[1]).find(Boolean);
      if (undecided) return fail(`${change} would be ${failure ? "refused" : "accepted"} unjudged. ${undecided}`);
      const isNoticed = lines.some((line) => /^ *\[downgrade\] /.test(line));
      if (isNoticed && failure) return ok(`${change} would be refused.`);
      if (isNoticed) return warn(`${change} would pass with a warning.`, 'To refuse it, set "mode: enforce".');
      if (failure) return fail(`${change} would be refused, but not as a downgrade: ${failure.trim()}`);
      return fail(`${change} would be accepted.`, 'Check "ignore", "order" and "overrides" in the policy.');
    });
  },
};

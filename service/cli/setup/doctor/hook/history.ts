import type { Diagnostics } from "../../../../app/queries/diagnostics.ts";
import { counted } from "../../../../core/format/text.ts";
import { shortId } from "../../../../core/format/values.ts";
import { POLICY_FILE } from "../../../../core/policy/types.ts";
import { type DoctorCheck, type DoctorResult, fail, ok, okUnless, warn } from "../check.ts";
import { policyResults } from "../policy.ts";

export function branchesBehind({ branches }: Diagnostics): Diagnostics["branches"] {
  return branches.filter(({ tip, indexed }) => tip !== indexed);
}

export const index: DoctorCheck = {
  name: "index",
  run({ diagnostics, isGuarded }): DoctorResult[] {
    if (!diagnostics || !isGuarded) return [];
    const problems = branchesBehind(diagnostics).flatMap(({ name, tip, indexed }) =>
      fail(
        `${name} is at ${shortId(tip)}, and the service has ${indexed ? `read up to ${shortId(indexed)}` : "none of it"}.`,
        'Run "highwater sync". If this comes back, something moves the branch without the hook.',
      ),
    );
    const outdated = diagnostics.outdated?.join(", ");
    if (problems.length === 0 && outdated) {
      if (diagnostics.isRereading) return ok(`The service is reading the history of ${outdated} again.`);
      return warn(
        `The history of ${outdated} was read with other "pins" or by an older release, so some floors may be missing.`,
        'Run "highwater sync", which has it read again.',
      );
    }
    const read = diagnostics.branches.map(({ name, commits }) => `${name} (${counted(commits, "commit")})`);
    return okUnless(problems, read.length > 0 ? `Up to date: ${read.join(", ")}.` : "No guarded branch has commits.");
  },
};

export const policy: DoctorCheck = {
  name: "policy",
  run({ diagnostics, isGuarded }): DoctorResult[] {
    if (!isGuarded) {
      return warn(
        `Not guarded: it has no ${POLICY_FILE}, and the hook is server-wide.`,
        'To opt in, commit one to the default branch. "highwater init" writes it. "install --all --every" guards every repository.',
      );
    }
    // The service reports the policy of the last commit it indexed, which may be outdated if the branch is behind.
    if (!diagnostics || branchesBehind(diagnostics).some(({ name }) => name === diagnostics.policy.branch)) return [];
    const { branch, hasFile } = diagnostics.policy;
    return policyResults(diagnostics.policy, hasFile ? `${POLICY_FILE} on ${branch}` : undefined);
  },
};

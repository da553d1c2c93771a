import type { Violation } from "../judge/finding.ts";
import type { Step } from "../ledger/step.ts";
import { isAutomation, isListedByName, mayRollBack } from "../policy/writers.ts";
import { parseEdit } from "../policy-file/in-force.ts";
import { describeProblems } from "../policy-file/parse.ts";
import type { JudgeContext } from "./rule.ts";

export function policyFile(step: Step, hearing: JudgeContext): (Violation & { line?: number }) | undefined {
  const { policy: edit, writer } = step;
  const { policy, approvedPolicies } = hearing;
  // Bringing the default branch's own file to another branch chooses no rules.
  if (!edit || (edit.blob && approvedPolicies?.has(edit.blob))) return undefined;
  const result = parseEdit(edit);
  if (!result.valid) {
    return {
      rule: "policy",
      line: result.problems[0]?.line,
      message: `The policy file would be invalid: ${describeProblems(result.problems)}`,
      remedy: 'Amend the commit, and check the file with "highwater validate".',
    };
  }
  if (isListedByName(policy.rollbackBy, writer.pusher)) return undefined;
  const verb = edit.blob ? "change" : "delete";
  if (!mayRollBack(policy.rollbackBy, writer.pusher)) {
    return {
      rule: "policy",
      message: `Only a pusher in rollbackBy (${policy.rollbackBy.join(", ")}) may ${verb} the policy file.`,
      remedy: writer.pusher === undefined ? "This push has no known pusher." : `${writer.pusher} is not one.`,
    };
  }
  if (!isAutomation(policy, writer)) return undefined;
  return {
    rule: "policy",
    message: `Automation may not ${verb} the policy file.`,
    remedy: "Have a person push this change, or list this pusher by its full name in rollbackBy.",
  };
}

import type { PolicyEdit } from "../ledger/step.ts";
import { describeProblems, POLICY_FILE, type Policy, type PolicyResult, type Writer } from "../policy/types.ts";
import { isAutomation, isListedByName, mayRollBack } from "../policy/writers.ts";
import { defineRule, type FileViolation, type Violation } from "./rule.ts";

export const policyRule = defineRule({
  id: "policy",
  summary: "broke the policy file, or changed it without the right",
  binds: "everyone",
  passedBy: [],
  checkCommit({ entry: { step }, policy, facts: { policyCopies }, parseEdit }) {
    // Copying the default branch's policy file is no policy change. If copies are unknown, it is judged as one.
    if (!step.policy || (policyCopies.known && policyCopies.value.has(step.commit))) return [];
    const violation =
      validityViolation(parseEdit(step.policy)) ?? permissionViolation(step.policy, step.writer, policy);
    return violation ? [{ ...violation, file: POLICY_FILE }] : [];
  },
});

function validityViolation(result: PolicyResult): Omit<FileViolation, "file"> | undefined {
  if (result.valid) return undefined;
  return {
    line: result.problems[0]?.line,
    message: `The policy file would be invalid: ${describeProblems(result.problems)}`,
    remedy: 'Amend the commit, and check the file with "highwater validate".',
  };
}

function permissionViolation(edit: PolicyEdit, writer: Writer, policy: Policy): Violation | undefined {
  if (isListedByName(policy.rollbackBy, writer.pusher)) return undefined;
  const verb = edit.blob ? "change" : "delete";
  if (!mayRollBack(policy.rollbackBy, writer.pusher)) {
    return {
      message: `Only a pusher in rollbackBy (${policy.rollbackBy.join(", ")}) may ${verb} the policy file.`,
      remedy: writer.pusher === undefined ? "This push has no known pusher." : `${writer.pusher} is not one.`,
    };
  }
  if (!isAutomation(policy, writer)) return undefined;
  return {
    message: `Automation may not ${verb} the policy file.`,
    remedy: "Have a person push this change, or list this pusher by its full name in rollbackBy.",
  };
}

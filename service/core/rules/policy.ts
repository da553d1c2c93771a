import type { PolicyEdit } from "../ledger/step.ts";
import { isSameAttempt } from "../policy/layers.ts";
import {
  describeProblems,
  type IgnoredSetting,
  POLICY_FILE,
  type Policy,
  type PolicyProblem,
  type Writer,
} from "../policy/types.ts";
import { isAutomation, isListedByName, mayRollBack } from "../policy/writers.ts";
import { type CommitInput, defineRule, type FileViolation, type Violation } from "./rule.ts";

export const policyRule = defineRule({
  id: "policy",
  summary: "broke the policy file, or changed it without the right",
  binds: "everyone",
  passedBy: [],
  checkCommit(input) {
    const { entry, policy, parseEdit } = input;
    const { step } = entry;
    const { policyCopies } = input.facts;
    // Copying the default branch's policy file is no policy change. If copies are unknown, it is judged as one.
    if (!step.policy || (policyCopies.known && policyCopies.value.has(step.commit))) return [];
    const result = parseEdit(step.policy, policy.layers.base);
    const violation = result.valid
      ? (permissionViolation(step.policy, step.writer, policy) ?? fixedKeyViolation(result.policy, input))
      : validityViolation(result.problems);
    return violation ? [{ ...violation, file: POLICY_FILE }] : [];
  },
});

function validityViolation(problems: PolicyProblem[]): Omit<FileViolation, "file"> {
  return {
    line: problems[0]?.line,
    message: `The policy file would be invalid: ${describeProblems(problems)}`,
    remedy: 'Amend the commit, and check the file with "highwater validate".',
  };
}

/** What the file already set may stay, so that a key which is fixed later does not block every other edit. */
function fixedKeyViolation({ layers }: Policy, input: CommitInput): Omit<FileViolation, "file"> | undefined {
  const earlier = layers.ignored.length > 0 ? ignoredBefore(input) : [];
  const added = layers.ignored.filter((it) => !earlier.some((old) => isSameAttempt(it, old)));
  if (added.length === 0) return undefined;
  const keys = [...new Set(added.map(({ key }) => `"${key}"`))];
  return {
    line: added[0]?.line,
    message: `The base policy fixes ${keys.join(", ")}, so no repository can change ${keys.length > 1 ? "them" : "it"}.`,
    remedy: "Take that out of the file, or ask whoever runs Highwater to change the base policy.",
  };
}

function ignoredBefore({ entry, policy, parseEdit }: CommitInput): IgnoredSetting[] {
  for (let earlier = entry.previous; earlier; earlier = earlier.previous) {
    const result = earlier.step.policy && parseEdit(earlier.step.policy, policy.layers.base);
    if (result?.valid) return result.policy.layers.ignored;
  }
  return [];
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

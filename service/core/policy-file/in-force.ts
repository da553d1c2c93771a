import type { PolicyVersion } from "../ledger/ledger.ts";
import type { PolicyEdit } from "../ledger/step.ts";
import { describeProblems, type Policy, type PolicyResult } from "../policy/types.ts";
import { parsePolicy } from "./parse.ts";
import { defaultPolicy } from "./schema.ts";

export interface PolicyInForce {
  policy: Policy;
  /** The blob that it was read from. Absent for the defaults. */
  blob?: string;
  /** Set when the latest file is invalid, and an earlier one applies instead. */
  invalid?: { commit: string; problem: string };
}

const parsed = new WeakMap<PolicyEdit, PolicyResult>();

export function parseEdit(edit: PolicyEdit): PolicyResult {
  if (edit.problem) return { valid: false, problems: [{ message: edit.problem }] };
  if (edit.text === undefined) return { valid: true, policy: defaultPolicy };
  const result = parsed.get(edit) ?? parsePolicy(edit.text);
  parsed.set(edit, result);
  return result;
}

/** The last valid policy of a branch. */
export function policyInForce(latest: PolicyVersion | undefined): PolicyInForce {
  let invalid: PolicyInForce["invalid"];
  for (let version = latest; version; version = version.previous) {
    const result = parseEdit(version.edit);
    if (result.valid) return { policy: result.policy, blob: version.edit.blob, invalid };
    invalid ??= { commit: version.commit, problem: describeProblems(result.problems) };
  }
  return { policy: defaultPolicy, invalid };
}

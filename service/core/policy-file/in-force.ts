import type { PolicyVersion } from "../ledger/ledger.ts";
import type { PolicyEdit } from "../ledger/step.ts";
import { ignoredWarnings } from "../policy/layers.ts";
import { type BasePolicy, describeProblems, POLICY_FILE, type Policy, type PolicyResult } from "../policy/types.ts";
import { parsePolicy } from "./parse.ts";
import { defaultPolicy } from "./schema.ts";

export interface PolicyInForce {
  policy: Policy;
  /** The blob that it was read from. Absent if the repository has no valid file. */
  blob?: string;
  /** Set when the latest file is invalid, and an earlier one applies instead. */
  invalid?: { commit: string; problem: string };
}

const parsed = new WeakMap<PolicyEdit, { base: BasePolicy | undefined; result: PolicyResult }>();

/** What holds for a repository that has no file. */
export function policyWithoutFile(base: BasePolicy | undefined): Policy {
  return base?.policy ?? defaultPolicy;
}

export function parseEdit(edit: PolicyEdit, base: BasePolicy | undefined): PolicyResult {
  if (edit.problem) return { valid: false, problems: [{ message: edit.problem }] };
  if (edit.text === undefined) return { valid: true, policy: policyWithoutFile(base) };
  const known = parsed.get(edit);
  if (known && known.base === base) return known.result;
  const result = parsePolicy(edit.text, base);
  parsed.set(edit, { base, result });
  return result;
}

/** The last valid policy of a branch. */
export function policyInForce(latest: PolicyVersion | undefined, base: BasePolicy | undefined): PolicyInForce {
  let invalid: PolicyInForce["invalid"];
  for (let version = latest; version; version = version.previous) {
    const result = parseEdit(version.edit, base);
    if (result.valid) return { policy: result.policy, blob: version.edit.blob, invalid };
    invalid ??= { commit: version.commit, problem: describeProblems(result.problems) };
  }
  return { policy: policyWithoutFile(base), invalid };
}

/** Changes when either file does. It is the blob or "defaults", and then "+" and the base policy's id, if there is one. */
export function policyId({ blob = "defaults", policy }: PolicyInForce): string {
  return policy.layers.base ? `${blob}+${policy.layers.base.id}` : blob;
}

export function partsOfPolicyId(id: string): { policyVersion: string; basePolicyVersion: string | null } {
  const [policyVersion = "", basePolicyVersion = null] = id.split("+");
  return { policyVersion, basePolicyVersion };
}

/** Says what of the repository's file is not in force. */
export function policyWarnings({ invalid, policy }: PolicyInForce): string[] {
  return [
    ...(invalid ? [`The policy file is invalid, so the last valid one holds: ${invalid.problem}`] : []),
    ...ignoredWarnings(policy).map((warning) => `${POLICY_FILE}, ${warning}.`),
  ];
}

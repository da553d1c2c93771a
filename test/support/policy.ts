import { describeProblems } from "../../service/core/policy/types.ts";
import { parsePolicy } from "../../service/core/policy-file/parse.ts";

export function policyOf(text: string) {
  const result = parsePolicy(text);
  if (!result.valid) throw new Error(describeProblems(result.problems));
  return result.policy;
}

export function problemOf(text: string) {
  const result = parsePolicy(text);
  return result.valid ? "valid" : describeProblems(result.problems);
}

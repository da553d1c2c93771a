import { hash } from "node:crypto";
import { withLayer } from "../policy/layers.ts";
import type { BasePolicy, PolicyProblem } from "../policy/types.ts";
import { layerOf, readWritten, stagesProblem } from "./parse.ts";
import { FIXED_IS_MISPLACED } from "./problems.ts";
import { basePolicySchema, defaultPolicy, policySchema } from "./schema.ts";

export type BasePolicyResult = { valid: true; base: BasePolicy } | { valid: false; problems: PolicyProblem[] };

/** Reads the policy that lies under every repository's own. Never throws. */
export function parseBasePolicy(text: string): BasePolicyResult {
  const file = readWritten(text, basePolicySchema);
  if (!file.valid) return file;
  const { fixed: listed, ...settings } = file.written;
  const written = layerOf(settings);
  const fixed = [...new Set(listed)];
  const id = hash("sha256", JSON.stringify([written, fixed], keepInfinity)).slice(0, 12);
  const base: BasePolicy = { id, text, written, fixed, policy: withLayer(defaultPolicy, written) };
  base.policy.layers = { ...defaultPolicy.layers, base };
  const problem = stagesProblem(base.policy, file.source, 0);
  return problem ? { valid: false, problems: [problem] } : { valid: true, base };
}

/** Whether a file is meant as a base policy. */
export function hasFixedKey(text: string): boolean {
  const file = readWritten(text, policySchema);
  return !file.valid && file.problems.some(({ message }) => message === FIXED_IS_MISPLACED);
}

function keepInfinity(_key: string, value: unknown): unknown {
  return value === Number.POSITIVE_INFINITY ? "forever" : value;
}

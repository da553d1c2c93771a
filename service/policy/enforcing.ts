import type { Policy } from "./types.ts";

const copies = new WeakMap<Policy, Policy>();

/** The policy with `mode: enforce` everywhere. The same object each time, since pins' states are kept by policy. */
export function enforcing(policy: Policy): Policy {
  if (![policy, ...policy.overrides].some(({ mode }) => mode === "warn")) return policy;
  const overrides = policy.overrides.map((override) => ({ ...override, mode: "enforce" as const }));
  const copy = copies.get(policy) ?? { ...policy, mode: "enforce", overrides };
  copies.set(policy, copy);
  return copy;
}

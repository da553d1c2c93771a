import type { Policy } from "../policy/types.ts";
import { downgradeRule } from "./downgrade.ts";
import { flapRule } from "./flap.ts";
import { freezeRule } from "./freeze.ts";
import { holdRule } from "./hold.ts";
import { lockRule } from "./lock.ts";
import { missingRule } from "./missing.ts";
import { policyRule } from "./policy.ts";
import { stageRule } from "./stage.ts";
import { throttleRule } from "./throttle.ts";
import { unpinRule } from "./unpin.ts";
import { unreadableRule } from "./unreadable.ts";
import { unverifiedRule } from "./unverified.ts";
import { windowRule } from "./window.ts";

/** The findings on one change are listed in this order. */
export const RULES = [
  lockRule,
  freezeRule,
  downgradeRule,
  unpinRule,
  holdRule,
  stageRule,
  flapRule,
  windowRule,
  throttleRule,
  missingRule,
  unverifiedRule,
  unreadableRule,
  policyRule,
];

export type RuleId = (typeof RULES)[number]["id"];

export const RULE_IDS = RULES.map(({ id }) => id);

/** The policy keys that the rules add. */
export const RULE_SETTINGS = RULES.flatMap(({ settings = {} }) => Object.entries(settings));

/** For how many milliseconds back any rule reads changes in files that a push does not touch. */
export function lookBackOf(policy: Policy): number {
  const settings = [policy, ...policy.overrides].map((it) => ({ ...it }));
  return Math.max(...RULES.map((rule) => rule.looksBack?.(settings) ?? 0));
}

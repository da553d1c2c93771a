import { closest } from "fastest-levenshtein";
import type { z } from "zod";
import { freezeFields } from "../policy/freeze-schema.ts";
import type { PolicyProblem } from "../policy/types.ts";
import { earlierStageSchema } from "../rules/stage.ts";
import { customPinSchema, kindsSchema } from "./pins-schema.ts";
import { intakeSchema, overrideSchema, patternOrderSchema, policySchema } from "./schema.ts";
import type { PolicySource } from "./source.ts";
import { sourceSchema } from "./sources-schema.ts";

export const FIXED_IS_MISPLACED = `"fixed" belongs in a base policy, and not in a repository's file`;

const SHOWN_CHARACTERS = 60;
const POLICY_KEYS = Object.keys(policySchema.shape);
const KEYS_UNDER: Record<string, string[]> = {
  overrides: Object.keys(overrideSchema.shape),
  intake: Object.keys(intakeSchema.shape),
  freeze: Object.keys(freezeFields.shape),
  after: Object.keys(earlierStageSchema.shape),
  kinds: Object.keys(kindsSchema.shape),
  pins: Object.keys(customPinSchema.shape),
  sources: Object.keys(sourceSchema.shape),
  order: Object.keys(patternOrderSchema.shape),
};

/** Turns schema errors into messages that name the file's lines, keys and values. */
export function problemsOf(
  issues: z.core.$ZodIssue[],
  source: PolicySource,
  base: PropertyKey[] = [],
): PolicyProblem[] {
  return issues.flatMap((issue): PolicyProblem[] => {
    const path = [...base, ...issue.path];
    if (issue.code === "unrecognized_keys") {
      return issue.keys.map((key) => ({ line: source.at([...path, key]).line, message: unknownKey(key, path) }));
    }
    const { value, line } = source.at(path);
    const isMap = typeof value === "object" && value !== null && !Array.isArray(value);
    if (issue.code === "invalid_union" && (path.at(-1) === "order" || path.at(-1) === "after") && isMap) {
      return problemsOf(issue.errors.at(-1) ?? [], source, path);
    }
    const name = nameOf(path);
    if (value === undefined) return [{ line, message: `${name} is required, and ${issue.message}` }];
    // The value of a URL may hold a password.
    if (issue.code === "custom" && path.at(-1) === "repository") return [{ line, message: `${name} ${issue.message}` }];
    if (issue.code === "custom") return [{ line, message: `${name}: ${shown(value)} ${issue.message}` }];
    return [{ line, message: `${name} ${issue.message}; found ${shown(value)}` }];
  });
}

function unknownKey(key: string, path: PropertyKey[]): string {
  const parent = path.findLast((step) => typeof step === "string");
  const valid = KEYS_UNDER[parent ?? ""] ?? [...POLICY_KEYS, "fixed"];
  const lowered = valid.map((name) => name.toLowerCase());
  const nearest = valid[lowered.indexOf(closest(key.slice(0, SHOWN_CHARACTERS).toLowerCase(), lowered))];
  if (parent === "kinds" && key === "image") return `kinds has no key "image": mode alone decides for images`;
  if (!parent && key === "fixed") return FIXED_IS_MISPLACED;
  const owner = Object.keys(KEYS_UNDER).find((name) => KEYS_UNDER[name]?.includes(key));
  const home = POLICY_KEYS.includes(key) ? "at the top level" : owner && `under ${owner}`;
  const unknown = `unknown key ${shown(key)}${parent ? ` in ${nameOf(path)}` : ""}`;
  if (home) return `${unknown}: it belongs ${home} (the nearest valid key here is "${nearest}")`;
  return `${unknown}; did you mean "${nearest}"?`;
}

function nameOf(path: PropertyKey[]): string {
  const steps = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`));
  return steps.join("").slice(1) || "the policy";
}

function shown(value: unknown): string {
  if (value === null) return "an empty value";
  if (Array.isArray(value)) return value.length > 0 ? "a list" : "an empty list";
  if (typeof value === "object") return "a map";
  if (typeof value !== "string") return String(value);
  return JSON.stringify(value.length > SHOWN_CHARACTERS ? `${value.slice(0, SHOWN_CHARACTERS)}...` : value);
}

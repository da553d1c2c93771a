import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import {
  defaultPolicy,
  intakeSchema,
  overrideSchema,
  patternOrderSchema,
  policyJsonSchema,
  policySchema,
} from "../../../service/core/policy-file/schema.ts";
import { policyOf, problemOf } from "../../support/policy.ts";

const manual = readFileSync("docs/reference/policy.md", "utf8");

test("the JSON Schema is current (npm run schema rewrites it)", () => {
  expect(JSON.parse(readFileSync("policies/highwater.schema.json", "utf8"))).toEqual(policyJsonSchema());
});

test.each(readdirSync("policies").filter((name) => name.endsWith(".yaml")))("%s is valid and documented", (name) => {
  const text = readFileSync(`policies/${name}`, "utf8");
  expect(problemOf(text)).toBe("valid");
  const withSuggestions = text.replace(/^# (?=[a-z]\w+:| )/gm, "");
  expect(problemOf(withSuggestions)).toBe("valid");
  expect(manual).toContain(name);
});

test("the manual has every key", () => {
  const keys = [overrideSchema, intakeSchema, patternOrderSchema].flatMap(({ shape }) => Object.keys(shape));
  expect(keys.filter((key) => !manual.includes(`\`${key}\``))).toEqual([]);
});

test("the manual's table has every top-level key, with its real default", () => {
  const rows = [...manual.matchAll(/^\| `(\w+)` \| `([^`]+)` \|( yes)? \|/gm)];
  expect(rows.map(([, key]) => key).sort()).toEqual(Object.keys(policySchema.shape).sort());
  expect(policyOf(rows.map(([, key, value]) => `${key}: ${value}`).join("\n"))).toEqual({
    ...defaultPolicy,
    layers: expect.anything(),
  });
  for (const [, key = "", , overridable] of rows) expect(key in overrideSchema.shape, key).toBe(Boolean(overridable));
});

test("the manual's examples are valid", () => {
  const examples = [...manual.matchAll(/```yaml\n([^`]+)```/g)].map(([, text = ""]) => problemOf(text));
  expect(new Set(examples)).toEqual(new Set(["valid"]));
});

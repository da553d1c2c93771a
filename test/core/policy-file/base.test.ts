import { describe, expect, test } from "vitest";
import { ignoredWarnings } from "../../../service/core/policy/layers.ts";
import { loopholesOf } from "../../../service/core/policy/loopholes.ts";
import { originLines, settingOrigins } from "../../../service/core/policy/origins.ts";
import { settingsFor } from "../../../service/core/policy/settings.ts";
import { describeProblems } from "../../../service/core/policy/types.ts";
import { parseBasePolicy } from "../../../service/core/policy-file/base.ts";
import { policyId, policyInForce } from "../../../service/core/policy-file/in-force.ts";
import { parsePolicy } from "../../../service/core/policy-file/parse.ts";
import { problemOf } from "../../support/policy.ts";
import { PERSON, Story } from "../../support/story.ts";

const HOUR = 3_600_000;

function baseOf(text) {
  const result = parseBasePolicy(text);
  if (!result.valid) throw new Error(describeProblems(result.problems));
  return result.base;
}

function layered(base, own) {
  const result = parsePolicy(own, baseOf(base));
  if (!result.valid) throw new Error(describeProblems(result.problems));
  return result.policy;
}

describe("layers", () => {
  test.each([
    ["a key that the file leaves out", "hold: 2h", "mode: warn", { hold: 2 * HOUR, mode: "warn" }],
    ["a key that it leaves empty", "hold: 2h", "hold:", { hold: 2 * HOUR }],
    ["a key that it turns off", "throttle: 1h", "throttle: off", { throttle: 0 }],
    ["a list, which is replaced", "rollbackBy: [a]", "rollbackBy: [b]", { rollbackBy: ["b"] }],
    [
      "kinds, one by one",
      "kinds: {chart: enforce}",
      "kinds: {other: off}",
      { kinds: { chart: "enforce", other: "off" } },
    ],
    ["a fixed key", "hold: 2h\nfixed: hold", "hold: 1h", { hold: 2 * HOUR }],
    ["a fixed default", "fixed: [mode]", "mode: warn", { mode: "enforce" }],
    ["fixed overrides", "fixed: [overrides]", "overrides: [{mode: warn}]", { overrides: [] }],
  ])("%s", (_, base, own, expected) => expect(layered(base, own)).toMatchObject(expected));

  test("the base policy's overrides and freezes come first", () => {
    const entry = (hold, reason) =>
      `overrides: [{paths: [prod], hold: ${hold}}]\nfreeze: [{from: 2030-01-01, until: 2030-01-02, reason: ${reason}}]`;
    const policy = layered(entry("2h", "base"), entry("1h", "own"));
    expect(policy.freeze.map(({ reason }) => reason)).toEqual(["base", "own"]);
    expect(settingsFor(policy, "prod/a.yaml", "web").hold).toBe(HOUR);
  });

  test("an override loses only its fixed keys, and the base policy's own keep them", () => {
    const policy = layered(
      "fixed: [mode]\noverrides: [{paths: [dev], mode: warn}]",
      "overrides: [{paths: [prod], mode: warn, hold: 1h}]",
    );
    expect(settingsFor(policy, "prod/a.yaml", "web")).toMatchObject({ mode: "enforce", hold: HOUR });
    expect(settingsFor(policy, "dev/a.yaml", "web").mode).toBe("warn");
  });

  test("stages that loop across the layers are named at the repository's line", () => {
    const base = baseOf("overrides:\n- {paths: [x], hold: 1h}\n- {paths: [prod], after: {paths: [staging]}}");
    const { problems } = parsePolicy("hold: 1h\n\noverrides:\n- {paths: [staging], after: {paths: [prod]}}", base);
    expect(describeProblems(problems)).toMatch(/^line 4: the stages form a loop/);
  });

  test("an invalid or deleted file leaves the base policy in force", () => {
    const base = baseOf("hold: 2h");
    for (const edit of [{ blob: "b1", text: "hold: soon" }, {}]) {
      expect(policyInForce({ edit, commit: "c1" }, base).policy.hold).toBe(2 * HOUR);
    }
  });

  test("one file gives each base policy its own result, and its own id", () => {
    const version = { edit: { blob: "b1", text: "mode: warn" }, commit: "c1" };
    const bases = [baseOf("hold: 2h"), baseOf("hold: forever"), undefined];
    const inForce = bases.map((base) => policyInForce(version, base));
    expect(inForce.map(({ policy }) => policy.hold)).toEqual([2 * HOUR, Number.POSITIVE_INFINITY, 24 * HOUR]);
    expect(new Set(inForce.map(policyId)).size).toBe(3);
    expect(baseOf("# Two hours.\nhold: 120m").id).toBe(bases[0].id);
  });
});

describe("a file that sets a fixed key", () => {
  test.each([
    ["fixed: [mode]", "hold: 1h\nmode: warn", [2]],
    ["fixed: [mode, hold]", "overrides:\n- paths: [a]\n  mode: warn\nhold: 1h", [3, 4]],
    ["fixed: [mode]", "mode: enforce\noverrides: [{paths: [a], mode: enforce}]", []],
    ["fixed: [mode]\noverrides: [{paths: [dev], mode: warn}]", "overrides: [{paths: [dev], mode: enforce}]", [1]],
    ["fixed: [kinds]\nkinds: {chart: enforce}", "kinds: {other: warn}", []],
    ["fixed: [kinds]\nkinds: {chart: enforce}", "kinds: {chart: warn}", [1]],
    ["fixed: [overrides, mode]", "overrides: [{mode: warn}]", [1]],
    ["fixed: [freeze]\nfreeze: [{from: 2030-01-01, until: 2030-01-02}]", "freeze: []", []],
    ["fixed: [hold]\nhold: forever", "hold: off", [1]],
  ])("under %j, %j is ignored on the lines %j", (base, own, lines) => {
    const warnings = ignoredWarnings(layered(base, own));
    expect(warnings.map((it) => Number(/^line (\d+): "\w+" is fixed/.exec(it)[1]))).toEqual(lines);
  });

  function edit(before, after) {
    const story = new Story();
    const step = (text) => ({ ...story.step(PERSON, {}), policy: { blob: text, text } });
    story.policy = layered("fixed: [mode, hold]", before);
    story.ledger.append(step(before));
    story.ledger.append(step("invalid: yes"));
    return story.judge().judgeEntry(story.ledger.append(step(after)));
  }

  test.each([
    ["", "window: 1m\nmode: warn", 2],
    ["", "overrides:\n- {paths: [a], mode: warn}", 2],
    ["hold: 1h", "hold: 2h", 1],
    ["hold: 1h", "hold: 1h\nmode: warn", 2],
    ["overrides: [{paths: [a], mode: warn}]", "overrides: [{paths: ['**'], mode: warn}]", 1],
  ])("going from %j to %j is refused", (before, after, line) => {
    const message = expect.stringMatching(/^The base policy fixes "(mode|hold)", so/);
    expect(edit(before, after)).toMatchObject([{ rule: "policy", level: "refuse", line, message }]);
  });

  test.each([
    ["mode: warn", "window: 1m\nmode: warn"],
    ["mode: warn", ""],
    ["", "mode: enforce"],
  ])("going from %j to %j passes", (before, after) => expect(edit(before, after)).toEqual([]));
});

describe("an invalid base policy", () => {
  test.each([
    ["mode: enforce\nfixed: [mode, rollbakBy]", /^line 2: fixed\[1\] must be one of .*rollbackBy.*found "rollbakBy"/],
    ["fixd: [mode]", /^line 1: unknown key "fixd"; did you mean "fixed"/],
    ["fixed: [version]", /^line 1: fixed\[0\] must be one of/],
    ["fixed: mode, hold", /^line 1: fixed must be a list of keys/],
    ["\nhold: soon", /^line 2: hold must be a duration/],
    ["overrides:\n- {paths: [a], after: {paths: [a]}}", /^line 2: the stages form a loop/],
  ])("%j", (text, problem) => expect(describeProblems(parseBasePolicy(text).problems)).toMatch(problem));

  test("a repository cannot fix keys", () => expect(problemOf("fixed: [mode]")).toMatch(/belongs in a base policy/));
});

test.each([
  ["hold: 1h", []],
  ["fixed: [mode]", ["ignore", "order", "pins"]],
  ["fixed: [mode, ignore, order]", ["pins"]],
  ["fixed: [mode, ignore, order, pins]", []],
  ["kinds: {chart: enforce, other: enforce}\nfixed: [mode, ignore, order, kinds]", []],
  ["declare: explicit\nfixed: [declare, pins]", ["mode", "ignore"]],
  ["overrides: [{paths: [prod], hold: forever}]\nfixed: [overrides]", ["ignore"]],
  ["mode: warn\nfixed: [mode]", []],
  ["branches: [prod]\nkinds: {chart: enforce}\nfixed: [mode, ignore, order, pins]", ["branches", "kinds"]],
  ["fixed: [rollbackBy]", ["mode", "ignore", "order", "pins", "allowAfter", "withdrawn"]],
  ["fixed: [window, mode, ignore, order, pins]", ["people"]],
])("under %j, the keys %j can undo a fixed one", (text, keys) => {
  expect(loopholesOf(baseOf(text)).map((it) => /^"(\w+)" is not fixed/.exec(it)[1])).toEqual(keys);
});

test("an empty base policy draws a warning", () => {
  expect(loopholesOf(baseOf("# Nothing yet.\n"))).toEqual(["no key is set, so the defaults hold"]);
});

describe("where settings come from", () => {
  const policy = layered(
    "rollbackBy: [oncall]\nthrottle: 1h\nhold: 2d\nfixed: [mode, rollbackBy]\noverrides: [{paths: [prod], hold: forever}]",
    "mode: warn\nthrottle: off\noverrides: [{images: [web], kinds: {chart: off}}]",
  );
  const linesFor = (...pins) => originLines(settingOrigins(policy, pins));

  test("for the whole repository", () => {
    expect(linesFor().sort()).toEqual([
      "hold: 2d (the base policy)",
      "mode: enforce (the defaults, fixed)",
      "overrides: 1 entry (the base policy)",
      "overrides: 1 entry (the repository's file)",
      "rollbackBy: [oncall] (the base policy, fixed)",
      "throttle: off (the repository's file)",
    ]);
  });

  test("for pins, each winning override", () => {
    const prod = { file: "prod/a.yaml", image: "web" };
    const of = (lines) => lines.filter((it) => /^(hold|kinds)/.test(it));
    expect(of(linesFor(prod))).toEqual([
      "hold: forever (the base policy, in its override for prod)",
      "kinds.chart: off (the repository's file, in its override for web)",
    ]);
    expect(of(linesFor(prod, { file: "dev/a.yaml", image: "api" }))).toContain("hold: 2d (the base policy)");
  });
});

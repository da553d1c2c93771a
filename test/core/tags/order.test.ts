import { describe, expect, it } from "vitest";
import { tagOrder } from "../../../service/core/tags/order.ts";
import { extractTag, MAX_PATTERN_LENGTH, patternProblem } from "../../../service/core/tags/pattern.ts";
import type { OrderSpec } from "../../../service/core/tags/types.ts";
import { expectBothWays, pairsOf } from "./support.ts";

const STAMPED = { pattern: "^main-[a-f0-9]+-(?P<ts>\\d+)", extract: "$ts", by: "numerical" } as const;

describe("stated orders", () => {
  it.each<[OrderSpec, string]>([
    ["semver", "1.0.0-2 1.0.0-10 1.0.0-a 1.0.0-a.1 1.0.0-a.b 1.0.0-rc10 1.0.0-rc9 v1.0.0 01.02.0+x 1.10.0"],
    ["numerical", "-10 -2.5 0 .5 1.10 1.9 007 20250101120000001 20250101120000002"],
    ["alphabetical", "10 9 B a a0 \uffff \u{10000}"],
    [{ by: "alphabetical", descending: true }, "c b a"],
    [STAMPED, "main-ff-9 main-00-10@sha256:aa main-aa-11-arm64"],
  ])("%j orders %s", (spec, tags) => {
    for (const [from, to] of pairsOf(tags)) expectBothWays(tagOrder(spec), from, to, "up");
  });

  it.each<[OrderSpec, string, string]>([
    ["semver", "9.9.9", "1.20 1.2.3.4 1.0.0-01 1.0.0-a..b 1.0.0_1"],
    ["numerical", "5", "v1 1.2.3 1234e56 . latest"],
    ["alphabetical", "m", " latest ${TAG} {{.tag}}"],
    ["none", "1.0.0", "2.0.0"],
    [STAMPED, "main-aa-1", "dev-aa-2 main-aa-x"],
    [{ pattern: "(", by: "alphabetical" }, "a", "b"],
  ])("%j has no order from %s to %s", (spec, known, tags) => {
    for (const tag of tags.split(" ")) {
      expectBothWays(tagOrder(spec), known, tag, "unordered");
      expect(tagOrder(spec).family(tag)).toBeUndefined();
    }
  });

  it("calls a tie the same only when it is one tag", () => {
    expectBothWays(tagOrder("semver"), "v1.0.0", "1.0.0", "same");
    expectBothWays(tagOrder("semver"), "1.0.0+1", "1.0.0+2", "unordered");
    expectBothWays(tagOrder(STAMPED), "main-aa-1", "main-bb-1", "unordered");
  });

  it("shares one order between equal specs only", () => {
    expect(tagOrder({ ...STAMPED })).toBe(tagOrder(STAMPED));
    expect(tagOrder({ ...STAMPED, descending: true })).not.toBe(tagOrder(STAMPED));
  });
});

describe("tag filters", () => {
  it.each([
    [undefined, "x-ab-12-y"],
    ["$n", "12"],
    ["${n}x", "12x"],
    ["$nx", ""],
    ["$1_a", ""],
    ["$2.$1", "12.ab"],
    ["$0", "ab-12"],
    ["$3$9$01$constructor", ""],
    ["$$n", "$n"],
    ["${n $", "${n $"],
  ])("expands %s as Go does", (template, expected) => {
    expect(extractTag("([a-f]+)-(?P<n>\\d+)(z)?", template, "x-ab-12-y")).toBe(expected);
  });

  it("reads RE2 syntax, and does not backtrack", () => {
    expect(extractTag("(?i)^RC([[:digit:]]+)\\z", "$1", "rc12")).toBe("12");
    expect(extractTag("^(a+)+$", undefined, `${"a".repeat(120)}b`)).toBeUndefined();
  });

  it("says why a pattern cannot be used", () => {
    expect(patternProblem(STAMPED.pattern)).toBeUndefined();
    for (const pattern of ["(", "(?=a)", "(?<=a)b", "(a)\\1"])
      expect(patternProblem(pattern)).toContain("not valid RE2");
    expect(patternProblem("a".repeat(MAX_PATTERN_LENGTH + 1))).toContain("characters");
    expect(patternProblem("[ab]{1000}c{1000}d{1000}")).toContain("instructions");
    expect(patternProblem(`(${"ab".repeat(400)}){1000}`)).toContain("repeats");
    expect(patternProblem("^(\\d{1,4}\\.){3}[a-f0-9]{40}-\\d{14}$")).toBeUndefined();
  });
});

it.each([
  ["^main-(?P<n>\\d+)", "main-"],
  ["^mains?-(?P<n>\\d+)", "main-"],
  ["^mainx*-(?P<n>\\d+)", "main-"],
  ["^mainx{0,1}-(?P<n>\\d+)", "main-"],
  ["^dev-\\d+|^main-(?P<n>\\d+)", "main-"],
  ["main-(?P<n>\\d+)", "eu-main-"],
])("the pattern %s orders tags that start with %s", (pattern, start) => {
  expect(tagOrder({ by: "numerical", pattern, extract: "$n" }).compare(`${start}9`, `${start}10`)).toBe("up");
});

import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatDuration, parseDuration } from "../../../service/core/policy/duration.ts";
import { defaultPolicy } from "../../../service/core/policy-file/schema.ts";
import { policyOf, problemOf } from "../../support/policy.ts";

describe("valid files", () => {
  test.each([
    "",
    "\n",
    "# note",
    "---\n",
    "---\n# note\n...\n",
    "{}",
    "\uFEFF",
    'version: "1"',
    "mode:\nignore:\nhold: ''",
  ])("%j gives the defaults", (text) =>
    expect(policyOf(text)).toStrictEqual({ ...defaultPolicy, layers: expect.anything() }),
  );

  test.each<[string, object]>([
    ["\uFEFF---\r\nmode: warn\r\nwindow: 5m\r\n---\r\n", { mode: "warn", window: 300_000 }],
    ["mode: Warn\rflap: 1h30m\r", { mode: "warn", flap: 5_400_000 }],
    ['window: "90"\nflap: 90', { window: 90_000, flap: 90_000 }],
    ["window: off\nflap: false\nhold: 0", { window: 0, flap: 0, hold: 0 }],
    ["%YAML 1.1\n---\nwindow: off\nhold: forever", { window: 0, hold: Number.POSITIVE_INFINITY }],
    ['{"mode": "warn", "throttle": 30}', { mode: "warn", throttle: 30_000 }],
    ["branches: [1.10, 007]", { branches: ["1.10", "007"] }],
    ["ignore: samples\nsalvage: off\nintake: false\norder: off", { ignore: ["samples"], order: "none" }],
    ["overrides:\n- paths:\u00A0a\n\u00A0\u00A0mode: warn", { overrides: [{ paths: ["a"], mode: "warn" }] }],
    ["rollbackBy: []", { rollbackBy: [] }],
    ["overrides:\n- paths: dev\n  mode:\n  hold: off", { overrides: [{ paths: ["dev"], hold: 0 }] }],
    [
      "overrides:\n- &dev {paths: [a], mode: warn}\n- paths: [b]\n  <<: *dev",
      { overrides: ["a", "b"].map((path) => ({ paths: [path], mode: "warn" })) },
    ],
    [
      "order: {pattern: '^m-(?P<ts>\\d+)$', extract: $ts, by: numerical, descending: 'true'}",
      { order: { pattern: "^m-(?P<ts>\\d+)$", extract: "$ts", by: "numerical", descending: true } },
    ],
    [
      "intake: [{from: 'in/*', to: refs/heads/main, by: flux}]",
      { intake: [{ from: "in/*", to: "main", batch: 30_000, by: ["flux"] }] },
    ],
  ])("%j", (text, changed) =>
    expect(policyOf(text)).toStrictEqual({ ...defaultPolicy, ...changed, layers: expect.anything() }),
  );
});

describe("invalid files", () => {
  test.each([
    ["mode: warn\nwindw: 5m", /^line 2: unknown key "windw"; did you mean "window"/],
    ["# a\r\n\r\nrollback_by:\r\n", /^line 3: .*"rollbackBy"/],
    ["overrides:\n- paths: [a]\n  image: [b]", /^line 3: .*overrides\[0\].*"images"/],
    ["overrides:\n- paths: [a]\n  throttle: 5m", /^line 3: .*at the top level/],
    ["paths: [a]", /belongs under overrides/],
    ["order:\n  by: semver\n  patern: x", /^line 3: .*"pattern"/],
    ["overrides:\n- order:\n    by: semver\n    decending: true", /^line 4: .*"descending"/],
    ["intake:\n- from: a\n  to: b\n  by: [c]\n  bach: 1", /^line 5: .*"batch"/],
    ["__proto__: {mode: warn}", /^line 1: unknown key/],
    ["\nmode: block", /^line 2: mode must be enforce or warn; found "block"/],
    ["version: 2", /version must be 1/],
    ["window: -5", /window must be a duration/],
    ["window: true", /window must be a duration/],
    ["window: forever", /or off; found "forever"/],
    ["order: newest", /order must be auto, source, built, semver/],
    ["order: {pattern: x}", /order.by is required, and must be semver, numerical or alphabetical/],
    ["order:\n  by: semver\n  pattern: '('", /^line 3: order.pattern/],
    ["order: {by: semver, pattern: '(?P<v>.*)', extract: $ts}", /group "ts"/],
    ["intake:\n- from: a\n  to: b", /^line 2: intake\[0\].by is required/],
    ["intake: [{from: a, to: b, by: []}]", /by must list the pushers/],
    ["intake: [{from: a, to: 'b*', by: c}]", /one branch/],
    ["rollbackBy:\n#  - operator", /for everyone, \[\] for nobody/],
    ["overrides:\n- paths:\n  mode: warn", /^line 2: overrides\[0\].paths must be a list/],
    ["salvage: true", /salvage must be a list/],
    ["people: a, b", /people must be a list/],
    ["ignore:\n- a\n- [b]", /^line 3: ignore\[1\] must be a path/],
    ["ignore: [*.yaml]", /in quotes/],
    ["rollbackBy: [*]", /in quotes/],
    ["ignore:\n- a\n- !a/b", /^line 3: .*in quotes/],
    ["ignore: ['!a']", /excludes from nothing/],
    ["ignore: ['apps\\dev']", /backslash/],
    ["ignore: ['[z-a]']", /backwards/],
    ["ignore: ['+(+(a))']", /extended glob/],
    ["overrides: [{images: ['nginx:1.2']}]", /has a tag/],
    ["mode: warn\nmode: enforce", /^line 2: .*already set on line 1/],
    ["mode: warn\n---\nhold: off", /^line 2: .*one YAML document/],
    ["mode: warn\n\thold: off", /^line \d: not valid YAML/],
    ["```yaml\nmode: warn\n```", /Markdown fence/],
    ["mode:warn\nhold: off", /space after the colon/],
    ["- mode", /must be a map of settings/],
    ["ignore: &a [*a]", /no anchor/],
  ])("%j", (text, message) => expect(problemOf(text)).toMatch(message));

  const bomb = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join("\n");
  test.each([
    ["256 KiB", `# ${"é".repeat(140_000)}`],
    ["200 levels", `ignore: ${"[".repeat(100_000)}`],
    ["200 levels", "- ".repeat(100_000)],
    ["256 KiB", `ignore: [&a ${"a".repeat(100_000)}, *a, *a]`],
    ["10000 values", `ignore: [${",".repeat(200_000)}]`],
    ["64 alternatives", `ignore: ["${"{a,a}".repeat(100)}"]`],
    ["10000 values", `k0: &a0 x\n${bomb}`],
    ["512 characters", `ignore: [${"a".repeat(513)}]`],
    ["64 alternatives", `ignore: ["${"{a,b}".repeat(100)}"]`],
    ["65536 characters", `ignore: [${`"${"{a,b}".repeat(6)}${"x".repeat(400)}",`.repeat(3)}]`],
  ])("names the limit of %s", (limit, text) => expect(problemOf(text)).toContain(`limit of ${limit}`));

  test("any text gets a one-line answer with a place", () => {
    const pieces = [
      "order",
      "ignore",
      "overrides",
      "by",
      ": ",
      "- ",
      "\n",
      "  ",
      "? ",
      "&a ",
      "*a",
      "<<",
      "!!set ",
      ...'[]{},"|x1',
    ];
    const texts = fc.array(fc.constantFrom(...pieces), { size: "medium" }).map((parts) => parts.join(""));
    const property = fc.property(texts, (text) => /^(valid|line [1-9].*)$/.test(problemOf(text)));
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

describe("durations", () => {
  test.each([
    ["1h 30m", 5_400_000],
    ["1.5h", 5_400_000],
    ["2 days", 172_800_000],
    ["500ms", 500],
    ["OFF", 0],
    ...["", "m", "1M", "1h30", "-1s", "1e3", "5 parsecs", "9999999d"].map((text) => [text, undefined] as const),
  ])("reads %j", (text, span) => expect(parseDuration(text)).toBe(span));

  test.each([
    [-5, "0s"],
    [7000, "7s"],
    [59_600, "1m"],
    [303_000, "5m 3s"],
    [3_601_000, "1h"],
    [187_260_000, "2d 4h"],
    [Number.POSITIVE_INFINITY, "forever"],
  ])("prints %d", (span, text) => expect(formatDuration(span)).toBe(text));
});

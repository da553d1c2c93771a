import { describe, expect, test } from "vitest";
import { findingsTable } from "../../../service/core/judge/markdown.ts";
import { parsePolicy } from "../../../service/core/policy-file/parse.ts";
import { BOT, PERSON, RIVAL, Story } from "../../support/story.ts";

const chart = (version, { name = "edge", source = "acme", path = "edge.yaml", marker = "" } = {}) => ({
  [path]: `kind: HelmRelease\nspec:\n  chart:\n    spec:\n      chart: ${name}\n      version: "${version}" ${marker}\n      sourceRef: {name: ${source}}\n`,
});
const ref = (value) => ({ "app.yaml": `source: {repoURL: g.io/acme/ops, targetRevision: "${value}"}\n` });
const image = (tag) => ({ "web.yaml": `image: acme/web:${tag}\n` });
const ENFORCE = "kinds: {chart: enforce, other: enforce}\n";
const starting = (files, policy) => new Story(policy).lands(PERSON, files).wait("1h");

test.each([
  ["", ["downgrade warn"], ["downgrade warn"]],
  ["kinds: {chart: enforce}", ["downgrade refuse"], ["downgrade warn"]],
  ["kinds: {chart: off, other: Enforce}", [], ["downgrade refuse"]],
  [`${ENFORCE}mode: warn`, ["downgrade warn"], ["downgrade warn"]],
  [`${ENFORCE}overrides: [{paths: [edge.yaml, app.yaml], kinds: {chart: false}}]`, [], ["downgrade refuse"]],
  ["overrides: [{images: [edge], kinds: {chart: enforce}}]", ["downgrade refuse"], ["downgrade warn"]],
])("under %j, a lower chart and a lower ref", (policy, onChart, onRef) => {
  const story = starting({ ...chart("2.0.0"), ...ref("v2.0.0") }, policy);
  expect([story.push(BOT, chart("1.0.0")), story.push(BOT, ref("v1.0.0"))]).toEqual([onChart, onRef]);
});

test("a finding has its kind, digest and order", () => {
  const story = starting(chart("2.0.0"));
  story.push(BOT, chart("1.0.0"));
  expect(story.findings).toMatchObject([{ kind: "chart", image: "edge", digest: "", order: "down" }]);
  expect(findingsTable(story.findings, 9999)).toContain("| warning | edge.yaml:6 | edge (chart) | 2.0.0 | 1.0.0 |");
});

test.each([
  ["2.x", "1.x"],
  ["2.0.0", "1.2.x"],
  ["2.0.0", ">=1.0.0"],
  ["~2.1.0", "~2.0.0"],
  ["release-2.1", "release-2.0"],
  ["team/build-20", "team/build-19"],
])("the range or branch in %s -> %s has no order", (from, to) => {
  expect(starting(ref(from), ENFORCE).push(BOT, ref(to))).toEqual([]);
});

test("a range in between does not lower the floor", () => {
  expect(starting(chart("2.0.0"), ENFORCE).lands(BOT, chart("1.x")).push(BOT, chart("1.0.0"))).toEqual([
    "downgrade refuse",
  ]);
});

test("another chart is a new pin, and a person's move to another repository only warns", () => {
  const story = () => starting(chart("9.0.0"), ENFORCE);
  expect(story().push(BOT, chart("1.0.0", { name: "gateway" }))).toEqual([]);
  expect(story().push(PERSON, chart("1.0.0", { source: "fork" }))).toEqual(["downgrade warn"]);
  expect(story().push(BOT, chart("1.0.0", { source: "fork" }))).toEqual(["downgrade refuse"]);
});

test("a chart is not mistaken for an image of its name", () => {
  expect(starting(chart("9.0.0")).push(BOT, { "edge.yaml": "kind: HelmRelease\nimage: acme/edge:1.0.0\n" })).toEqual(
    [],
  );
});

test("a marked chart is an image, also in the change that takes its marker off", () => {
  const story = starting(chart("2.0.0", { marker: "# highwater: acme/ingress" }));
  expect(story.push(BOT, chart("1.0.0"))).toEqual(["downgrade refuse"]);
  expect(story.push(PERSON, chart("2.0.0"))).toEqual([]);
  expect(story.push(BOT, chart("1.0.0"))).toEqual(["downgrade warn"]);
});

describe.each(["windowScope: branch", "throttle: 5m"])("with %s", (setting) => {
  const afterChart = (kinds) =>
    starting({ ...chart("1.0.0"), ...image("1.0.0") }, `${kinds}${setting}`).lands(BOT, chart("1.1.0"));

  test("a kind that only warns makes no other pin wait", () => {
    expect(afterChart("").push(RIVAL, image("1.1.0"))).toEqual([]);
    expect(afterChart("").push(RIVAL, chart("1.2.0"))).toContain("window warn");
  });

  test("an enforced kind does", () => {
    expect(afterChart(ENFORCE).push(RIVAL, image("1.1.0"))).toEqual([expect.stringMatching(/refuse$/)]);
  });
});

test.each([
  ["kinds: {image: warn}", /mode alone decides for images/],
  ["kinds: {charts: warn}", /did you mean "chart"/],
  ["kinds: {chart: maybe}", /kinds.chart must be enforce, warn or off/],
  ["kinds: warn", /kinds must be a map/],
  ["pins: [{key: a}]", /paths is required/],
  ["pins: [{paths: [a]}]", /needs either key or pattern/],
  ["pins: [{paths: [a], key: a, pattern: '(?P<tag>.)'}]", /needs either key or pattern/],
  ["pins: [{paths: [a], pattern: 'v(.+)'}]", /needs a group \(\?P<tag>/],
  ["pins: [{paths: [a], pattern: '(?P<version>.+)'}]", /the group "version"/],
  ["pins: [{paths: [a], pattern: '(?P<tag>(?=a))'}]", /not valid RE2/],
  ["pins: [{paths: [a], pattern: '(?P<tag>(a{900}){900})'}]", /repeats multiply out past the limit/],
  ["pins: [{paths: [a], key: a, kind: ref}]", /must be image, chart or other/],
  [`pins: [${"{paths: [a], key: a},".repeat(101)}]`, /limit of 100/],
])("the policy %j is invalid", (text, message) => {
  expect(parsePolicy(text).problems).toEqual([{ line: 1, message: expect.stringMatching(message) }]);
});

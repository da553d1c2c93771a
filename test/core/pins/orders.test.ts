import { expect, it } from "vitest";
import { placePins } from "../../../service/core/pins/changes.ts";
import { readPins } from "../../../service/core/pins/files/read.ts";
import { readPinsWithoutParsing } from "../../../service/core/pins/files/shortcut.ts";

const read = (text: string) => readPins("a.yaml", text);
const policy = (spec: string, api = "image.toolkit.fluxcd.io/v1") =>
  `apiVersion: ${api}\nkind: ImagePolicy\nmetadata: {name: web, namespace: ns}\nspec:\n  ${spec}\n`;

it.each([
  ["imageRepositoryRef: {name: web}", { repository: ":web" }],
  ["policy: {semver: {range: 1.x}}", { by: "semver", range: "1.x" }],
  ["policy: {numerical: {order: desc}}", { by: "numerical", descending: true }],
  ["policy: {alphabetical: {}}", { by: "alphabetical" }],
  ["filterTags: {pattern: '^a-(.*)', extract: $1}", { pattern: "^a-(.*)", extract: "$1" }],
])("reads an ImagePolicy with %s", (spec, expected) => {
  for (const text of [policy(spec), `a: 1\n---\n${policy(spec)}`, `a: 2\n---\n${policy(spec)}`]) {
    expect(read(text).imagePolicies).toEqual([{ name: "web", namespace: "ns", ...expected }]);
  }
});

it("skips another project's ImagePolicy", () => {
  expect(read(policy("a: 1", "config.openshift.io/v1"))).toEqual({ pins: [] });
});

it("keeps ImagePolicies across an edit, and parses an edit inside one", () => {
  const edit = (text: string) => readPinsWithoutParsing({ text, filePins: read(text) }, text.replace("1.0.0", "2.0.0"));
  expect(edit(`image: web:1.0.0\n---\n${policy("a: 1")}`)?.imagePolicies).toHaveLength(1);
  expect(edit(policy('policy:\n    semver:\n      range: 1.0.0 # {"$imagepolicy": "ns:a:tag"}'))).toBeUndefined();
});

const POD = "containers: [{name: app, image: web:1}, {name: side, image: api:1}]";
const VALUES = "values: {image: {repository: web, tag: 1}, db: {image: api:1}, a: {b: {image: {name: job, tag: 1}}}}";

it.each([
  ["Pod", "fluxcd.io/tag.app: semver:~1", POD, ["web"]],
  ["Pod", "flux.weave.works/tag.side: 'semver: *'", POD, ["api"]],
  ["Pod", "fluxcd.io/tag.app: glob:1.*, fluxcd.io/tag.side: regexp:1", POD, []],
  ["HelmRelease", "filter.fluxcd.io/chart-image: semver:~1", VALUES, ["web"]],
  ["HelmRelease", "fluxcd.io/tag.db: semver:~1", VALUES, ["api"]],
  ["HelmRelease", "tag.fluxcd.io/x: a.b.image.tag, filter.fluxcd.io/x: semver:~1", VALUES, ["job"]],
])("takes a %s's order from %s", (kind, annotations, spec, images) => {
  const pins = placePins("a.yaml", read(`kind: ${kind}\nmetadata: {annotations: {${annotations}}}\nspec: {${spec}}`));
  expect(pins.filter((pin) => pin.order === "semver").map((pin) => pin.image)).toEqual(images);
});

it.each([
  ["fluxcd.io/tag.app: 'semver: >=1.2 <2'", ">=1.2 <2"],
  ["fluxcd.io/tag.app: semver:~1, fluxcd.io/locked: 'true'", undefined],
])("keeps the range that Flux v1 may write under %s", (annotations, range) => {
  const [pin] = placePins("a.yaml", read(`kind: Pod\nmetadata: {annotations: {${annotations}}}\nspec: {${POD}}`));
  expect([pin.order, pin.range]).toEqual(["semver", range]);
});

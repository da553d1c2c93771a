import { describe } from "vitest";
import { findsNone, reads } from "../table.ts";

const LIST = "apps:\n- {name: a, build: 1.2.0}\n- {name: b, build: 7}";

describe.each([
  ["app.build", "app:\n  build: 1.2.0\nbuild: 7", "2 image =1.2.0"],
  ["*.build", "a: {build: 1.2.0}\nb: {build: 7}", "1 image =1.2.0", "2 image =7"],
  ["apps.*.build", LIST, "2 image =1.2.0", "3 image =7"],
  ["$.apps[0].build", LIST, "2 image =1.2.0"],
  ["apps[a].build", LIST, "2 image =1.2.0"],
  ["data.*_RELEASE", "data: {WEB_RELEASE: 1.2.0, REPLICAS: 3}", "1 image =1.2.0"],
  ["labels.app.example/version", "labels: {app.example/version: 1.2.0}", "1 image =1.2.0"],
  ["run", "run: acme/web:1.2.0", "1 image acme/web=1.2.0"],
  ["image.tag", "image: {name: web, tag: 1.2.0}", "1 image web=1.2.0"],
])("key %s", (key, ...row) => {
  reads("a.yaml", [row], [{ paths: [], key }]);
});

const ENTRY = [{ paths: [], key: "build", image: "acme/cli", kind: "other" }];
reads("a.json", [['{"build": "1.2.0"}', "1 other acme/cli=1.2.0"]], ENTRY);
reads("release.conf", [["build: 1.2.0", "1 other acme/cli=1.2.0"]], ENTRY);
reads("a.toml", [['build = "1.2.0"', "1 other acme/cli=1.2.0"]], ENTRY);
findsNone("a.yaml", ["build: {a: 1}", "build: see the notes", "a: {build: 1.2.0}"], ENTRY);
for (const entry of [{ key: "version" }, { pattern: "^version: (?P<tag>.+)" }]) {
  reads("a.yaml", [["chart: edge\nversion: 1.2.0", "2 image edge=1.2.0"]], [{ paths: [], ...entry, kind: "image" }]);
}

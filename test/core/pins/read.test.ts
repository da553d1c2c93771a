import { describe, expect, it } from "vitest";
import { MAX_YAML_DEPTH } from "../../../service/core/limits.ts";
import { readPins, syntaxProblem } from "../../../service/core/pins/files/read.ts";

const mark = (field = "") => `# {"$imagepolicy": "ns:web${field}"}`;
const summary = (text: string, path = "a.yaml") => {
  const { pins, problem } = readPins(path, text);
  expect(problem).toBeUndefined();
  for (const { tag, tagSpan, digest, digestSpan } of pins) {
    if (tagSpan) expect(text.slice(tagSpan.start, tagSpan.end)).toBe(tag);
    if (digestSpan) expect(text.slice(digestSpan.start, digestSpan.end)).toBe(digest);
  }
  return pins.map((pin) => [pin.place, pin.image, pin.tag, pin.digest, pin.marker ?? ""].join("|").replace(/\|+$/, ""));
};

describe("shapes", () => {
  it.each([
    ["image: web:1.10", "image|web|1.10"],
    ["initIMAGE: 'r.io:5000/a/web:1'", "initIMAGE|r.io:5000/a/web|1"],
    ["image: r.io:5000/web", "image|r.io:5000/web"],
    ["image: web:1@sha256:ab", "image|web|1|sha256:ab"],
    ["image: web@sha256:ab", "image|web||sha256:ab"],
    ["image: ${HUB:-a/b}/web:${TAG:-1}", "image|${HUB:-a/b}/web|1"],
    ["image: web:{{ .Values.tag }}", "image|web|{{ .Values.tag }}"],
    ["image: >-\n  web:1\n", "image|web|1"],
    ['image: "web:\\x31"', "image|web|1"],
    ["image: !custom web:1", "image|web|1"],
    ["image: web:1\nimage: web:2", "image|web|2"],
    ["containers: [{name: app, image: web:1, tag: blue}]", "containers[app].image|web|1"],
    ["image: {repository: web, tag: 1.10}", "image|web|1.10"],
    ["image: {registry: r.io, repository: a/web, tag: 1, digest: sha256:ab}", "image|r.io/a/web|1|sha256:ab"],
    ["image: {name: web, version: 1@sha256:ab}", "image|web|1|sha256:ab"],
    ["image: {repository: r.io/a, name: web, tag: 1}", "image|r.io/a/web|1"],
    ["app: {image: web, tag: 0123}", "app|web|0123"],
    ["app: {name: web, tag: 1e3}", "app|web|1e3"],
    ["app: {name: label, repository: a/web, tag: 1}", "app|a/web|1"],
    ["app: {repository: r.io/web}", "app|r.io/web"],
    ["image: {repository: web, tag: null}", "image|web"],
    ["image:\n  repository: web\n  tag:\n", "image|web"],
    ["image: {repository: web}", "image|web"],
    ["image:\n  repository: web\n  tag: {{ .tag }}", "image|web|{{ .tag }}"],
    ["image: {tag: 1}", "image||1"],
    ["imageTag: 1", "image||1"],
    ["image: web\nimageTag: 1", "image|web|1"],
    ["images: [{name: r.io/web, newTag: '1'}]", "images[web]|r.io/web|1"],
    ["images: [{name: web, newName: r.io/app, newTag: 1, digest: sha256:ab}]", "images[web]|r.io/app|1|sha256:ab"],
    ["images: [{name: web}]", "images[web]|web"],
    [`any: web:1 ${mark()}`, "any|web|1||ns:web"],
    ['any: "1"#{"$imagepolicy":"ns:web:tag"}', "any||1||ns:web"],
    [`args:\n- web:1 ${mark()}`, "args[]|web|1||ns:web"],
    [`any: sha256:ab ${mark(":digest")}`, "any|||sha256:ab|ns:web"],
    [`a: web ${mark(":name")}\nb: 1 ${mark(":tag")}\nc: sha256:ab ${mark(":digest")}`, "b|web|1|sha256:ab|ns:web"],
    [`image:\n  repository: web ${mark(":name")}\n  tag: 1 ${mark(":tag")}`, "image|web|1||ns:web"],
    [`images:\n- name: web\n  newTag: 1 ${mark(":tag")}`, "images[web]|web|1||ns:web"],
    [`image: web:1\n${mark()}\n`, "image|web|1"],
    ["x: &tag 1\nimage: {repository: web, tag: *tag}", "image|web|1"],
    ["x: &base {name: web}\nimage: {<<: *base, tag: 1}", "image|web|1"],
    ["%YAML 1.1\n---\nimage: {name: web, tag: 010}", "image|web|010"],
    ['a:\n  args: [\n  "x",\n"y"\n  ]\n  image: web:1', "a.image|web|1"],
    ['a:\n  note: "one\n  two"\n  image: web:1', "a.image|web|1"],
  ])("reads %j", (text, pin) => {
    expect(summary(text)).toEqual([pin]);
  });

  it.each([
    "",
    "# image: web:1",
    "image:",
    "image: true",
    "image: 3",
    "image: https://example.com:443/web",
    "image: assets/logo.png",
    "image: Dockerfile",
    "image: a picture of a cat",
    "image: {{ .Values.image }}",
    "image: {pullPolicy: Always}",
    "properties: {image: {type: string}, name: {type: string}, tag: {type: string}}",
    "openAPIV3Schema: {default: {image: web:1}}",
    "dependencies: [{name: redis, version: 1.0.0, repository: oci://r.io/charts}]",
    "source: {repository: https://example.com/a.git, tag: v1}",
    "kind: ImageRepository\nspec: {image: r.io/web}",
  ])("finds none in %j", (text) => {
    expect(summary(text)).toEqual([]);
  });

  it("reads JSON with tabs", () => {
    expect(summary('\t{\n\t"image":\t{"name":"web",\n\t\t"tag":1.10}\n}', ".a.json")).toEqual(["image|web|1.10"]);
  });

  it("names documents and counts lines across them, wherever it saw them before", () => {
    const named = "---\r\nkind: Pod\r\nmetadata: {name: a, namespace: n}\r\nimage:\r\n  name: web\r\n  tag: 1\r\n";
    const other = "---\r\nimage: api:2\r\n";
    const where = (text: string) => readPins("a.yaml", text).pins.map((pin) => `${pin.document}:${pin.line}`);
    expect(where(named + other)).toEqual(["Pod/n/a:6", ":8"]);
    expect(where(other + named)).toEqual([":2", "Pod/n/a:8"]);
    expect(summary(other + named)).toEqual(["image|api|2", "image|web|1"]);
  });
});

describe("unreadable files", () => {
  const nested = (depth: number) => `image: web:1\nx: ${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}`;
  const bomb = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`).join("\n");

  it.each([
    ["a fault in a later document", "image: web:1\n---\na: 1\nb: c: d\n", /^line 4: /],
    ["a code fence", "```yaml\nimage: web:1\n```\n", /^line 1: .*code fence/],
    ["a no-break space", "a:\u00a0b\nimage: web:1\n", /^line 1: .*no-break space/],
    ["a // comment", '// why\n{"image": "web:1"}\nb: 1', /^line 1: .*comments/],
    ["an open quote", 'image: "web:1\n', /^line \d: Missing closing/],
    ["an open list", "a: [1\nimage: web:1\n", /^line \d: /],
    ["conflict markers", "<<<<<<< a\nimage: web:1\n=======\nimage: web:2\n>>>>>>> b\n", /^line 1: /],
    ["an alias with no anchor", "image: *gone", /\*gone/],
    ["one level too many", nested(MAX_YAML_DEPTH + 1), /limit of 200 levels/],
    ["very deep lists", nested(100_000), /limit of 200 levels/],
    ["very deep block lists", `${"- ".repeat(100_000)}image: web:1`, /limit of 200 levels/],
    ["an alias bomb", `image: web:1\na0: &a0 x\n${bomb}`, /aliases expand past the limit/],
  ])("reports %s", (_name, text, problem) => {
    expect(readPins("a.yaml", text)).toEqual({ pins: [], problem: expect.stringMatching(problem) });
  });

  it("reads up to the depth limit", () => {
    expect(summary(nested(MAX_YAML_DEPTH))).toHaveLength(1);
  });

  it("parses text with no trace of a pin only when asked", () => {
    expect(readPins("a.yaml", "a: [")).toEqual({ pins: [] });
    expect(syntaxProblem("a.yaml", "a: [")).toMatch(/^line 1: /);
    expect(syntaxProblem("a.yaml", "# nothing\n")).toBeUndefined();
  });
});

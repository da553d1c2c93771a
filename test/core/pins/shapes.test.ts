import { describe, expect, it } from "vitest";
import { pinChanges } from "../../../service/core/pins/changes.ts";
import { MAX_EMBEDDING } from "../../../service/core/pins/files/embedded.ts";
import { formatOf } from "../../../service/core/pins/files/format.ts";
import { readPins } from "../../../service/core/pins/files/read.ts";

const block = (key: string, text: string) => `${key}: |\n${text.replace(/^(?=.)/gm, "    ")}\n`;
const patch = (name: string, tag: string) =>
  `- target: {kind: Pod, name: ${name}}\n${block("  patch", `- {op: replace, path: /c/0/image, value: "web:${tag}"}`)}`;

function summary(text: string, path = "a.yaml") {
  const { pins, problem } = readPins(path, text);
  expect(problem).toBeUndefined();
  for (const { tag, tagSpan } of pins) if (tag) expect(tagSpan && text.slice(tagSpan.start, tagSpan.end)).toBe(tag);
  return pins.map((pin) => `${pin.line} ${pin.place}|${pin.image}|${pin.tag}${pin.digest && `@${pin.digest}`}`);
}

it.each([
  [
    "kind: OCIRepository\nspec: {url: 'oci://r.io/w', ref: {tag: 1.10, digest: sha256:ab}}",
    "2 spec.ref|r.io/w|1.10@sha256:ab",
  ],
  ["x: 1.10 # highwater: r.io/w", "1 x|r.io/w|1.10"],
  ["x: r.io/w:1 #highwater: w # why", "1 x|r.io/w|1"],
  ["image:\n  tag: 1 # highwater: w", "2 image|w|1"],
  ["kustomize: {images: ['a/old=r.io:50/w:1']}", "1 kustomize.images[old]|r.io:50/w|1"],
  ["kustomize: {images: ['w@sha256:ab']}", "1 kustomize.images[w]|w|@sha256:ab"],
  ["helm:\n  parameters:\n  - {name: a.tag, value: 1}\n  - {name: a.name, value: w}", "3 helm.parameters.a|w|1"],
  [
    "sources: [{repoURL: x, chart: c, helm: {parameters: [{name: image, value: 'w:1'}]}}]",
    "1 sources[c].helm.parameters.image|w|1",
  ],
  ["values: | # why\n\n  a: é\n  image:\n    tag: 1\n", "5 values > image||1"],
  ['d: >-\n  {"a": 1,\n  "image": "w:1"}\n', "3 d > image|w|1"],
  [block("a", `image: [\n---\n${block("b", "x: 1 # highwater: w")}`), "5 a > b > x|w|1"],
  [`patches:\n${patch("a", "1")}`, "4 patches[Pod/a].patch > c.0.image|web|1"],
  [
    block("p", "- {op: add, path: /c/-, value: {name: a, image: 'w:1'}}\n- {op: test, path: /image, value: 'w:0'}"),
    "2 p > c[a].image|w|1",
  ],
  [
    `target: {kind: OCIRepository}\n${block("patch", "- {op: add, path: /spec/ref/tag, value: 1}")}`,
    "3 patch > spec.ref||1",
  ],
])("reads %j", (text, pin) => {
  expect(summary(text)).toEqual([pin]);
  expect(summary(text.replaceAll("\n", "\r\n"))).toEqual([pin]);
  expect(summary(text.replaceAll("\n", "\r"))).toEqual([pin]);
});

it.each([
  "kind: GitRepository\nspec: {ref: {branch: v1}}",
  "kind: OCIRepository\nspec: {ref: {semver: 1.x}}",
  "x: 1 # highwater: see the manual",
  block("run", 'echo "image: web:1" > a\nif [ x ]; then : ; fi: a: b'),
  block("kubectl.kubernetes.io/last-applied-configuration", '{"image": "web:1"}'),
])("finds none in %j", (text) => {
  expect(summary(text)).toEqual([]);
});

describe("Dockerfiles", () => {
  it.each(["Dockerfile", "a/Containerfile", "Dockerfile.dev", "web.Dockerfile", "dockerfile"])("reads %s", (path) => {
    expect(formatOf(path)).toBe("dockerfile");
  });

  it.each(["Dockerfile.dockerignore", "dockerfile.go", "Dockerfiles"])("skips %s", (path) => {
    expect(formatOf(path)).not.toBe("dockerfile");
  });

  it.each([
    ["FROM --platform=$P w:1 AS Build\nFROM build\nFROM scratch", ["1 FROM[build]|w|1"]],
    ["from \\ \r\n# why\r\n  w:1@sha256:ab \\\r\n as a", ["3 FROM[a]|w|1@sha256:ab"]],
    ["# escape=`\nRUN dir c:\\\nFROM `\n w:1", ["4 FROM[]|w|1"]],
    ["ARG V=1\nFROM w:${V}\nFROM ${BASE}\nFROM node AS node", ["1 FROM[]|w|1", "4 FROM[node]|node|"]],
    ["RUN psql <<'SQL'\nFROM users\nSQL\nRUN echo \\\n FROM a:1 ' <<B'\nFROM w:1", ["6 FROM[]|w|1"]],
  ])("reads %j", (text, pins) => {
    expect(summary(text, "Dockerfile")).toEqual(pins);
  });
});

describe("identity", () => {
  type Tree = Record<string, string>;
  function changes(before: Tree, after: Tree) {
    const side = (path: string, text?: string) => (text ? { blob: text, filePins: readPins(path, text) } : undefined);
    const paths = Object.keys({ ...before, ...after });
    return pinChanges(paths.map((path) => ({ path, before: side(path, before[path]), after: side(path, after[path]) })))
      .map((change) => `${change.before?.tag}>${change.after?.tag}`)
      .sort();
  }
  const pod = (tag: string) => `kind: Pod\nmetadata: {name: a}\nimage: web:${tag}\n`;
  const oci = (url: string, tag: string) =>
    `kind: OCIRepository\nmetadata: {name: a}\nspec: {url: "oci://${url}", ref: {tag: ${tag}}}`;
  const argo = (...images: string[]) => `kustomize: {images: ${JSON.stringify(images)}}`;

  it.each<[string, Tree, Tree, string[]]>([
    [
      "reordered patches",
      { "k.yaml": `patches:\n${patch("a", "1")}${patch("b", "5")}` },
      { "k.yaml": `patches:\n${patch("b", "6")}${patch("a", "2")}` },
      ["1>2", "5>6"],
    ],
    [
      "a patch split off",
      { "k.yaml": `patches:\n${block("- patch", pod("2"))}` },
      { "k.yaml": "patches: [{path: p.yaml}]", "p.yaml": pod("1") },
      ["2>1"],
    ],
    [
      "values out of their block",
      { "a.yaml": block("values", "image: w:2") },
      { "a.yaml": "valuesObject: {image: w:1}" },
      ["2>1"],
    ],
    ["a moved source with a new registry", { "a.yaml": oci("a.io/w", "2") }, { "b.yaml": oci("b.io/w", "1") }, ["2>1"]],
    [
      "reordered overrides",
      { "a.yaml": argo("a=w:1", "b=w:5") },
      { "a.yaml": argo("b=r.io/w:6", "a=w:2") },
      ["1>2", "5>6"],
    ],
    [
      "reordered stages",
      { Dockerfile: "FROM w:1 AS a\nFROM w:5 AS b" },
      { Dockerfile: "FROM w:6 AS b\nFROM w:2 AS a" },
      ["1>2", "5>6"],
    ],
    ["a renamed Dockerfile", { Dockerfile: "FROM w:2" }, { "a/Containerfile": "FROM r.io/w:1" }, ["2>1"]],
    ["a renamed marked key", { "a.yaml": "x: 2 # highwater: w" }, { "a.yaml": "y: 1 # highwater: r.io/w" }, ["2>1"]],
    ["a deleted stage", { Dockerfile: "FROM w:1 AS a\nFROM w:5" }, { Dockerfile: "FROM w:5" }, ["1>undefined"]],
  ])("follows %s", (_name, before, after, expected) => {
    expect(changes(before, after)).toEqual(expected);
  });
});

describe("limits", () => {
  const nested = (levels: number): string => (levels ? block("a", nested(levels - 1)) : "image: w:1");
  const bomb = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`).join("\n");

  it("reads up to the limit of nested block scalars", () => {
    expect(summary(nested(MAX_EMBEDDING))).toHaveLength(1);
  });

  it.each([
    ["nested block scalars", nested(300), /^line 6: block scalars .* limit of 5/],
    ["an alias bomb in a block", `x: 1\n${block("a", `image: w:1\na0: &a0 x\n${bomb}`)}`, /^line 2: aliases .* limit/],
    [
      "a block behind many aliases",
      `a: &a |\n  image: w:1\n  b: ${"x".repeat(5000)}\nb: [${"*a,".repeat(2000)}]`,
      /aliases .* limit/,
    ],
    ["deep nesting in a block", block("a", `image: ${"[".repeat(100_000)}`), /limit of 200 levels/],
    ["a long patch path", `- {op: add, path: ${"/a".repeat(100_000)}/image, value: w}`, /limit of 200 levels/],
  ])("names the limit for %s", (_name, text, problem) => {
    expect(readPins("a.yaml", text)).toEqual({ pins: [], problem: expect.stringMatching(problem) });
  });
});

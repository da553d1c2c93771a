import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { placePins } from "../../../service/core/pins/changes.ts";
import { editPins } from "../../../service/core/pins/files/edit.ts";
import { readPins } from "../../../service/core/pins/files/read.ts";
import { decodeText } from "../../../service/core/pins/text.ts";

const [OLD, NEW] = ["a", "b"].map((letter) => `sha256:${letter.repeat(64)}`);
const pinsIn = (path, bytes) => placePins(path, readPins(path, decodeText(bytes)));
const marker = (field) => `# {"$imagepolicy": "apps:web${field}"}`;

/** Gives every pin the value, as one group. */
function edit(path, source, value) {
  const bytes = Buffer.from(source);
  const group = pinsIn(path, bytes).map(({ key, tag, digest }) => ({ key, tag, digest, ...value }));
  expect(group).not.toEqual([]);
  const edited = editPins(path, bytes, [group]);
  return { bytes: Buffer.from(edited.bytes), text: decodeText(edited.bytes), problem: edited.problems[0] };
}

/** `§` stands for the version. The second column is the quote that it needs when YAML would not read it as text. */
const SHAPES = [
  ["image: r.io:50/web:§ # 1.0.0 é\n", ""],
  ['image: "web:§"\n', ""],
  ["c: [{name: a, image: web:§}, {name: b}]\n", ""],
  ["image:\n  repository: web\n  tag:   §   # kept\n", '"'],
  ["image:\n  tag: '§'\n", ""],
  ['image:\n  tag: "§"\n', ""],
  ['image:\n  tag: " § "\n', ""],
  ["image:\n  tag:\n    §\n", '"'],
  ["image:\n  tag: §", '"'],
  ["image: {repository: web, tag: §}\n", '"'],
  ["image: {tag: §,repository: web}\n", '"'],
  ["image: {'tag':§}\n", '"'],
  ["imageTag: §\n", '"'],
  ["images:\n- name: web\n  newTag: §\n", '"'],
  ["a:\n  image: {tag: &v § }\nb:\n  image: {tag: *v }\n", '"'],
  ["a: &a\n  image: web:§\nb:\n  <<: *a\n", ""],
  [`x: § ${marker(":tag")}\n---\ny: r.io/web:§§ ${marker("")}\n`, '"'],
  ["x: § # highwater: r.io/web\n", '"'],
  ["# 😀\nvalues: |\n  a: é\n\n  image:\n    tag: §\n", '"'],
  ["a: |\n  b: |-\n    image: web:§\n", ""],
  ['d: >-\n  {"a": 1,\n  "image": "web:§"}\n', ""],
  ['values: "image: {tag: §}"\n', "'"],
  ['values: "imageTag: §"\n', "'"],
  ["values: 'imageTag: §'\n", '"'],
  ["patch: |\n  - {op: replace, path: /image/tag, value: §}\n", '"'],
  ["kustomize:\n  images:\n  - old=r.io/web:§\n", ""],
  ["helm:\n  parameters:\n  - name: image.tag\n    value: §\n", '"'],
  ['{\n\t"image": {"tag":"§"},\n\t"n": 1.0\n}\n', "", "a.json"],
  ['{"a": "\\"", "values": "image: {tag: §}"}', "'", "a.json"],
  ["FROM --platform=$P web:§ AS build\nRUN echo 1.0.0\n", "", "Dockerfile"],
  ["FROM web:\\\n§\n", "", "Dockerfile"],
].map(([template, quote, path = "a.yaml"]) => ({ template, quote, path }));

/** `§§` is a second place, within a longer string. */
const fill = (template, value, quote = "") => template.replace("§§", value).replace("§", quote + value + quote);
const isText = (value) => ["1.1", "1.2"].every((version) => parse(value, { version }) === value);
const utf16 = (text) => Buffer.from(text, "utf16le");
const ENCODINGS = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\ufeff${text}`),
  (text) => utf16(`\ufeff${text}`),
  (text) => utf16(`\ufeff${text}`).swap16(),
  utf16,
];

describe.each(SHAPES)("$template", ({ template, quote, path }) => {
  it.each([
    ["1.0.0", { tag: "1.1.0" }, "1.1.0", ""],
    ["1.0.0", { tag: "1.10" }, "1.10", quote],
    ["1.0.0", { tag: "1.10", digest: NEW }, `1.10@${NEW}`, ""],
    [`1.0.0@${OLD}`, { digest: NEW }, `1.0.0@${NEW}`, ""],
    [`1.0.0@${OLD}`, { tag: "1.10", digest: "" }, "1.10", quote],
  ])("%s becomes %j", (old, value, text, mark) => {
    expect(edit(path, fill(template, old), value)).toMatchObject({
      text: fill(template, text, mark),
      problem: undefined,
    });
  });
});

const TRICKY = "1 010 08 1_000 1. 1e3 1234e56 1.2E-3 e123456 0x1F 0o17 0b11 2024-01-02 2024-1-2 y NO On true Null";

it.each(TRICKY.split(" "))("quotes %s", (tag) => {
  expect(isText(tag)).toBe(false);
  expect(edit("a.yaml", "image: {tag: v1}", { tag }).text).toBe(`image: {tag: "${tag}"}`);
});

it.each([
  ["a.json", '{"imageTag":1.1}', { tag: "v2" }, '{"imageTag":"v2"}'],
  ["a.json", `{"imageTag" :\n${" ".repeat(40)}1}`, { tag: "v2" }, `{"imageTag" :\n${" ".repeat(40)}"v2"}`],
  ["a.yaml", "imageTag: 1.1", { tag: "1.1.1" }, "imageTag: 1.1.1"],
  ["a.yaml", `image: web@${OLD}`, { digest: NEW }, `image: web@${NEW}`],
  ["a.yaml", `image: {digest: ${OLD}, tag: v1}`, { tag: "2", digest: NEW }, `image: {digest: ${NEW}, tag: "2"}`],
  ["a.yaml", `image: {tag: v1, digest: ${OLD}}`, { tag: "v2", digest: "" }, 'image: {tag: v2, digest: ""}'],
  ["a.yaml", `image: {tag: v1, digest: '${OLD}'}`, { digest: "" }, "image: {tag: v1, digest: ''}"],
  [
    "a.yaml",
    `t: v1 ${marker(":tag")}\nd: ${OLD} ${marker(":digest")}`,
    { tag: "v2", digest: NEW },
    `t: v2 ${marker(":tag")}\nd: ${NEW} ${marker(":digest")}`,
  ],
])("in %s, edits %j", (path, source, value, text) => {
  expect(edit(path, source, value)).toMatchObject({ text, problem: undefined });
});

it.each([
  ['image: "web:\\x31"', { tag: "2" }, /escapes/],
  ["image: r.io/web", { tag: "2" }, /absent/],
  ["imageTag: v1", { tag: "v2\nkind: Secret" }, /no valid tag/],
  ["imageTag: v1", { digest: "sha256:x" }, /no valid tag or digest/],
  ["kind: OCIRepository\nspec: {ref: {tag: v1}}", { digest: NEW }, /belongs in a field/],
  ['image:\n  tag: v1\n  digest: ""\n', { tag: "v2", digest: NEW }, /belongs in a field/],
  [Buffer.from("imageTag: v1 # caf\xe9", "latin1"), { tag: "v2" }, /not valid in its encoding/],
])("leaves %j alone", (source, value, problem) => {
  expect(edit("a.yaml", source, value)).toMatchObject({
    bytes: Buffer.from(source),
    problem: expect.stringMatching(problem),
  });
});

describe("groups", () => {
  const file = (a, b) => `aImage: a:${a}\nbImage: &b b:${b}\ncImage: *b\ndImage: "d:\\x31"\n`;
  const bytes = Buffer.from(file(1, 1));
  const [a, b, c, d] = pinsIn("a.yaml", bytes).map(({ key }) => ({ key, tag: "2", digest: "" }));

  it.each([
    ["a group is made whole or not at all", [[a, d]], file(1, 1), [false]],
    ["an anchor is not changed for one of its pins alone", [[a], [b]], file(2, 1), [true, false]],
    ["nor to two values", [[b], [{ ...c, tag: "3" }], [a]], file(2, 1), [false, false, true]],
    ["groups that share text are made together", [[a, b], [d], [c]], file(2, 2), [true, false, true]],
  ])("%s", (_name, groups, text, made) => {
    const edited = editPins("a.yaml", bytes, groups);
    expect(decodeText(edited.bytes)).toBe(text);
    expect(edited.problems.map((problem) => !problem)).toEqual(made);
  });
});

it("changes only the intended scalars, which read back as the intended text", () => {
  const tags = fc.oneof(
    fc.stringMatching(/^[0-9][0-9._eExob+-]{0,6}$/),
    fc.stringMatching(/^[0-9a-f]{7}$/),
    fc.stringMatching(/^\w[\w.-]{0,12}\w$/),
    fc.constantFrom(...TRICKY.split(" ").filter((tag) => tag !== "true")),
  );
  const digests = fc.constantFrom("", "", OLD, NEW);
  const part = (shapes) =>
    fc.record({ shape: fc.constantFrom(...shapes), had: digests, tag: tags, digest: digests, isEdited: fc.boolean() });
  const files = fc.oneof(
    fc.array(part(SHAPES.filter(({ path }) => path === "a.yaml")), { minLength: 1, maxLength: 4 }),
    fc.tuple(part(SHAPES)),
  );
  const property = fc.property(
    files,
    fc.constantFrom(...ENCODINGS),
    fc.constantFrom("\n", "\r\n"),
    (parts, encode, lineEnd) => {
      const { path } = parts[0].shape;
      const joined = (texts) => encode(texts.join("\n---\n").replaceAll("\n", lineEnd));
      const version = (tag, digest) => (digest ? `${tag}@${digest}` : tag);
      const before = parts.map(({ shape, had }) => fill(shape.template, version("v0.0.0", had)));
      const pins = pinsIn(path, joined(before));
      const rest = [...pins];
      const groups = parts.flatMap(({ tag, digest, isEdited }, index) => {
        const own = rest.splice(0, readPins(path, before[index]).pins.length);
        return isEdited ? [own.map(({ key }) => ({ key, tag, digest }))] : [];
      });
      const after = parts.map(({ shape, tag, digest, isEdited }, index) => {
        if (!isEdited) return before[index];
        const value = version(tag, digest);
        // Go's parsers, which clusters use, skip underscores in an exponent too.
        const isNumberInGo = /^\d[\d_]*(\.[\d_]*)?e[-+]?[\d_]+$/i.test(value);
        return fill(shape.template, value, isText(value) && !isNumberInGo ? "" : shape.quote);
      });

      const edited = editPins(path, joined(before), groups);
      expect(edited.problems.filter(Boolean)).toEqual([]);
      expect(decodeText(edited.bytes)).toBe(decodeText(joined(after)));
      expect(joined(after).equals(edited.bytes)).toBe(true);
      const wanted = new Map(groups.flat().map((it) => [it.key, it]));
      expect(pinsIn(path, edited.bytes)).toEqual(pins.map((pin) => ({ ...pin, ...wanted.get(pin.key) })));
    },
  );
  fc.assert(property, { seed: 7, numRuns: 300 });
});

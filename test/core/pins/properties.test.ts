import fc from "fast-check";
import { expect, it } from "vitest";
import { stringify } from "yaml";
import { pinChanges } from "../../../service/core/pins/changes.ts";
import { readPins } from "../../../service/core/pins/files/read.ts";
import { readPinsWithoutParsing } from "../../../service/core/pins/files/shortcut.ts";

const read = (text: string) => readPins("a.yaml", text);
const plainTag = fc.stringMatching(/^v?\d{1,3}(\.\d{1,2}){0,2}(-rc\d)?$/);
const oddTag = fc.oneof(
  fc.constantFrom(
    "",
    "null",
    "~",
    "true",
    "1.png",
    "1 # x",
    "1:",
    "a/b",
    "${T}",
    "sha256:ab",
    "1@sha256:cd",
    "1\nb: 2",
  ),
  fc.string({ unit: fc.constantFrom(..."1a.-+_:@'\" ,}#*&"), maxLength: 4 }),
);

const LAYOUTS = [
  "image: r.io:5000/web:TAG",
  "image: 'web:TAG@sha256:ab'",
  'image: {repository: web, tag: "TAG", digest: sha256:TAG}',
  "image:\r\n  name: web\r\n  version: TAG\r\n",
  "imageTag: TAG",
  "images:\n- name: web\n  newTag: TAG",
  'x: TAG # {"$imagepolicy": "ns:web:tag"}',
  'x: web:TAG # {"$imagepolicy": "ns:web"}',
  'metadata:\n  name: TAG # {"$imagepolicy": "ns:web:tag"}',
  "image: {name: web, tag: &t TAG}\nlist: [{name: *t, image: api:1}]",
  "image: >-\n  web:TAG",
  "replicas: TAG",
  "x: TAG # highwater: acme/web",
  "kind: OCIRepository\nspec:\n  url: oci://r.io/web\n  ref:\n    tag: TAG",
  "kustomize:\n  images:\n  - web=r.io/web:TAG",
  "helm:\n  parameters:\n  - name: image.tag\n    value: TAG",
  "values: |\r\n  a: >\r\n    image: web:TAG\r\n  imageTag: TAG\r\n",
  "a: &a |\n  image: web:TAG\nb: [{name: *a, image: api:1}]",
  "patch: |\n  - op: add\n    path: /image/tag\n    value: TAG",
  `patch: '[{"op": "add", "path": "/image", "value": "web:TAG"}]'`,
  "- target:\n    labelSelector: TAG # highwater: web\n  patch: 'image: api:1'",
  "kind: ImagePolicy\nmetadata: {name: a}\nspec:\n  filterTags:\n    pattern: TAG # highwater: web",
];

it("reads an edit as a full parse does, or not at all", () => {
  const tag = fc.oneof({ arbitrary: plainTag, weight: 4 }, { arbitrary: oddTag, weight: 1 });
  const documents = fc.array(fc.tuple(fc.constantFrom(...LAYOUTS), tag, fc.option(tag)), {
    minLength: 1,
    maxLength: 3,
  });
  let shortcuts = 0;
  fc.assert(
    fc.property(documents, (parts) => {
      const old = parts.map(([layout, from]) => layout.replaceAll("TAG", () => from)).join("\n---\n");
      const text = parts.map(([layout, from, to]) => layout.replaceAll("TAG", () => to ?? from)).join("\n---\n");
      const filePins = readPinsWithoutParsing({ text: old, filePins: read(old) }, text);
      if (!filePins) return;
      shortcuts++;
      expect(filePins).toEqual(read(text));
    }),
    { seed: 1, numRuns: 2000 },
  );
  expect(shortcuts).toBeGreaterThan(300);
});

it("reads an edit of a Dockerfile as a full parse does, or not at all", () => {
  const file = (tag: string) => `FROM \\\n  web:${tag} AS a\nFROM a\nfrom api:${tag}@sha256:ab\n`;
  fc.assert(
    fc.property(plainTag, plainTag, oddTag, (from, to, odd) => {
      const before = { text: file(from), filePins: readPins("Dockerfile", file(from)) };
      expect(readPinsWithoutParsing(before, file(to))).toEqual(readPins("Dockerfile", file(to)));
      expect([undefined, readPins("Dockerfile", file(odd))]).toContainEqual(readPinsWithoutParsing(before, file(odd)));
    }),
    { seed: 1, numRuns: 200 },
  );
});

it("finds no change in a reformatted and reordered file", () => {
  const image = fc.oneof(
    plainTag.map((tag) => `r.io/web:${tag}`),
    fc.record({ repository: fc.constantFrom("web", "acme/api"), tag: plainTag }),
  );
  const documents = fc.array(fc.array(image, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 3 });
  const style = fc.record({
    indent: fc.integer({ min: 2, max: 6 }),
    indentSeq: fc.boolean(),
    collectionStyle: fc.constantFrom("block", "flow"),
    defaultStringType: fc.constantFrom("PLAIN", "QUOTE_SINGLE", "QUOTE_DOUBLE"),
    sortMapEntries: fc.boolean(),
  });
  fc.assert(
    fc.property(documents, style, fc.constantFrom("\n", "\r\n"), (images, options, lineEnd) => {
      const pods = images.map((list, n) => ({
        metadata: { name: `pod${n}` },
        containers: list.map((value, m) => ({ name: `c${m}`, image: value })),
        kind: "OCIRepository",
        spec: { url: "oci://r.io/chart", ref: { tag: `1.${n}0` } },
        kustomize: { images: ["job=r.io/job:1.10"] },
        helm: { parameters: [{ name: "image.tag", value: "2.10" }], values: stringify({ image: list[0] }) },
        patch: stringify([{ op: "replace", path: "/spec/image", value: list[0] }]),
      }));
      const before = read(pods.map((pod) => stringify(pod)).join("---\n"));
      const restyled = pods
        .toReversed()
        .map((pod) => stringify({ ...pod, containers: pod.containers.toReversed() }, options));
      const after = read(restyled.join("# next\n---\n").replaceAll("\n", lineEnd));
      expect(before.pins).toHaveLength(images.flat().length + 5 * images.length);
      const file = { path: "a.yaml", before: { blob: "1", filePins: before }, after: { blob: "2", filePins: after } };
      expect(pinChanges([file])).toEqual([]);
    }),
    { seed: 1, numRuns: 200 },
  );
});

import { expect, it } from "vitest";
import { pinChanges, placePins } from "../../../service/core/pins/changes.ts";
import { readPins } from "../../../service/core/pins/files/read.ts";
import type { PlacedPin } from "../../../service/core/pins/types.ts";

type Tree = Record<string, string>;

function changes(before: Tree, after: Tree) {
  const side = (path: string, text?: string) =>
    text === undefined ? undefined : { blob: text, filePins: readPins(path, text) };
  const files = Object.keys({ ...before, ...after })
    .filter((path) => before[path] !== after[path])
    .map((path) => ({ path, before: side(path, before[path]), after: side(path, after[path]) }));
  const show = (pin?: PlacedPin) => (pin ? `${pin.file.replace(".yaml", "")} ${pin.image}:${pin.tag}` : "none");
  return pinChanges(files)
    .map((change) => `${show(change.before)} > ${show(change.after)}`)
    .sort();
}

const pod = (name: string, image: string) => `---\nkind: Pod\nmetadata: {name: ${name}}\nimage: ${image}\n`;
const marked = (image: string) => `image: ${image} # {"$imagepolicy": "ns:p"}`;

it.each([
  ["a new tag", "image: w:1", "image: w:2", ["a w:1 > a w:2"]],
  ["requoting and a new line", "image: w:1", "\nimage: 'w:1'", []],
  ["a string turned map", "image: w:1", "image: {repository: w, tag: 1}", []],
  ["reordered documents", pod("x", "w:1") + pod("y", "w:2"), pod("y", "w:2") + pod("x", "w:1"), []],
  [
    "reordered equals",
    "[{image: w:1}, {image: w:2}]",
    "[{image: w:2}, {image: w:3}]",
    ["a w:1 > a w:3", "a w:2 > a w:2"],
  ],
  ["a marker gained", "image: w:1", marked("w:1"), ["a w:1 > a w:1"]],
  ["another registry", "image: a.io/w:2", "image: b.io/x/w:1", ["a a.io/w:2 > a b.io/x/w:1"]],
  ["another image", "image: w:2", "image: x:1", ["a w:2 > none", "none > a x:1"]],
  ["another image under one marker", marked("w:2"), marked("x:1"), ["a w:2 > a x:1"]],
  ["a name gained", "image: {tag: 2}", "image: {name: w, tag: 1}", ["a :2 > a w:1"]],
  ["one other place", "x: {image: w:2}", "y: {image: w:1}", ["a w:2 > a w:1"]],
  [
    "two other places",
    "x: {image: w:2}",
    "y: {image: w:1}\nz: {image: w:3}",
    ["a w:2 > none", "none > a w:1", "none > a w:3"],
  ],
])("follows %s in one file", (_name, before, after, expected) => {
  expect(changes({ "a.yaml": before }, { "a.yaml": after })).toEqual(expected);
});

it.each<[string, Tree, Tree, string[]]>([
  ["a rename with an edit", { "a.yaml": "image: w:2" }, { "b.yaml": "image: w:1" }, ["a w:2 > b w:1"]],
  ["a copy", { "a.yaml": pod("x", "w:2") }, { "a.yaml": pod("x", "w:2"), "b.yaml": pod("x", "w:1") }, ["none > b w:1"]],
  [
    "twins, one of which takes the other's content",
    { "dev/a.yaml": "image: w:2", "prod/a.yaml": "image: w:1" },
    { "x/prod/a.yaml": "image: w:2", "x/dev/a.yaml": "image: w:3" },
    ["dev/a w:2 > x/dev/a w:3", "prod/a w:1 > x/prod/a w:2"],
  ],
  [
    "identical twins",
    { "dev/a.yaml": "image: w:1", "prod/a.yaml": "image: w:1" },
    { "a-prod.yaml": "image: w:1", "a-dev.yaml": "image: w:1" },
    ["dev/a w:1 > a-dev w:1", "prod/a w:1 > a-prod w:1"],
  ],
  [
    "a document into another file",
    { "a.yaml": pod("x", "w:2") + pod("y", "v:1"), "b.yaml": pod("z", "u:1") },
    { "a.yaml": pod("y", "v:1"), "b.yaml": pod("z", "u:1") + pod("x", "w:1") },
    ["a w:2 > b w:1"],
  ],
  [
    "a split file",
    { "a.yaml": pod("x", "w:2") + pod("y", "w:5") },
    { "b.yaml": pod("y", "w:4"), "c.yaml": pod("x", "w:1") },
    ["a w:2 > c w:1", "a w:5 > b w:4"],
  ],
  [
    "one chart's values replaced by another's",
    { "x/values.yaml": "image: {tag: 5}" },
    { "y/values.yaml": "image: {tag: 1}" },
    ["none > y/values :1", "x/values :5 > none"],
  ],
])("follows %s", (_name, before, after, expected) => {
  expect(changes(before, after)).toEqual(expected);
});

it("keeps thousands of moved twins apart", () => {
  const names = Array.from({ length: 2500 }, (_, n) => `r${n % 50}/e${Math.floor(n / 50)}/a`);
  const tree = (list: string[], root: string, tag: number) =>
    Object.fromEntries(list.map((name) => [`${root}/${name}.yaml`, `image: w:${tag}`]));
  expect(changes(tree(names, "old", 1), tree(names.toReversed(), "new", 2))).toEqual(
    names.map((name) => `old/${name} w:1 > new/${name} w:2`).sort(),
  );
});

it("gives equal pins keys of their own", () => {
  const pins = placePins("a.yaml", readPins("a.yaml", "[{image: a.io/w:1}, {image: b.io/w:1}]"));
  expect(new Set(pins.map((pin) => pin.key)).size).toBe(2);
});

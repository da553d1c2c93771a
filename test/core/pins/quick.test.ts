import fc from "fast-check";
import { expect, it } from "vitest";
import { pairedChanges, pinChanges } from "../../../service/core/pins/changes.ts";
import { changesInPlace } from "../../../service/core/pins/in-place.ts";
import { parseFast } from "../../../service/core/pins/yaml/quick-tree.ts";
import { AliasBudget, parseFull } from "../../../service/core/pins/yaml/tree.ts";

const PARTS = [
  "a: b\n",
  "e: one\n  --- two\ng: 'one\n  ---\n  two'\n",
  "d: |-\n  one\n  ---\n  two\n",
  "---\n# note\nk: 'it''s' # c\n",
  'image: "w\\u0041b:1" # {"$imagepolicy": "a:b"}\n',
  "l:\n- a\n- b: c\n  d:\n  e:  # none\n- - ~\n",
  "m:\n  n:\n    o: one\n      two\n  p: null\n",
  "f: {a: 1, b: [x, 'y', {c: d}], e: } # c\n",
  'j: [\n  "a", # c\n  {"b":1}\n ]\n',
  "s: | # c\n  one\n\n    two\n  # three\n",
  "t:\n  - >-\n    one\n    two\n\n     three\n  - k: |+\n      x\n\n",
  "x: &x\n  a: &y 1\nz:\n  <<: *x\n  b: *y\n",
  "q: \"one\n  two\n\n  three\"\nr: 'a\n  b'\n",
  "h: {{ .Values.tag }}\n",
  "w:\r\n  a: |\r\n    b\r\n  c: d # e\r\n",
  '{"a": {"b": [1, "c"]},\n "d": null}\n',
  "u: &u {a: 1}\nv:\n  !!merge <<: *u\n  b.{{ .Name }}: >\n    c\n",
  'y: "one,\\\n  two,\\\n  three"\n',
  "- a: 1\n  b: 2\n- c\n",
];
const SLIPS = [
  "",
  ..." \n\t-:?#,[]{}&*!|>'\"%@\\a1",
  ": ",
  "- ",
  "? ",
  "\n ",
  "\n  ",
  "  ",
  " #",
  "&x ",
  "*x",
  "---",
  "\n ---",
  " ---\n",
  "\r\n",
];

/** Nothing reads where a block scalar ends. */
const shown = (trees: unknown) =>
  JSON.stringify(trees, (_, value) => {
    if (value instanceof Map) return [...value];
    return value?.block ? { ...value, source: value.source.start } : value;
  });

it("builds the same trees with either parser, or leaves the text to the thorough one", () => {
  const slip = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom(...SLIPS));
  const parts = fc.array(fc.constantFrom(...PARTS), { minLength: 1, maxLength: 3 });
  let quick = 0;
  fc.assert(
    fc.property(parts, fc.array(slip, { maxLength: 3 }), (chosen, slips) => {
      let text = chosen.join("");
      for (const [place, dropped, added] of slips) {
        const at = place % (text.length + 1);
        text = text.slice(0, at) + added + text.slice(at + dropped);
      }
      const [budget, thoroughBudget] = [new AliasBudget(), new AliasBudget()];
      const trees = parseFast(text, budget);
      if (!trees) return;
      quick++;
      expect(shown(trees), text).toBe(shown([...parseFull(text, thoroughBudget)]));
      expect(budget.spent).toBe(thoroughBudget.spent);
    }),
    { seed: 1, numRuns: 5000 },
  );
  expect(quick).toBeGreaterThan(1000);
});

it.each(PARTS)("reads everyday syntax the quick way: %j", (text) => {
  expect(parseFast(text, new AliasBudget())).toHaveLength(1);
});

it("finds the same changes in place as by pairing", () => {
  const of = fc.constantFrom<string[]>;
  const pin = fc.record({
    document: of("", "A//a"),
    place: of("x", "y"),
    image: of("", "web", "r.io/web", "api"),
    tag: of("1", "2"),
    digest: of("", "sha256:a"),
    marker: fc.constantFrom(undefined, "a:b"),
    line: fc.nat(9),
  });
  const file = fc.tuple(fc.array(fc.tuple(pin, of("1", "2", "3")), { maxLength: 4 }), of("both", "both", "old", "new"));
  let shortcuts = 0;
  fc.assert(
    fc.property(fc.array(file, { maxLength: 3 }), (drawn) => {
      const files = drawn.map(([pins, sides], index) => {
        const [before, after] = [pins.map(([it]) => it), pins.map(([it, tag]) => ({ ...it, tag }))];
        if (sides === "both" && changesInPlace("f", before, after)?.length) shortcuts++;
        return {
          path: `${index}.yaml`,
          before: sides === "new" ? undefined : { blob: "a", filePins: { pins: before } },
          after: sides === "old" ? undefined : { blob: "b", filePins: { pins: after } },
        };
      });
      expect(pinChanges(files)).toEqual(pairedChanges(files, new Map()));
    }),
    { seed: 1, numRuns: 2000 },
  );
  expect(shortcuts).toBeGreaterThan(300);
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { placePins } from "../../../service/core/pins/changes.ts";
import { readPins } from "../../../service/core/pins/files/read.ts";
import { SEEDED } from "../../support/fuzz.ts";
import { manifest } from "../../support/repo.ts";
import { PERSON, Story } from "../../support/story.ts";

const linesIn = (ledger) =>
  Object.fromEntries(ledger.latestEvents().flatMap((it) => (it.deleted ? [] : [[it.pin.key, ledger.lineOf(it)]])));
const linesOf = (path, text) =>
  Object.fromEntries(placePins(path, readPins(path, text)).map(({ key, line }) => [key, line]));

test("a commit that changes only tags stores no shift, and one more line stores one run for any number of pins", () => {
  const tags = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`app${n}`, "1.0.0"]));
  const story = new Story().lands(PERSON, { "a.yaml": manifest(tags) });
  expect(story.step(PERSON, { "a.yaml": manifest({ ...tags, app7: "1.1.0" }) }).shifts).toEqual([]);
  expect(story.step(PERSON, { "a.yaml": `# Note\n${manifest(tags)}` }).shifts).toEqual([
    { file: "a.yaml", runs: [[7, 1]] },
  ]);
});

test("pins that shared a line get their own when the file is laid out", () => {
  const containers = ["cart", "search"].map((name) => ({ name, image: `shop/${name}:1.0.0` }));
  const pod = { kind: "Pod", metadata: { name: "app" }, spec: { containers } };
  const story = new Story().lands(PERSON, { "a.json": JSON.stringify(pod) });
  story.lands(PERSON, { "a.json": JSON.stringify(pod, null, 2) });
  expect(Object.values(linesIn(story.ledger))).toEqual([10, 14]);
});

const container = fc.record({
  name: fc.constantFrom("a", "b", "c", "d"),
  tag: fc.constantFrom("1.0.0", "1.0.0", "1.0.0", "1.1.0"),
  gap: fc.nat(2),
});
const file = fc.array(container, { maxLength: 6 }).map((containers) => {
  const items = containers.map(
    ({ name, tag, gap }) => `${"\n".repeat(gap)}  - {name: ${name}, image: x/${name}:${tag}}\n`,
  );
  return `kind: Pod\nmetadata: {name: app}\nspec:\n  containers:\n${items.join("")}`;
});

test("after any edits, each pin is on the line that the file shows, also on a fork from an earlier commit", () => {
  fc.assert(
    fc.property(fc.array(file, { minLength: 2, maxLength: 8 }), (texts) => {
      const story = new Story();
      for (const text of texts) {
        expect(linesIn(story.lands(PERSON, { "a.yaml": text }).ledger)).toEqual(linesOf("a.yaml", text));
      }
      for (const [index, text] of texts.entries()) {
        expect(linesIn(story.ledger.fork(index + 1))).toEqual(linesOf("a.yaml", text));
      }
    }),
    SEEDED,
  );
});

import fc from "fast-check";
import { expect, it } from "vitest";
import { staysUnparsed, UNPARSED } from "../../../service/core/pins/files/prefilter.ts";
import { readPins } from "../../../service/core/pins/files/read.ts";

const versionOf = (text: string) => ({ text, filePins: readPins("a.yaml", text) });
const FILLER = "replicas: 1\n".repeat(60);

it("searches an edited file as it would a new one", () => {
  // Halves of matches, and the white space and long lines that may come between them.
  const piece = fc.constantFrom("name:", "tag", ":", "ima", "ge", "s", "/a", ":1", "x", " ", "\n", "\r\n");
  const gap = fc.tuple(fc.constantFrom(" ", "\n", " \n", "x"), fc.nat(600)).map(([it, count]) => it.repeat(count));
  const part = fc.oneof({ arbitrary: piece, weight: 4 }, { arbitrary: gap, weight: 1 }, fc.constant(FILLER));
  const parts = fc.array(part, { maxLength: 4 }).map((it) => it.join(""));
  const outcomes = { stays: 0, matches: 0 };
  fc.assert(
    fc.property(parts, parts, parts, parts, (head, from, to, tail) => {
      const [before, text] = [versionOf(head + from + tail), head + to + tail];
      if (before.filePins !== UNPARSED) return;
      const stays = readPins("a.yaml", text) === UNPARSED;
      outcomes[stays ? "stays" : "matches"]++;
      expect(staysUnparsed(before, text)).toBe(stays);
    }),
    { seed: 1, numRuns: 5000 },
  );
  expect(Math.min(outcomes.stays, outcomes.matches)).toBeGreaterThan(50);
});

it.each([
  ["above", `- name:${" \n".repeat(400)}`, "gat", "tag", "\n"],
  ["below", "- ", "mane:", "name:", `${" \n".repeat(400)}tag\n`],
])("sees a match that goes on far %s the edit", (_, head, from, to, tail) => {
  const before = versionOf(FILLER + head + from + tail + FILLER);
  expect(staysUnparsed(before, `${before.text}a: b\n`)).toBe(true);
  expect(staysUnparsed(before, FILLER + head + to + tail + FILLER)).toBe(false);
});

it("does not pass over an edit of a file that was parsed", () => {
  const before = versionOf(`image: always\n${FILLER}`);
  expect(before.filePins).toEqual({ pins: [] });
  expect(staysUnparsed(before, `${before.text}a: b\n`)).toBe(false);
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { declarationInOptions, rollbackMessageOf } from "../../service/core/ledger/declaration.ts";
import { imageName, imageOwner, imageRegistry, parseReference } from "../../service/core/pins/image.ts";
import { compareTags } from "../../service/core/tags/auto.ts";
import { SEEDED, soup } from "../support/fuzz.ts";

const messageOf = (message) => rollbackMessageOf({ message, author: { name: "", email: "" }, parents: [] });
const MANY = { ...SEEDED, numRuns: 3000 };
const TAG = ["v", "0", "1", "10", ".", "-", "_", "+", "rc", "main", "20240131", "a1b2c3d", "9".repeat(30), "@sha256:"];
const IMAGE = ["app", "example.test", "/", ":", "5000", "@", "sha256:ab", "{{", "}}", "${", "}", "$(", ")", "oci://"];
const MESSAGE = ["Rollback:", "rollback=", " ", "\t", "\n", "\r", 'Revert "', "This reverts commit ", "abcdef1", "why"];

test("two tags compare the same way from either side", () => {
  const property = fc.property(soup(...TAG), soup(...TAG), soup(...TAG), (start, a, b) => {
    const forth = compareTags(start + a, start + b);
    expect(compareTags(start + b, start + a)).toBe({ up: "down", down: "up" }[forth] ?? forth);
  });
  fc.assert(property, MANY);
});

test("the parts of an image stand where the parser says", () => {
  const property = fc.property(soup(...IMAGE), (text) => {
    const { image = "", tag, digest } = parseReference(text) ?? {};
    for (const part of [tag, digest]) if (part) expect(text.slice(part.at, part.at + part.text.length)).toBe(part.text);
    for (const part of [image, imageName(image), imageOwner(image), imageRegistry(image)]) expect(text).toContain(part);
  });
  fc.assert(property, MANY);
});

test("a declaration has a reason of one line, and needs its words", () => {
  const property = fc.property(soup(...MESSAGE), (text) => {
    const said = messageOf(text);
    for (const reason of [said?.reason, said?.subject?.text]) expect(reason ?? "none").toMatch(/^[^\n]{1,500}$/);
    if (!/roll|revert/i.test(text)) expect(said).toBeUndefined();
    if (!/^rollback=\s*\S/.test(text)) expect(declarationInOptions([text])).toBeUndefined();
  });
  fc.assert(property, MANY);
});

test("long runs of one piece do not stall a parser", () => {
  for (const piece of [...TAG, ...IMAGE, ...MESSAGE, "1.", "a-", "a/"]) {
    for (const length of [1000, 60_000]) {
      const text = `${piece.repeat(length / piece.length)}!`;
      expect(parseReference(text)).toBeUndefined();
      expect(compareTags(`${text}1`, `${text}2`)).toBeTypeOf("string");
      expect(messageOf(text)?.reason?.length ?? 0).toBeLessThanOrEqual(500);
    }
  }
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { parseCommit } from "../../../service/infra/git/commit.ts";
import { DiffReader } from "../../../service/infra/git/diff-reader.ts";
import { ObjectReader } from "../../../service/infra/git/object-reader.ts";
import { bytes, chunked, cuts, edits, id, mutated, SEEDED, soup } from "../../support/fuzz.ts";

const MAX_BYTES = 100;
const NEXT = Buffer.from("the next answer");

function read(reader, chunks) {
  for (const [index, chunk] of chunks.entries()) {
    const rest = reader.feed(chunk);
    if (rest) return { answer: reader.answer(), rest: Buffer.concat([rest, ...chunks.slice(index + 1)]) };
  }
  return { answer: reader.answer() };
}

const objects = fc
  .array(fc.option(fc.record({ id, content: bytes() }), { nil: undefined }), { minLength: 1 })
  .map((all) => ({
    reader: () => new ObjectReader(all.length, MAX_BYTES),
    output: Buffer.concat(
      all
        .flatMap((it) => (it ? [`${it.id} blob ${it.content.length}\n`, it.content, "\n"] : ["abc missing\n"]))
        .map((it) => Buffer.from(it)),
    ),
    answer: all.map(
      (it) =>
        it && {
          id: it.id,
          type: "blob",
          size: it.content.length,
          content: it.content.length > MAX_BYTES ? undefined : it.content,
        },
    ),
  }));

const path = soup("a", "/", "\n", " ", ":", "é").filter((it) => it !== "" && !it.includes("\0"));
const change = fc.record({ path, before: id, after: id }).filter(({ before, after }) => before !== after);
const diffs = fc.array(fc.array(change, { maxLength: 3 }), { minLength: 1, maxLength: 4 }).map((all) => ({
  reader: () => new DiffReader(all.length),
  output: Buffer.from(
    all
      .map((diff) => `${diff.map((it) => `:100644 100755 ${it.before} ${it.after} M\0${it.path}\0`).join("")}\n`)
      .join(""),
  ),
  answer: all,
}));

for (const [name, cases] of Object.entries({ objects, diffs })) {
  test(`${name} are read right however they are cut`, () => {
    const property = fc.property(cases, cuts, ({ reader, output, answer }, places) => {
      expect(read(reader(), chunked(Buffer.concat([output, NEXT]), places))).toEqual({ answer, rest: NEXT });
    });
    fc.assert(property, SEEDED);
  });

  test(`damaged ${name} read the same in chunks as whole`, () => {
    const property = fc.property(cases, edits, bytes(), cuts, ({ reader, output }, changes, garbage, places) => {
      for (const data of [mutated(output, changes), garbage]) {
        expect(read(reader(), chunked(data, places))).toEqual(read(reader(), [data]));
      }
    });
    fc.assert(property, SEEDED);
  });
}

test("any commit has ids for parents, and a time that a date can hold", () => {
  const parent = `parent ${"a".repeat(40)}\n`;
  const text = soup(
    parent,
    "parent ",
    "author ",
    "\ncommitter a <b> ",
    "<",
    ">",
    "\n",
    "\n\n",
    "-1",
    "9".repeat(17),
    "9".repeat(400),
  );
  const property = fc.property(text, (content) => {
    const { parents, time } = parseCommit("id", Buffer.from(`tree x\n${content}`));
    for (const it of parents) expect(it).toMatch(/^[0-9a-f]{40,64}$/);
    expect(new Date(time).toISOString()).toMatch(/^\d{4}-/);
  });
  fc.assert(property, { ...SEEDED, numRuns: 2000 });
});

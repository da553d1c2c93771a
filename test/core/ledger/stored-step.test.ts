import fc from "fast-check";
import { expect, test } from "vitest";
import { derivedPart, joinStep, splitStep, withJudgedDeclarations } from "../../../service/core/ledger/stored-step.ts";
import { SEEDED } from "../../support/fuzz.ts";

const pin = (key, tag = "1.0.0") => ({ file: "a.yaml", key, image: "web", tag, digest: "", line: 1 });
const writer = { name: "flux", email: "flux@example.test", pusher: "flux-eu" };
const stored = (value) => JSON.parse(JSON.stringify(value));
const some = (fields) => fc.record(fields, { requiredKeys: [] });

const change = fc.record({
  sides: fc.subarray(["before", "after"], { minLength: 1 }),
  rest: some({
    declared: fc.string(),
    declaredBy: fc.string(),
    writer: fc.constant(writer),
    waited: fc.constant(true),
  }),
});
const steps = fc
  .tuple(
    fc.array(change, { maxLength: 4 }),
    some({
      seen: fc.constant(true),
      unjudged: fc.constant(true),
      declared: fc.string(),
      policy: fc.constant({ blob: "b", text: "mode: warn" }),
      unreadable: fc.constant([{ file: "b.yaml", problem: "broken" }]),
    }),
  )
  .map(([changes, rest]) => ({
    ...{ commit: "c", writer, time: 5, ...rest },
    changes: changes.map(({ sides, rest }, n) => ({
      ...Object.fromEntries(sides.map((it) => [it, pin(`k${n}`)])),
      ...rest,
    })),
  }));

test("a step is the same after it has been split, stored and joined", () => {
  const property = fc.property(steps, (step) => {
    const { observed, derived } = stored(splitStep(step));
    expect(joinStep(observed, derived)).toEqual(step);
  });
  fc.assert(property, SEEDED);
});

/** The step, once a later reader has found these changes in its commit. */
const rereadAs = (step, changes) =>
  joinStep(stored(splitStep({ commit: "c", writer, time: 5, ...step }).observed), { changes });

test("a label stays with its own pin when a later reader finds more", () => {
  const labelled = { before: pin("web", "2.0.0"), after: pin("web") };
  const found = { before: pin("chart", "2.0.0"), after: pin("chart") };
  const step = { seen: true, changes: [{ ...labelled, declared: "the label", declaredBy: "oncall" }] };
  expect(rereadAs(step, [found, labelled])).toMatchObject({ writer, time: 5, seen: true });
  expect(rereadAs(step, [found, labelled]).changes).toEqual([
    found,
    { ...labelled, declared: "the label", declaredBy: "oncall" },
  ]);
});

test("a declaration in history is the reader's, and one in a push that the gate saw is kept", () => {
  const plain = { before: pin("web", "2.0.0"), after: pin("web") };
  const changes = [{ ...plain, declared: "it crashes" }];
  expect(rereadAs({ changes }, [plain]).changes).toEqual([plain]);
  expect(rereadAs({ changes, seen: true }, [plain]).changes).toEqual(changes);
});

test("a reread declares only the changes of a seen push that it is the first to find, and the next keeps that", () => {
  const [judged, found] = ["web", "chart"].map((key) => ({ before: pin(key, "2.0.0"), after: pin(key) }));
  const step = { seen: true, changes: [judged] };
  const readWith = (declared, known) => {
    const changes = [judged, found].map((it) => ({ ...it, declared }));
    return rereadAs(step, derivedPart(withJudgedDeclarations({ changes }, known)).changes);
  };
  const first = readWith("a revert", step);
  expect(first.changes).toEqual([judged, { ...found, declared: "a revert" }]);
  expect(readWith(undefined, first)).toEqual(first);
});

test("a pin that takes a deleted one's address does not take its declaration", () => {
  const changes = [{ before: pin("web"), declared: "gone" }, { after: pin("web") }];
  expect(rereadAs({ changes, seen: true }, [{ before: pin("web") }, { after: pin("web") }]).changes).toEqual(changes);
});

test("the message of the service's own commit never declares", () => {
  const plain = { before: pin("web", "2.0.0"), after: pin("web") };
  const step = { autocommit: true, changes: [{ ...plain, writer }] };
  expect(rereadAs(step, [{ ...plain, declared: "quoted" }]).changes).toEqual([{ ...plain, writer }]);
});

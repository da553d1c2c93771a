import { hash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { CommitGraph } from "../../../service/core/evidence/commit-graph.ts";
import { SEEDED } from "../../support/fuzz.ts";

const idOf = (index) => hash("sha1", String(index));

test("ancestry, distance and the default branch agree with a plain search, on any history", () => {
  const histories = fc.array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 1, maxLength: 14, size: "max" });
  fc.assert(
    fc.property(histories, fc.nat(), (drawn, tip) => {
      const graph = new CommitGraph();
      const reached = [];
      for (const [index, picks] of drawn.entries()) {
        const parents = index === 0 ? [] : picks.map((pick) => pick % index);
        graph.add(idOf(index), parents.map(idOf));
        reached.push(new Set([index, ...parents.flatMap((parent) => [...reached[parent]])]));
      }
      graph.markDefault(idOf(tip % drawn.length));
      for (const a of drawn.keys()) {
        expect(graph.find(idOf(a).slice(0, 9))).toMatchObject([{ isOnDefault: reached[tip % drawn.length].has(a) }]);
        for (const b of drawn.keys()) {
          const order = a === b ? "same" : reached[b].has(a) ? "up" : reached[a].has(b) ? "down" : "unordered";
          expect(graph.ancestry(idOf(a), idOf(b))).toBe(order);
          expect(graph.distance(idOf(a), idOf(b))).toBe([...reached[b]].filter((it) => !reached[a].has(it)).length);
        }
      }
    }),
    { ...SEEDED, numRuns: 100 },
  );
});

test("a short hash finds every commit that starts with it", () => {
  const graph = new CommitGraph();
  for (const start of ["abc12340", "abc1234f"]) graph.add(start.padEnd(40, "0"), []);
  expect(["abc1234", "abc1234f", "abc1235"].map((it) => graph.find(it).length)).toEqual([2, 1, 0]);
  expect(graph.ancestry("abc12340".padEnd(40, "0"), idOf(1))).toBeUndefined();
});

test("the revision rises only when a watched answer changes", () => {
  const graph = new CommitGraph();
  graph.watch(idOf(2));
  graph.add(idOf(1), []);
  graph.markDefault(idOf(1));
  expect(graph.revision).toBe(0);
  graph.add(idOf(2), [idOf(1)]);
  expect(graph.revision).toBe(1);
  graph.watch(idOf(2));
  graph.markDefault(idOf(2));
  expect(graph.revision).toBe(2);
});

test("a line of 200,000 commits does not overflow the stack", () => {
  const graph = new CommitGraph();
  const id = (index) => index.toString(16).padStart(7, "0").padEnd(40, "a");
  for (let index = 0; index < 200_000; index++) graph.add(id(index), index ? [id(index - 1)] : []);
  graph.markDefault(id(199_999));
  expect([graph.ancestry(id(199_999), id(0)), graph.distance(id(0), id(199_999))]).toEqual(["down", 199_999]);
});

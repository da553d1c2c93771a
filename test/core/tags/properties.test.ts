import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { tagOrder } from "../../../service/core/tags/order.ts";
import { MAX_ORDERED_TAG_LENGTH } from "../../../service/core/tags/text.ts";
import type { OrderSpec, TagOrder } from "../../../service/core/tags/types.ts";
import { OPPOSITE } from "./support.ts";

const PIECES =
  "0 1 2 10 24 176 2023 1.2 1.2.3 v1.10 rc rc1 beta2 r1 r2 alpine pr main abc1234 gabc1234 1234567 " +
  "20250101 202501011200 20250101120030 202501021200 999999999999 1700000000 1700000000500 " +
  "c0042 n077 habc1234 git debug 8450000017 8451200000 8460000017 1104000017";
const piece = fc.tuple(fc.constantFrom("-", "-", ".", "_", "+", ""), fc.constantFrom(...PIECES.split(" ")));
const tail = fc.array(piece, { maxLength: 3 }).map((pieces) => pieces.flat().join(""));
/** Tags with one start, so that many pairs reach the later rules. */
const related = fc
  .tuple(
    fc.constantFrom("1", "1.2", "1.2.3", "main", "pr-1", "c0042", "20250101"),
    fc.array(tail, { minLength: 12, maxLength: 20 }),
  )
  .map(([start, tails]) => tails.map((end) => start + end));
const anything = fc.array(fc.string({ unit: "binary" }), { maxLength: 5 });

function hasCycle(order: TagOrder, tags: string[]): boolean {
  const notLowest = tags.filter((tag) => tags.some((other) => order.compare(other, tag) === "up"));
  return notLowest.length > 0 && (notLowest.length === tags.length || hasCycle(order, notLowest));
}

describe.each<OrderSpec>([
  "auto",
  "semver",
  "numerical",
  "alphabetical",
  { pattern: "(\\d+)$", extract: "$1", by: "numerical", descending: true },
])("the order %j", (spec) => {
  const order = tagOrder(spec);

  it("is antisymmetric, stays within a family and has no cycle", () => {
    const holds = fc.property(fc.oneof(related, related, anything), (tags) => {
      const broken = tags.flatMap((from) =>
        tags.filter((to) => {
          const direction = order.compare(from, to);
          const inFamily = order.family(from) !== undefined && order.family(from) === order.family(to);
          return order.compare(to, from) !== OPPOSITE[direction] || (direction === "up" && !inFamily);
        }),
      );
      expect(broken).toEqual([]);
      expect(hasCycle(order, tags)).toBe(false);
    });
    fc.assert(holds, { seed: 7, numRuns: 300 });
  });

  it("answers for very long text, and gives no order past the limit", () => {
    for (const unit of [
      "1",
      "0",
      "a",
      "1.",
      "a1",
      "-",
      "1-",
      "abc1234-",
      "20250101-",
      "v",
      "c001-",
      "84500000-1-",
      "git.1.",
    ]) {
      const long = unit.repeat(MAX_ORDERED_TAG_LENGTH / unit.length - 1);
      expect(order.compare(long, `${long}z`)).toBe(OPPOSITE[order.compare(`${long}z`, long)]);
      expect(order.compare(long + long, "1")).toBe("unordered");
    }
  });
});

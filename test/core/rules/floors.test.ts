import fc from "fast-check";
import { expect, test } from "vitest";
import { Floors } from "../../../service/core/pin-state/floors.ts";
import { orderFor } from "../../../service/core/pin-state/pin-order.ts";
import { autoOrder } from "../../../service/core/tags/auto.ts";
import { tagOrder } from "../../../service/core/tags/order.ts";

const hash = (index) => `a${((index * 2_654_435_761) % 0xffffff).toString(16).padStart(6, "0")}`;
const word = (index) => [...String(index)].map((digit) => "ghijklmnop"[digit]).join("");
const bySemver = orderFor("auto", { order: "semver" }, undefined);
const tagsOf = (events) => events.map(({ pin }) => pin.tag).sort();

const suffix = fc.oneof(
  fc.nat(30).map((index) => `-${hash(index)}`),
  fc.nat(30).map((index) => `+${hash(index)}`),
  fc.tuple(fc.nat(12), fc.nat(2)).map(([index, build]) => `-${word(index)}x.${build}`),
  fc.tuple(fc.nat(12), fc.nat(2)).map(([group, run]) => `-${7000 + group}000${run}`),
);
const changes = fc.array(fc.tuple(fc.constantFrom(0, 1, 1, 1, 1, 1), suffix, fc.nat(24)), {
  minLength: 80,
  maxLength: 120,
});

test.each([
  ["the automatic order", autoOrder],
  ["semver", tagOrder("semver")],
])("under %s, the index finds what comparing every pair of tags finds", (_, order) => {
  const property = fc.property(changes, (drawn) => {
    const floors = new Floors();
    let held = [];
    const above = (tag) => held.filter((other) => order.compare(other, tag) === "down").sort();
    for (const [minor, end, dice] of drawn) {
      const tag = `1.${minor}.0${end}`;
      expect(tagsOf(floors.allAbove(tag, order))).toEqual(above(tag));
      expect(tagsOf(floors.above(tag, order))).toEqual(above(tag).filter((it) => above(it).length === 0));
      if (dice === 0) {
        floors.forget(tagsOf(floors.allAbove(tag, order)), order);
        held = held.filter((other) => order.compare(other, tag) !== "down");
      }
      floors.add({ pin: { tag } }, order);
      held = [...new Set([...held, tag])];
    }
  });
  fc.assert(property, { seed: 3, numRuns: 15 });
});

test.each([
  ["a hash after one version", autoOrder, (index) => `1.0.0-${hash(index)}`],
  ["a branch's name after it", autoOrder, (index) => `1.0.0-${word(index)}x`],
  ["a hash after two that have no order", autoOrder, (index) => `1.0${index % 2 ? ".0" : ""}-${hash(index)}`],
  ["build metadata", tagOrder("semver"), (index) => `1.0.0+${hash(index)}`],
  ["build metadata, under Flux's order", bySemver, (index) => `1.0.0+${hash(index)}`],
  ["many families, under Flux's order", bySemver, (index) => `${word(index)}x-12`],
  ["a rollback after each upgrade", autoOrder, (index) => `1.${index % 2 ? index + 2 : index}.0`],
])("tags with %s take a few comparisons each", (_, given, tagAt) => {
  let comparisons = 0;
  const order = { ...given, compare: (from, to) => ++comparisons && given.compare(from, to) };
  const floors = new Floors();
  for (let index = 0; index < 2000; index++) {
    floors.forget(tagsOf(floors.allAbove(tagAt(index), order)), order);
    floors.add({ pin: { tag: tagAt(index) } }, order);
  }
  expect(comparisons).toBeLessThan(2000 * 20);
});

import { expect, test } from "vitest";
import { isRepeat, leadingTo, placePush, progressAfter } from "../../../service/app/autocommit/intake-order.ts";

// The branch was last read from B to C, pushed at second 100.
const SEEN = { tip: "C", time: 100_000, read: [{ old: "B", tip: "C" }] };

test.each([
  ["starts at the latest tip, with an old date", { old: "C", time: 5 }, false, 100_002],
  ["contains the latest tip", { isAhead: true, time: 5 }, false, 100_002],
  ["is the branch's tip after an unheard force push", { laterTip: "N", time: 5 }, false, 100_002],
  ["was accepted later", { isTimeExact: true, time: 100_500 }, false, 100_500],
  ["has a later date", { time: 102_000 }, false, 102_000],
  ["has a date in the same second", { time: 100_400 }, false, 100_000],
  ["has an earlier date", { time: 98_000 }, true, 98_000],
  ["was accepted earlier, and saw itself as the tip", { isTimeExact: true, time: 99_900, laterTip: "N" }, true, 99_900],
  ["is contained in the latest tip", { isBehind: true, laterTip: "N", time: 200_000 }, true, 99_999],
  ["led to the latest push's old tip", { tip: "B", time: 200_000 }, true, 99_999],
  ["was rewound since", { old: "C", laterTip: "C", time: 200_000 }, true, 99_999],
])("a push that %s", (_name, push, isLate, time) => {
  expect(placePush({ old: "X", tip: "N", ...push }, SEEN)).toEqual({ isLate, time });
});

test("a report is a repeat, unless a rewound branch has really taken the push again", () => {
  const pushes = [
    { old: "A", tip: "B" },
    { old: "B", tip: "A" },
  ];
  const seen = pushes.reduce((progress, push) => progressAfter(progress, { ...push, time: 1 }), undefined);
  const reports = [pushes[1], { ...pushes[0], laterTip: "A" }, { ...pushes[0], laterTip: "B" }, { old: "A", tip: "C" }];
  expect(reports.map((report) => isRepeat(report, seen))).toEqual([true, true, false, false]);
});

test("a late push is remembered, and is not the latest", () => {
  const late = { old: "A", tip: "B" };
  expect(progressAfter(SEEN, { ...late, time: 1, isLate: true })).toEqual({ ...SEEN, read: [...SEEN.read, late] });
});

test("a run of pushes ends at a gap, at its start, and in a cycle", () => {
  const pushes = ["CD", "BC", "CB", "XY"].map(([old, tip]) => ({ old, tip }));
  const run = (...args) => leadingTo(args[0], pushes, args[1]).map(({ tip }) => tip);
  expect([run("Y"), run("D", "B"), run("D")]).toEqual([["Y"], ["C", "D"], ["B", "C", "D"]]);
});

import { expect, test } from "vitest";
import { endOfWait } from "../../../service/app/autocommit/waits.ts";

const DAY = 86_400_000;
const until = (rule, time) => ({ rule, retryAt: new Date(time).toISOString() });

test.each([
  ["a freeze with an end", [until("freeze", 3 * DAY)], 0, 3 * DAY],
  ["a lock with none, however long", [{ rule: "lock" }], 30 * DAY, Number.POSITIVE_INFINITY],
  ["a lock, and a window within it", [{ rule: "lock" }, { rule: "window" }], 0, Number.POSITIVE_INFINITY],
  ["an earlier stage that lacks the value", [{ rule: "stage" }], 6 * DAY, Number.POSITIVE_INFINITY],
  ["an earlier stage that has skipped it", [{ rule: "stage" }], 7 * DAY, undefined],
  ["a lock and a hold", [until("lock", DAY), until("hold", DAY)], 0, undefined],
  ["a lock and a downgrade", [{ rule: "lock" }, { rule: "downgrade" }], 0, undefined],
  ["a freeze and an image that is not yet published", [{ rule: "freeze" }, { rule: "missing" }], 0, 10_000],
])("the wait for %s", (_, refusals, now, expected) => {
  expect(endOfWait(refusals, 0, now)).toBe(expected);
});

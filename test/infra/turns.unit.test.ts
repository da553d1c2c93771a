import { expect, test } from "vitest";
import { takingTurns } from "../../service/infra/turns.ts";

test("long work lets other work in, and gives its result", async () => {
  let hasOtherRun = false;
  setImmediate(() => {
    hasOtherRun = true;
  });
  function* work() {
    for (let pauses = 0; !hasOtherRun && pauses < 1e8; pauses++) yield;
    return hasOtherRun;
  }
  expect(await takingTurns(work())).toBe(true);
});

import { setImmediate as nextTurn } from "node:timers/promises";
import type { Work } from "../core/work.ts";

/** A push takes some tens of turns of the event loop, and may wait this long for each. */
const TURN_MS = 2;

/** Does the work, and lets waiting requests in at its pauses. Short work never waits for them. */
export async function takingTurns<T>(work: Work<T>): Promise<T> {
  for (let end = performance.now() + TURN_MS; ; ) {
    const result = work.next();
    if (result.done) return result.value;
    if (performance.now() < end) continue;
    await nextTurn();
    end = performance.now() + TURN_MS;
  }
}

/** Calls `visit` for each item, with a pause after each. */
export function inTurns<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
  function* visiting(): Work<void> {
    for (const item of items) {
      visit(item);
      yield;
    }
  }
  return takingTurns(visiting());
}

import { setImmediate as nextTurn } from "node:timers/promises";

const ITEMS_PER_TURN = 2000;

/** Calls `visit` for each item, and lets waiting requests in now and then. */
export async function inTurns<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
  let count = 0;
  for (const item of items) {
    visit(item);
    if (++count % ITEMS_PER_TURN === 0) await nextTurn();
  }
}

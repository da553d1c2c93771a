import { readFileSync } from "node:fs";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/** A file that ships in the package, by its path from the package's root. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export const VERSION: string = JSON.parse(readFileSync(packageFile("package.json"), "utf8")).version;

const ITEMS_PER_TURN = 2000;

/** Calls `visit` for each item, and lets waiting requests in now and then. */
export async function inTurns<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
  let count = 0;
  for (const item of items) {
    visit(item);
    if (++count % ITEMS_PER_TURN === 0) await nextTurn();
  }
}

const SAMPLE_MS = 10;
const BUSY_SHARE = 0.5;

/** Waits until this thread has time to spare, or for `timeout` milliseconds. */
export async function untilIdle(timeout: number): Promise<void> {
  for (const end = performance.now() + timeout; performance.now() < end; ) {
    const before = performance.eventLoopUtilization();
    await sleep(SAMPLE_MS);
    if (performance.eventLoopUtilization(before).utilization < BUSY_SHARE) return;
  }
}

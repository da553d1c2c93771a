import { setTimeout as sleep } from "node:timers/promises";

const SAMPLE_MS = 10;
const BUSY_SHARE = 0.5;

/** Waits until this thread has time to spare, or for `patience` milliseconds. */
export async function lull(patience: number): Promise<void> {
  for (const end = performance.now() + patience; performance.now() < end; ) {
    const before = performance.eventLoopUtilization();
    await sleep(SAMPLE_MS);
    if (performance.eventLoopUtilization(before).utilization < BUSY_SHARE) return;
  }
}

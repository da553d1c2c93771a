import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/** A file that ships in the package, by its path from the package's root. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export const VERSION: string = JSON.parse(readFileSync(packageFile("package.json"), "utf8")).version;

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

/** Who runs this command, for the audit list. A container's user may have no name. */
export function localUser(): string {
  const { SUDO_USER, USER = `uid ${process.getuid?.()}` } = process.env;
  return `${SUDO_USER ?? USER} on ${hostname()}`.slice(0, 100);
}

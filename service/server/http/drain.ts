import { setTimeout as sleep } from "node:timers/promises";

/** A hook that was asked for more connects again at once. */
const RETURN_MS = 1000;
const POLL_MS = 20;

/** Knows whether a push is under way. One may take several connections, so the port must stay open for it. */
export class Drain {
  isStopping = false;
  private requests = 0;
  private expectedUntil = 0;

  begin(): void {
    this.requests++;
  }

  end(willReturn: boolean): void {
    this.requests--;
    if (willReturn) this.expectedUntil = performance.now() + RETURN_MS;
  }

  /** Waits for a moment with no push under way, for at most `timeout` milliseconds. */
  async stop(timeout: number): Promise<void> {
    this.isStopping = true;
    const end = performance.now() + timeout;
    while (performance.now() < end && (this.requests > 0 || performance.now() < this.expectedUntil)) {
      await sleep(POLL_MS);
    }
  }
}

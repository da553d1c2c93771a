import { setTimeout as sleep } from "node:timers/promises";

/** How long to wait for a hook that was asked for more. It normally reconnects at once. */
const RETURN_MS = 1000;
const POLL_MS = 20;

/**
 * Tracks pushes in progress during shutdown. A push may take several connections, so the port must stay open for it.
 */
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

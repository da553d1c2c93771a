import { messageOf } from "../../core/errors.ts";
import { GitError } from "../../infra/git/run.ts";
import { gitWords, withoutUserInfo } from "../../infra/git/words.ts";
import { RetryAt } from "../../infra/jobs/jobs.ts";
import type { Metrics } from "../../infra/metrics/metrics.ts";
import type { AlertStore } from "../../infra/store/alert-store.ts";

/** With the back-off, about 15 seconds of retries. */
const FAILURES_BEFORE_ALERT = 4;
const KEY = "landing-failed";

function causeOf(error: unknown): string {
  return (error instanceof GitError ? gitWords(error.stderr) : withoutUserInfo(messageOf(error))).slice(0, 800);
}

/** Runs one attempt at salvage and intake. Repeated failures raise an alert, and a success clears it. */
export async function reportingFailure<T>(
  alerts: AlertStore,
  metrics: Metrics,
  failures: number,
  work: () => Promise<T>,
): Promise<T> {
  const open = (await alerts.open()).find(({ key }) => key === KEY);
  try {
    const result = await work();
    if (open) await alerts.clear(open, "Landing changes works again.");
    return result;
  } catch (error) {
    if (error instanceof RetryAt) throw error;
    metrics.autoCommitFailures.inc();
    const text = `Highwater cannot land the changes that wait, and keeps trying: ${causeOf(error)}`;
    const condition = { key: KEY, event: KEY, since: Date.now(), text, details: { branch: "" } } as const;
    if (open) await alerts.update(open, condition);
    else if (failures >= FAILURES_BEFORE_ALERT) await alerts.raise(condition);
    throw error;
  }
}

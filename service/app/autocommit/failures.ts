import { messageOf } from "../../core/errors.ts";
import { GitError } from "../../infra/git/run.ts";
import { RetryAt } from "../../infra/jobs/jobs.ts";
import type { Gate } from "../gate/gate.ts";

/** With the back-off, about a quarter of a minute of tries. */
const FAILURES_BEFORE_ALERT = 4;
const KEY = "landing-failed";

function causeOf(error: unknown): string {
  const text =
    error instanceof GitError
      ? error.stderr
          .trim()
          .split("\n")
          .slice(-6)
          .map((line) => line.trim())
          .join(" ")
      : messageOf(error);
  return text.replace(/(\/\/)[^/\s]*@/g, "$1").slice(0, 800);
}

/** Runs a try at landing. One alert is raised when tries keep failing, and cleared by the first that does not. */
export async function reportingFailure<T>(
  gate: Gate,
  repository: string,
  failures: number,
  work: () => Promise<T>,
): Promise<T> {
  const alerts = gate.alerts(repository);
  const open = (await alerts.open()).find(({ key }) => key === KEY);
  try {
    const result = await work();
    if (open) await alerts.clear(open, "Landing changes works again.");
    return result;
  } catch (error) {
    if (error instanceof RetryAt) throw error;
    gate.metrics.landingFailures.inc();
    const text = `Highwater cannot land the changes that wait, and keeps trying: ${causeOf(error)}`;
    const condition = { key: KEY, event: KEY, since: Date.now(), text, details: { branch: "" } } as const;
    if (open) await alerts.update(open, condition);
    else if (failures >= FAILURES_BEFORE_ALERT) await alerts.raise(condition);
    throw error;
  }
}

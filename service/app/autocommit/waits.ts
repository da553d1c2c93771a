import { awaitsOutside, awaitsRelease, type Finding } from "../../core/judge/finding.ts";
import { AutoCommitStore, type QueuedUpdates } from "../../infra/store/autocommit-store.ts";
import type { Database } from "../../infra/store/database.ts";
import { AUTOCOMMIT_JOB, addJob } from "../../infra/store/job-store.ts";

// How long intake keeps a change that the rules refuse for now.

const FIRST_LOOKUP_WAIT_MS = 10_000;
const LOOKUPS_END_MS = 24 * 60 * 60_000;
/** The earlier stage may skip a value for good. */
const STAGE_WAIT_MS = 7 * 24 * 60 * 60_000;

/**
 * When to retry, if at all. Infinity where only an operator or a push can end the wait. Waiting out a flap or a hold
 * would only bring an old value back later.
 */
export function endOfWait(all: Finding[], pushed: number, now: number): number | undefined {
  const refusals = all.filter((finding) => !awaitsOutside(finding));
  if (refusals.length === 0) return nextLookup(pushed, now);
  const awaitsAllowAfter = refusals.some(({ rule }) => rule === "downgrade");
  const isWorthWaiting = ({ rule, retryAt }: Finding): boolean =>
    retryAt !== undefined && rule !== "hold" && (rule !== "flap" || awaitsAllowAfter);
  if (refusals.every(isWorthWaiting)) return Math.max(...refusals.map(({ retryAt = "" }) => Date.parse(retryAt)));
  // One wait with no known end takes the time off all the others.
  const others = refusals.filter(({ rule }) => rule !== "window" && rule !== "throttle");
  if (!others.every(awaitsRelease)) return undefined;
  const lookup = refusals.length < all.length ? nextLookup(pushed, now) : undefined;
  if (lookup !== undefined || others.length === 0) return lookup;
  if (others.some(({ rule }) => rule !== "stage")) return Number.POSITIVE_INFINITY;
  return now < pushed + STAGE_WAIT_MS ? Number.POSITIVE_INFINITY : undefined;
}

/** An image may yet be published, and a registry come back. Each wait is as long as all those before it. */
function nextLookup(pushed: number, now: number): number | undefined {
  const age = now - pushed;
  return age < LOOKUPS_END_MS ? now + Math.max(age, FIRST_LOOKUP_WAIT_MS) : undefined;
}

/** Whether its batch was due once, and the rules kept it back. */
export function waitsForRule({ updates }: QueuedUpdates): boolean {
  return updates.some(({ waitsFor }) => waitsFor !== undefined);
}

/** An action, a new policy or a push to an earlier stage may end a wait before its time. */
export async function judgeWaitingAgain(database: Database, repository: string): Promise<void> {
  // A run that is under way may be about to make one of them wait.
  const queue = await new AutoCommitStore(database, repository).queued();
  if (queue.some((it) => waitsForRule(it) || (it.way === "intake" && it.due <= Date.now()))) {
    await addJob(database, AUTOCOMMIT_JOB, repository, undefined, Date.now());
  }
}

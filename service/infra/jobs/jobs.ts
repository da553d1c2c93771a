import type { Logger } from "pino";
import { messageOf } from "../../core/errors.ts";
import type { Database } from "../store/database.ts";
import { addJob, dueKinds, extendLease, type Job, leaseJobs, releaseJob, repeatJob } from "../store/job-store.ts";

export interface JobKind<P> {
  name: string;
  /** May run twice if a replica dies in the middle. Returns the time at which to run again, if any. */
  run(job: Job<P>, lease: Lease): Promise<number | undefined>;
  /** How many run at once on one service. */
  concurrency?: number;
  /** After this many failures in a row it is dropped. By default it never is. */
  maxFailures?: number;
}

/** An error that says when to try again, such as a rate limit. It does not count towards `maxFailures`. */
export class RetryAt extends Error {
  constructor(
    message: string,
    readonly time: number,
  ) {
    super(message);
  }
}

/** Another replica runs the job now. It is a `RetryAt`, so that code which handles failures passes it on. */
export class LeaseLost extends RetryAt {
  constructor() {
    super("another replica has taken the job", Date.now());
  }
}

/** A replica that stalls past its lease loses the job to another, but then resumes with stale data. */
export interface Lease {
  /** Extends the lease, or throws `LeaseLost`. Call it before each write that two runs must not both make. */
  confirm(): Promise<void>;
}

const POLL_MS = 1000;
const LEASE_MS = 10_000;
const MAX_BACK_OFF_MS = 5 * 60_000;

export function backOff(failures: number): number {
  return Math.min(500 * 2 ** failures, MAX_BACK_OFF_MS);
}

/** Work that outlives a request. It is kept in the database, so it survives a restart and runs on one replica. */
export class Jobs {
  private readonly kinds = new Map<string, JobKind<never>>();
  private readonly running = new Map<Job, Promise<void>>();
  private timers: NodeJS.Timeout[] = [];
  private polling: Promise<void> | undefined;
  private alarm: { due: number; timer?: NodeJS.Timeout } = { due: Number.POSITIVE_INFINITY };
  private pollAgain = false;

  constructor(
    private readonly database: Database,
    private readonly log: Logger,
  ) {}

  define<P>(kind: JobKind<P>): void {
    this.kinds.set(kind.name, kind as JobKind<never>);
  }

  async add(kind: string, key: string, payload?: unknown, due: number = Date.now()): Promise<void> {
    await addJob(this.database, kind, key, payload, due);
    this.wakeAt(due);
  }

  start(): void {
    this.timers = [setInterval(() => this.wake(), POLL_MS), setInterval(() => this.keepLeases(), LEASE_MS / 4)];
    this.wake();
  }

  /** Waits for the jobs under way, up to `timeout`. Those that are cut off run again when their lease ends. */
  async stop(timeout: number): Promise<void> {
    const [poll, leases] = this.timers.splice(0);
    clearInterval(poll);
    await this.polling;
    let timer: NodeJS.Timeout | undefined;
    const timeUp = new Promise((resolve) => {
      timer = setTimeout(resolve, timeout);
    });
    await Promise.race([Promise.all(this.running.values()), timeUp]);
    clearTimeout(timer);
    clearInterval(leases);
  }

  wake(): void {
    if (this.timers.length === 0) return;
    this.pollAgain = this.polling !== undefined;
    this.polling ??= this.poll()
      .catch((error) => this.log.error({ cause: messageOf(error) }, "cannot read the jobs"))
      .finally(() => {
        this.polling = undefined;
        if (this.pollAgain) this.wake();
      });
  }

  /** Sets a timer only for a job that is due before the next poll. */
  private wakeAt(due: number): void {
    const wait = due - Date.now();
    if (wait <= 0) this.wake();
    else if (wait < POLL_MS && due < this.alarm.due) {
      clearTimeout(this.alarm.timer);
      const ring = (): void => {
        this.alarm = { due: Number.POSITIVE_INFINITY };
        this.wake();
      };
      this.alarm = { due, timer: setTimeout(ring, wait + 1).unref() };
    }
  }

  private async poll(): Promise<void> {
    for (const name of await dueKinds(this.database)) {
      const kind = this.kinds.get(name);
      if (!kind) continue;
      const running = [...this.running.keys()].filter((job) => job.kind === kind.name).map(({ key }) => key);
      const free = (kind.concurrency ?? 1) - running.length;
      if (free <= 0) continue;
      for (const job of await leaseJobs(this.database, kind.name, free, Date.now() + LEASE_MS, running)) {
        const done = this.run(kind, job)
          .catch((error) => this.log.error({ job: job.kind, cause: messageOf(error) }, "cannot record a job's end"))
          .finally(() => {
            this.running.delete(job);
            this.wake();
          });
        this.running.set(job, done);
      }
    }
  }

  private async run(kind: JobKind<never>, job: Job): Promise<void> {
    let next: { due: number; failures: number } | undefined;
    try {
      const due = await kind.run(job as Job<never>, { confirm: () => this.confirmLease(job) });
      next = due === undefined ? undefined : { due, failures: 0 };
    } catch (error) {
      if (error instanceof LeaseLost) {
        this.log.warn({ job: job.kind, key: job.key }, "a job lost its lease, and stops");
        // Its last write may have raced with the other replica's run, so run once more after both.
        return repeatJob(this.database, job, Date.now());
      }
      const failures = job.failures + (error instanceof RetryAt ? 0 : 1);
      const due = error instanceof RetryAt ? error.time : Date.now() + backOff(failures);
      next = failures < (kind.maxFailures ?? Number.POSITIVE_INFINITY) ? { due, failures } : undefined;
      // Only the message: an HTTP client's error object holds its request, with the token.
      const fields = { job: job.kind, key: job.key, failures, cause: messageOf(error) };
      this.log.warn(fields, next ? "a job failed, and will run again" : "a job failed too often, and is dropped");
    }
    await releaseJob(this.database, job, next);
  }

  private async confirmLease(job: Job): Promise<void> {
    if (!(await extendLease(this.database, job, Date.now() + LEASE_MS))) throw new LeaseLost();
  }

  private keepLeases(): void {
    for (const job of this.running.keys()) {
      extendLease(this.database, job, Date.now() + LEASE_MS).catch((error) =>
        this.log.error({ job: job.kind, cause: messageOf(error) }, "cannot extend a job's lease"),
      );
    }
  }
}

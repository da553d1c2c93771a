import { randomUUID } from "node:crypto";
import { type RawBuilder, sql } from "kysely";
import type { Database } from "./database.ts";

// Stored jobs and metrics carry these names.
/** Its key is an alert's id. */
export const NOTIFY_JOB = "notify";
/** Its key is a repository's name. */
export const WATCH_JOB = "watch";
/** Its key is a repository's name. */
export const AUTOCOMMIT_JOB = "landing";

/** Has a forge's repository reconciled, given only its name as the key. */
export function wakeJobOf(forge: string): string {
  return `${forge}-wake`;
}

export interface Job<P = unknown> {
  kind: string;
  key: string;
  payload: P;
  /** How many runs in a row have failed. */
  failures: number;
  lease: string;
}

function earlierOf(time: number): RawBuilder<number> {
  return sql<number>`case when jobs.due is null or jobs.due > ${time} then ${time} else jobs.due end`;
}

function isFreeAt(now: number): RawBuilder<boolean> {
  return sql<boolean>`((lease is null and due <= ${now}) or leased_until < ${now})`;
}

/** The kinds that have a job ready for `leaseJobs`. */
export async function dueKinds(database: Database): Promise<string[]> {
  const rows = await database.selectFrom("jobs").select("kind").distinct().where(isFreeAt(Date.now())).execute();
  return rows.map(({ kind }) => kind);
}

/**
 * Jobs with the same kind and key merge into one, due at the earliest time. A job added while it runs will run again.
 */
export async function addJob(
  database: Database,
  kind: string,
  key: string,
  payload: unknown,
  due: number,
): Promise<void> {
  const json = JSON.stringify(payload ?? null);
  await database
    .insertInto("jobs")
    .values({ kind, key, payload: json, due, failures: 0, lease: null, leased_until: null })
    .onConflict((conflict) => conflict.columns(["kind", "key"]).doUpdateSet({ payload: json, due: earlierOf(due) }))
    .execute();
}

/**
 * Leases jobs that are due, or whose runner has died. Each goes to only one replica. `running` lists the keys that the
 * caller is still running, whose leases may have expired while the database was unreachable.
 */
export async function leaseJobs(
  database: Database,
  kind: string,
  limit: number,
  until: number,
  running: string[] = [],
): Promise<Job[]> {
  const isFree = isFreeAt(Date.now());
  const candidates = await database
    .selectFrom("jobs")
    .select("key")
    .where("kind", "=", kind)
    .where(isFree)
    .$if(running.length > 0, (query) => query.where("key", "not in", running))
    // A dead runner's job has no `due`, and goes first. SQLite and PostgreSQL sort null differently.
    .orderBy(sql`coalesce(due, 0)`)
    .limit(limit)
    .execute();
  const jobs: Job[] = [];
  for (const { key } of candidates) {
    const lease = randomUUID();
    const row = await database
      .updateTable("jobs")
      .set({ lease, leased_until: until, due: null })
      .where((where) => where.and({ kind, key }))
      .where(isFree)
      .returning(["payload", "failures"])
      .executeTakeFirst();
    if (row) jobs.push({ kind, key, lease, failures: row.failures, payload: JSON.parse(row.payload) });
  }
  return jobs;
}

/** False when another runner has taken the job. */
export async function extendLease(database: Database, { kind, key, lease }: Job, until: number): Promise<boolean> {
  const { numUpdatedRows } = await database
    .updateTable("jobs")
    .set({ leased_until: until })
    .where((where) => where.and({ kind, key, lease }))
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0n;
}

/** Asks for another run, as `addJob` does, but keeps a payload that has been stored since. */
export async function repeatJob(database: Database, { kind, key, payload }: Job, due: number): Promise<void> {
  await database
    .insertInto("jobs")
    .values({ kind, key, payload: JSON.stringify(payload), due, failures: 0, lease: null, leased_until: null })
    .onConflict((conflict) => conflict.columns(["kind", "key"]).doUpdateSet({ due: earlierOf(due) }))
    .execute();
}

/** By kind: the jobs that are due, running or being retried. */
export async function countPendingJobs(database: Database): Promise<Map<string, number>> {
  const rows = await database
    .selectFrom("jobs")
    .select(({ fn }) => ["kind", fn.countAll().as("count")])
    .where((where) =>
      where.or([where("due", "<=", Date.now()), where("lease", "is not", null), where("failures", ">", 0)]),
    )
    .groupBy("kind")
    .execute();
  return new Map(rows.map(({ kind, count }) => [kind, Number(count)]));
}

/** Ends a run. Without `next`, the job is gone unless it was asked for again meanwhile. */
export async function releaseJob(
  database: Database,
  { kind, key, lease }: Job,
  next?: { due: number; failures: number },
): Promise<void> {
  if (!next) {
    await database
      .deleteFrom("jobs")
      .where((where) => where.and({ kind, key, lease }))
      .where("due", "is", null)
      .execute();
  }
  await database
    .updateTable("jobs")
    .set({ lease: null, leased_until: null, failures: next?.failures ?? 0, ...(next && { due: earlierOf(next.due) }) })
    .where((where) => where.and({ kind, key, lease }))
    .execute();
}

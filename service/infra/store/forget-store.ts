// A forgotten repository keeps its rows, out of every list, until they are purged or it turns out to be in use.

import { sql } from "kysely";
import type { Database } from "./database.ts";
import { NOTIFY_JOB } from "./job-store.ts";
import { deleteRows } from "./rows.ts";
import type { Tables } from "./schema.ts";
import { inTransaction } from "./transaction.ts";

type OfOneRepository = { [Table in keyof Tables]: Tables[Table] extends { repository: string } ? Table : never };

/** A record, so that the compiler asks for each new table. Alerts have a rule of their own. */
const PURGED: Record<Exclude<OfOneRepository[keyof Tables], "alerts">, true> = {
  accepted_pushes: true,
  actions: true,
  attributions: true,
  batches: true,
  check_reruns: true,
  checks: true,
  decisions: true,
  forge_links: true,
  forge_pushes: true,
  forge_repositories: true,
  former_pins: true,
  hook_aliases: true,
  image_watches: true,
  intake_pushes: true,
  intake_tips: true,
  label_changes: true,
  merge_groups: true,
  pin_changes: true,
  pins: true,
  pull_heads: true,
  pull_labels: true,
  queued_updates: true,
  refused_downgrades: true,
  rereads: true,
  salvaged_pulls: true,
  segments: true,
  sent_commits: true,
  topic_heads: true,
  topic_parts: true,
  watch_progress: true,
  writers: true,
};

const DECISIONS_AT_ONCE = 2000;
const NEXT_EPOCH = sql<number>`coalesce(epoch, 0) + 1`;
const NOWHERE = { host_id: null, directory: null };
const NO_PAST = {
  former_titles: null,
  former_directories: null,
  displaced: null,
  unguarded: null,
  unguarded_since: null,
};

type Location = Pick<Tables["repositories"], "default_branch" | "host" | "host_id" | "directory" | "title">;

/** Also deletes its jobs. Returns false if it was forgotten already. Call it in a transaction. */
export async function markForgotten(database: Database, name: string, time: number): Promise<boolean> {
  const { numUpdatedRows } = await database
    .updateTable("repositories")
    .set({ forgotten: time, epoch: NEXT_EPOCH })
    .where("name", "=", name)
    .where("forgotten", "is", null)
    .executeTakeFirstOrThrow();
  if (numUpdatedRows > 0n) await deleteJobs(database, name);
  return numUpdatedRows > 0n;
}

/** Also deletes the job that would purge it. Returns false if it is not forgotten. Call it in a transaction. */
export async function unmarkForgotten(database: Database, { name, epoch }: Tables["repositories"]): Promise<boolean> {
  const { numUpdatedRows } = await database
    .updateTable("repositories")
    .set({ forgotten: null })
    .where("name", "=", name)
    .where("epoch", "=", epoch)
    .where("forgotten", "is not", null)
    .executeTakeFirstOrThrow();
  if (numUpdatedRows > 0n) await deleteJobs(database, name);
  return numUpdatedRows > 0n;
}

export async function isForgotten(database: Database, name: string): Promise<boolean> {
  const row = await database.selectFrom("repositories").select("forgotten").where("name", "=", name).executeTakeFirst();
  return Boolean(row?.forgotten);
}

/** The repositories that have ever been forgotten. */
export async function raisedEpochs(database: Database): Promise<{ name: string; epoch: number | null }[]> {
  return database.selectFrom("repositories").select(["name", "epoch"]).where("epoch", ">", 0).execute();
}

/**
 * Deletes all that is kept of a forgotten repository, but for the audit list. With `successor`, its name goes to that new
 * repository. Does nothing to one that is not forgotten.
 */
export async function purgeRepository(database: Database, name: string, successor?: Location): Promise<void> {
  await deleteDecisions(database, name);
  await inTransaction(database, async (transaction) => {
    const columns = successor ? { ...successor, ...NO_PAST, forgotten: null } : NOWHERE;
    const { numUpdatedRows } = await transaction
      .updateTable("repositories")
      .set({ ...columns, epoch: NEXT_EPOCH })
      .where("name", "=", name)
      .where("forgotten", "is not", null)
      .executeTakeFirstOrThrow();
    if (numUpdatedRows === 0n) return;
    for (const table of Object.keys(PURGED) as (keyof typeof PURGED)[]) {
      await deleteRows(transaction, table, { repository: name });
    }
    for (const table of ["push_urls", "key_names"] as const) await deleteRows(transaction, table, { owner: name });
    const unsent = transaction.selectFrom("jobs").select("key").where("kind", "=", NOTIFY_JOB);
    await transaction.deleteFrom("alerts").where("repository", "=", name).where("id", "not in", unsent).execute();
    if (successor) await deleteJobs(transaction, name);
  });
}

/** In batches, so that other repositories' pushes get their turn at the database. */
async function deleteDecisions(database: Database, name: string): Promise<void> {
  const forgotten = database.selectFrom("repositories").select("name").where("forgotten", "is not", null);
  const own = database.selectFrom("decisions").select("id").where("repository", "=", name);
  const some = own.where("repository", "in", forgotten).limit(DECISIONS_AT_ONCE);
  for (let deleted = DECISIONS_AT_ONCE; deleted === DECISIONS_AT_ONCE; await new Promise(setImmediate)) {
    deleted = Number(
      (await database.deleteFrom("decisions").where("id", "in", some).executeTakeFirst()).numDeletedRows,
    );
  }
}

async function deleteJobs(database: Database, name: string): Promise<void> {
  const isItsCheck = sql<boolean>`(kind like '%-check' and substr(key, 1, length(${name}) + 1) = ${`${name} `})`;
  // The service's own jobs have the key "all", which may also be a repository's name.
  const isItsOwn = sql<boolean>`(key = ${name} and kind <> 'retention' and kind not like '%-sweep')`;
  await database
    .deleteFrom("jobs")
    .where((where) => where.or([isItsOwn, isItsCheck]))
    .execute();
}

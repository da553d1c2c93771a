import type { Database } from "./database.ts";
import { deleteReplacedTopics } from "./topic-store.ts";

const WEEK_MS = 7 * 24 * 60 * 60_000;
const BATCH = 2000;
/** An accepted push lands within seconds or never, but the service may not hear of it until the next push. */
const YEAR_MS = 365 * 24 * 60 * 60_000;

/** Ledgers are never deleted, since they hold the floors. Nor is the audit list. */
export async function deleteOlderThan(database: Database, time: number): Promise<void> {
  // In batches, so that pushes get their turn at the database.
  for (let deleted = BATCH; deleted === BATCH; await new Promise(setImmediate)) {
    const old = database.selectFrom("decisions").select("id").where("last_time", "<", time).limit(BATCH);
    deleted = Number((await database.deleteFrom("decisions").where("id", "in", old).executeTakeFirst()).numDeletedRows);
  }
  // Salvage and intake get at least a week, whatever the retention.
  const weekOld = Math.min(time, Date.now() - WEEK_MS);
  await database.deleteFrom("queued_updates").where("saved", "<", weekOld).execute();
  for (const table of ["batches", "attributions", "intake_pushes"] as const) {
    await database.deleteFrom(table).where("time", "<", weekOld).execute();
  }
  await database.deleteFrom("actions").where("expires", "<", weekOld).execute();
  await database.deleteFrom("alerts").where("cleared", "<", time).execute();
  await database.deleteFrom("writers").where("last_push", "<", time).where("automation", "=", 0).execute();
  await database
    .deleteFrom("accepted_pushes")
    .where("time", "<", Date.now() - YEAR_MS)
    .execute();
  await database
    .deleteFrom("refused_downgrades")
    .where("since", "<", Date.now() - YEAR_MS)
    .execute();
  await database.deleteFrom("registry_answers").where("expires", "<", Date.now()).execute();
  await deleteReplacedTopics(database);
}

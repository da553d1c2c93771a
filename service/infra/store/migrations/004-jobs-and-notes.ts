import type { Kysely } from "kysely";

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable("jobs")
    .addColumn("kind", "text", (column) => column.notNull())
    .addColumn("key", "text", (column) => column.notNull())
    .addColumn("payload", "text", (column) => column.notNull())
    .addColumn("due", "bigint")
    .addColumn("failures", "integer", (column) => column.notNull())
    .addColumn("lease", "text")
    .addColumn("leased_until", "bigint")
    .addPrimaryKeyConstraint("jobs_key", ["kind", "key"])
    .execute();
  await schema.createIndex("jobs_by_due").on("jobs").column("due").execute();
  await schema
    .createTable("notes")
    .addColumn("repository", "text", (column) => column.notNull())
    .addColumn("kind", "text", (column) => column.notNull())
    .addColumn("key", "text", (column) => column.notNull())
    .addColumn("value", "text", (column) => column.notNull())
    .addColumn("time", "bigint", (column) => column.notNull())
    .addPrimaryKeyConstraint("notes_key", ["repository", "kind", "key"])
    .execute();
}

import type { Kysely } from "kysely";

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable("repositories")
    .addColumn("name", "text", (column) => column.primaryKey())
    .addColumn("default_branch", "text", (column) => column.notNull())
    .execute();
  await schema
    .createTable("segments")
    .addColumn("repository", "text", (column) => column.notNull())
    .addColumn("branch", "text", (column) => column.notNull())
    .addColumn("ordinal", "integer", (column) => column.notNull())
    .addColumn("origin_branch", "text")
    .addColumn("origin_position", "integer")
    .addColumn("steps", "text", (column) => column.notNull())
    .addPrimaryKeyConstraint("segments_key", ["repository", "branch", "ordinal"])
    .execute();
  await schema
    .createTable("accepted_pushes")
    .addColumn("id", "text", (column) => column.primaryKey())
    .addColumn("repository", "text", (column) => column.notNull())
    .addColumn("branch", "text", (column) => column.notNull())
    .addColumn("base", "text", (column) => column.notNull())
    .addColumn("tip", "text", (column) => column.notNull())
    .addColumn("pusher", "text")
    .addColumn("time", "bigint", (column) => column.notNull())
    .addColumn("origin_branch", "text")
    .addColumn("origin_position", "integer")
    .addColumn("steps", "text", (column) => column.notNull())
    .execute();
  await schema
    .createIndex("accepted_pushes_by_base")
    .on("accepted_pushes")
    .columns(["repository", "branch", "base"])
    .execute();
}

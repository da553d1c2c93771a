import type { Kysely } from "kysely";

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  for (const column of ["host", "host_id", "directory", "title"]) {
    await schema.alterTable("repositories").addColumn(column, "text").execute();
  }
  await schema.createIndex("repositories_by_id").unique().on("repositories").columns(["host", "host_id"]).execute();
  await schema.createIndex("repositories_by_directory").on("repositories").columns(["host", "directory"]).execute();
  await schema
    .createTable("revoked_tokens")
    .addColumn("id", "text", (column) => column.primaryKey())
    .addColumn("time", "bigint", (column) => column.notNull())
    .execute();
}

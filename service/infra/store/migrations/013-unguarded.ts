import type { UntypedDatabase } from "./tables.ts";

/** Adds where a repository was before it moved, and since when it or one of its branches is no longer guarded. */
export async function up(database: UntypedDatabase): Promise<void> {
  const { schema } = database;
  await schema.alterTable("repositories").addColumn("former_directories", "text").execute();
  await schema.alterTable("repositories").addColumn("unguarded", "text").execute();
  await schema.alterTable("watch_progress").addColumn("is_deleted", "integer").execute();
  for (const table of ["repositories", "watch_progress"]) {
    await schema.alterTable(table).addColumn("unguarded_since", "bigint").execute();
  }
  // A branch that was dropped before the upgrade is old news.
  await database.updateTable("watch_progress").set({ unguarded_since: 0 }).where("pins_position", "is", null).execute();
}

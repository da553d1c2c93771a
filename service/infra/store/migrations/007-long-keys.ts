import { type Kysely, PostgresAdapter, sql } from "kysely";

/** PostgreSQL refuses an index entry over 2,700 bytes, which a file's path or a pin's key can reach. */
export async function up(database: Kysely<unknown>): Promise<void> {
  if (!(database.getExecutor().adapter instanceof PostgresAdapter)) return;
  const statements = [
    "drop index pins_by_place",
    "create index pins_by_place on pins (repository, branch)",
    "alter table pins alter column line type bigint",
    "alter table refused_downgrades drop constraint refused_downgrades_key",
    "create unique index refused_downgrades_key on refused_downgrades (repository, branch, md5(key))",
    "alter table refused_downgrades replica identity full",
  ];
  for (const statement of statements) await sql.raw(statement).execute(database);
}

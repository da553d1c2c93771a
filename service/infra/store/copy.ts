import { type Kysely, sql } from "kysely";
import { codeOf, UserError } from "../../core/errors.ts";
import type { Database } from "./database.ts";

type Row = Record<string, unknown>;

const ROWS_AT_ONCE = 100;

/** Copies every table of a SQLite database into an empty PostgreSQL one, atomically. Returns each table's row count. */
export async function copyTables(source: Database, target: Database): Promise<Map<string, number>> {
  const tables = (await source.introspection.getTables()).map(({ name }) => name);
  return (target as unknown as Kysely<Record<string, Row>>).transaction().execute(async (into) => {
    await sql`lock table ${sql.join(tables.map((name) => sql.id(name)))} in exclusive mode`.execute(into);
    for (const table of tables) {
      if (await into.selectFrom(table).selectAll().limit(1).executeTakeFirst()) {
        throw new UserError(`The target is not empty: it has ${table}. Give a new database that no service has used.`);
      }
    }
    const counts = new Map<string, number>();
    for (const table of tables) {
      let count = 0;
      for await (const rows of batchesOf(source, table)) {
        await into.insertInto(table).values(rows).execute();
        count += rows.length;
      }
      counts.set(table, count);
    }
    return counts;
  });
}

async function* batchesOf(source: Database, table: string): AsyncIterable<Row[]> {
  for (let after: unknown = 0; ; ) {
    const { rows } = await sql<Row>`select rowid as row_id, * from ${sql.id(table)}
      where rowid > ${after} order by rowid limit ${ROWS_AT_ONCE}`.execute(source);
    if (rows.length === 0) return;
    after = rows.at(-1)?.row_id;
    yield rows.map(({ row_id: _, ...columns }) => columns);
  }
}

/** Locks a SQLite database against other processes. What a running service wrote after the copy would be lost. */
export async function lockExclusively(source: Database): Promise<void> {
  try {
    await sql`pragma busy_timeout = 500`.execute(source);
    await sql`pragma locking_mode = exclusive`.execute(source);
    await source.transaction().execute(async () => {});
  } catch (error) {
    if (!codeOf(error)?.startsWith("SQLITE_BUSY")) throw error;
    throw new UserError("The SQLite database is in use. Stop the service first.");
  }
}

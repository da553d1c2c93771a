import type { Kysely } from "kysely";
import type { Database } from "./database.ts";
import type { Tables } from "./schema.ts";

type Columns<Table extends keyof Tables> = Partial<Tables[Table]>;

/** Kysely cannot infer a query on a table that is a type parameter. The signatures below check the columns instead. */
function untyped(database: Database): Kysely<Record<string, Record<string, unknown>>> {
  return database as never;
}

/** Inserts a row, or sets `columns` on the one with this primary key. The last write wins, whatever any clock says. */
export async function upsert<Table extends keyof Tables>(
  database: Database,
  table: Table,
  key: Columns<Table>,
  columns: Columns<Table>,
): Promise<void> {
  await untyped(database)
    .insertInto(table as string)
    .values({ ...key, ...columns })
    .onConflict((conflict) => conflict.columns(Object.keys(key)).doUpdateSet(columns as object))
    .execute();
}

/** Leaves a row with the same primary key as it is. */
export async function insertIfAbsent<Table extends keyof Tables>(
  database: Database,
  table: Table,
  row: Tables[Table],
): Promise<void> {
  await untyped(database)
    .insertInto(table as string)
    .values(row as object)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function selectRows<Table extends keyof Tables>(
  database: Database,
  table: Table,
  match: Columns<Table>,
  orderBy: (keyof Tables[Table] & string)[] = [],
): Promise<Tables[Table][]> {
  let query = untyped(database)
    .selectFrom(table as string)
    .selectAll()
    .where((where) => where.and(match as Record<string, unknown>));
  for (const column of orderBy) query = query.orderBy(column as string);
  return (await query.execute()) as Tables[Table][];
}

export async function deleteRows<Table extends keyof Tables>(
  database: Database,
  table: Table,
  match: Columns<Table>,
): Promise<void> {
  await untyped(database)
    .deleteFrom(table as string)
    .where((where) => where.and(match as Record<string, unknown>))
    .execute();
}

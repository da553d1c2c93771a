import { type CreateTableBuilder, type Kysely, sql } from "kysely";

export type RawRow = Record<string, unknown>;
/** A migration must not use today's table types, which later migrations change. */
export type UntypedDatabase = Kysely<Record<string, RawRow>>;

/** A column whose name ends in "?" may be null. */
export function createTable(
  { schema }: UntypedDatabase,
  name: string,
  key: string[],
  columns: Record<string, "text" | "integer" | "bigint">,
): Promise<void> {
  let table: CreateTableBuilder<string> = schema.createTable(name);
  for (const [column, type] of Object.entries(columns)) {
    table = table.addColumn(column.replace("?", ""), type, (it) => (column.endsWith("?") ? it : it.notNull()));
  }
  return table.addPrimaryKeyConstraint(`${name}_key`, key as never[]).execute();
}

/** Every row of a table, `limit` at a time, in the order of its unique `key`. */
export async function* rowsByKey<Row extends object>(
  database: UntypedDatabase,
  table: string,
  key: (keyof Row & string)[],
  limit: number,
): AsyncGenerator<Row[]> {
  const columns = sql.join(key.map((name) => sql.ref(name)));
  for (let last: Row | undefined; ; ) {
    const after = last ? sql`(${columns}) > (${sql.join(key.map((name) => last?.[name]))})` : sql`1 = 1`;
    const query = sql<Row>`select * from ${sql.id(table)} where ${after} order by ${columns} limit ${limit}`;
    const { rows } = await query.execute(database);
    if (rows.length === 0) return;
    yield rows;
    last = rows.at(-1);
  }
}

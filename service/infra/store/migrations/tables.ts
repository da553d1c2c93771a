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

const AT_ONCE = { rows: 200, bytes: 1024 * 1024 };

/** Every row of a table, in the order of its unique `key`. The column `bulk` may hold megabytes, so batches go by it. */
export async function* rowsByKey<Row extends object>(
  database: UntypedDatabase,
  table: string,
  key: (keyof Row & string)[],
  bulk: keyof Row & string,
): AsyncGenerator<Row[]> {
  const columns = sql.join(key.map((name) => sql.ref(name)));
  for (let last: Row | undefined; ; ) {
    const after = last ? sql`(${columns}) > (${sql.join(key.map((name) => last?.[name]))})` : sql`1 = 1`;
    const next = sql`from ${sql.id(table)} where ${after} order by ${columns}`;
    const measure = sql<{ size: number }>`select octet_length(${sql.ref(bulk)}) as size ${next} limit ${AT_ONCE.rows}`;
    let [count, bytes] = [0, 0];
    for (const { size } of (await measure.execute(database)).rows) {
      if (bytes >= AT_ONCE.bytes) break;
      [count, bytes] = [count + 1, bytes + size];
    }
    if (count === 0) return;
    const { rows } = await sql<Row>`select * ${next} limit ${count}`.execute(database);
    yield rows;
    last = rows.at(-1);
  }
}

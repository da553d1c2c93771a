import { type CreateTableBuilder, type Kysely, sql } from "kysely";

type Type = "text" | "integer" | "bigint";

/** A name that ends in "?" may be null. */
function withColumns(table: CreateTableBuilder<string>, columns: Record<string, Type>): CreateTableBuilder<string> {
  return Object.entries(columns).reduce(
    (built, [name, type]) =>
      built.addColumn(name.replace("?", ""), type, (it) => (name.endsWith("?") ? it : it.notNull())),
    table,
  );
}

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  const create = (name: string, key: string[], columns: Record<string, Type>): Promise<void> =>
    withColumns(schema.createTable(name), columns)
      .addPrimaryKeyConstraint(`${name}_key`, key as never[])
      .execute();
  const index = (table: string, name: string, columns: string[]): Promise<void> =>
    schema.createIndex(`${table}_by_${name}`).on(table).columns(columns).execute();

  // The long columns come last, so that a filter need not read past them.
  await create("decisions", ["id"], {
    id: "text",
    repository: "text",
    branch: "text",
    time: "bigint",
    last_time: "bigint",
    count: "integer",
    verdict: "text",
    source: "text",
    "landed?": "integer",
    "repeat_key?": "text",
    rules: "text",
    writer_id: "text",
    writer: "text",
    automation: "integer",
    tip: "text",
    places: "text",
    details: "text",
  });
  await index("decisions", "time", ["last_time", "id"]);
  await index("decisions", "repository", ["repository", "last_time", "id"]);
  await index("decisions", "verdict", ["verdict", "last_time", "id"]);
  await schema.createIndex("decisions_by_repeat").unique().on("decisions").column("repeat_key").execute();
  await schema
    .createIndex("decisions_open")
    .on("decisions")
    .columns(["repository", "writer_id"])
    .where(sql.ref("repeat_key"), "is not", null)
    .execute();

  await create("writers", ["id"], {
    id: "text",
    repository: "text",
    label: "text",
    name: "text",
    email: "text",
    "pusher?": "text",
    automation: "integer",
    last_push: "bigint",
    accepted: "integer",
    refused: "integer",
  });
  await index("writers", "repository", ["repository", "id"]);

  await create("pins", ["id"], {
    id: "text",
    repository: "text",
    branch: "text",
    file: "text",
    key: "text",
    line: "integer",
    image: "text",
    tag: "text",
    digest: "text",
    "floor?": "text",
    below_floor: "integer",
    "held_until?": "bigint",
    holds: "text",
    changed: "bigint",
    writer: "text",
  });
  await index("pins", "place", ["repository", "branch", "file", "line", "id"]);
  await index("pins", "hold", ["held_until"]);
  await index("pins", "floor", ["below_floor"]);

  await create("alerts", ["id"], {
    id: "text",
    repository: "text",
    key: "text",
    event: "text",
    since: "bigint",
    "cleared?": "bigint",
    sent: "integer",
    text: "text",
    "cleared_text?": "text",
    details: "text",
  });
  await index("alerts", "state", ["cleared", "repository"]);
}

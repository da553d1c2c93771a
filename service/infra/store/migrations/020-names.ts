import { createTable, type UntypedDatabase } from "./tables.ts";

/** Adds what renames and `forget` need, the names of deploy keys, and whether a writer's pusher only merged. */
export async function up(database: UntypedDatabase): Promise<void> {
  const { schema } = database;
  await schema.alterTable("repositories").addColumn("former_titles", "text").execute();
  for (const column of ["displaced", "forgotten", "epoch"]) {
    await schema.alterTable("repositories").addColumn(column, "bigint").execute();
  }
  await schema.createIndex("repositories_forgotten").on("repositories").columns(["forgotten", "name"]).execute();
  await schema.alterTable("writers").addColumn("only_merged", "integer").execute();
  await createTable(database, "key_names", ["owner", "key"], { owner: "text", key: "text", name: "text" });
  await markDisplaced(database);
}

/** Of a host's repositories with one title, the one that came last has it. Its name ends in the highest `~N`. */
async function markDisplaced(database: UntypedDatabase): Promise<void> {
  const onHosts = database.selectFrom("repositories").select(["name", "host", "title"]).where("host", "is not", null);
  const rows = await onHosts.where("title", "is not", null).execute();
  const attemptOf = (name: unknown): number => Number(/~(\d+)$/.exec(String(name))?.[1] ?? 1);
  const highest = new Map<string, number>();
  for (const { name, host, title } of rows.sort((a, b) => attemptOf(b.name) - attemptOf(a.name))) {
    const key = `${host}/${String(title).toLowerCase()}`;
    if (!highest.has(key)) highest.set(key, attemptOf(name));
    if (highest.get(key) === attemptOf(name)) continue;
    await database.updateTable("repositories").set({ displaced: Date.now() }).where("name", "=", name).execute();
  }
}

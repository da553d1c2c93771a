import { createTable, type UntypedDatabase } from "./tables.ts";

/** Adds the cache of registries' answers, which replicas share. */
export async function up(database: UntypedDatabase): Promise<void> {
  const columns = { key: "text", value: "text", time: "bigint", expires: "bigint" } as const;
  await createTable(database, "registry_answers", ["key"], columns);
}

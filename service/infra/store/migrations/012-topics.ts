import { createTable, type UntypedDatabase } from "./tables.ts";

/** Adds the index of steps by topic. It starts empty, and is filled from the ledgers once they are loaded. */
export async function up(database: UntypedDatabase): Promise<void> {
  const ledger = { repository: "text", generation: "integer", branch: "text" } as const;
  const range = { ...ledger, topic: "text", first_position: "integer", last_position: "integer" } as const;
  await createTable(database, "topic_parts", Object.keys(range), { ...range, parts: "text" });
  await createTable(database, "topic_heads", Object.keys(ledger), {
    ...ledger,
    segments: "integer",
    position: "integer",
    tip: "text",
    clock: "bigint",
  });
}

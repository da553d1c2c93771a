import { createTable, type UntypedDatabase } from "./tables.ts";

/** Adds when each image's tags were listed, and since when the registry has had those that a pin lacks. */
export async function up(database: UntypedDatabase): Promise<void> {
  await createTable(database, "image_watches", ["repository", "image"], {
    repository: "text",
    image: "text",
    asked: "bigint",
    listed: "bigint",
    first_seen: "text",
  });
}

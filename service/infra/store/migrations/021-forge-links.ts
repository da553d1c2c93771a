import { createTable, type UntypedDatabase } from "./tables.ts";

/** Adds what lets a hook and a forge share one repository, and the webhooks that tell of changed labels. */
export async function up(database: UntypedDatabase): Promise<void> {
  await createTable(database, "forge_links", ["forge", "forge_id"], {
    forge: "text",
    forge_id: "text",
    repository: "text",
    is_active: "integer",
  });
  await database.schema.createIndex("forge_links_by_repository").on("forge_links").column("repository").execute();
  await createTable(database, "hook_aliases", ["name"], { name: "text", repository: "text" });
  await createTable(database, "label_changes", ["repository", "pull", "sender", "time"], {
    repository: "text",
    pull: "integer",
    sender: "text",
    time: "bigint",
    head: "text",
  });
}

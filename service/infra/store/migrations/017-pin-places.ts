import { sql } from "kysely";
import { createTable, type UntypedDatabase } from "./tables.ts";

/** Adds the ids that pins had before they moved. Rows named the wrong writer, so each table of pins is built again. */
export async function up(database: UntypedDatabase): Promise<void> {
  await createTable(database, "former_pins", ["pin_id", "id"], {
    pin_id: "text",
    id: "text",
    repository: "text",
    branch: "text",
    position: "bigint",
  });
  await database.schema.createIndex("former_pins_by_id").on("former_pins").column("id").execute();

  await database.updateTable("watch_progress").set({ pins_policy: "" }).where("pins_policy", "is not", null).execute();
  await database.updateTable("jobs").set({ due: 0 }).where("kind", "=", "watch").execute();
  await sql`insert into jobs (kind, key, payload, due, failures)
    select distinct 'watch', repository, 'null', 0, 0 from pins
    where repository not in (select key from jobs where kind = 'watch')`.execute(database);
}

import { sql } from "kysely";
import { createTable, type UntypedDatabase } from "./tables.ts";

/**
 * Adds the ids that pins had before they moved, and what comparing an image's pins takes. Each table of pins is built
 * again, which fills those and corrects who set each version.
 */
export async function up(database: UntypedDatabase): Promise<void> {
  await createTable(database, "former_pins", ["pin_id", "id"], {
    pin_id: "text",
    id: "text",
    repository: "text",
    branch: "text",
    position: "bigint",
  });
  await database.schema.createIndex("former_pins_by_id").on("former_pins").column("id").execute();
  for (const name of ["image_id", "image_name", "tag_order"]) {
    await database.schema
      .alterTable("pins")
      .addColumn(name, "text", (column) => column.notNull().defaultTo(""))
      .execute();
  }
  await database.schema.createIndex("pins_by_image").on("pins").column("image_id").execute();
  await database.schema.createIndex("pins_by_image_name").on("pins").columns(["image_name", "image_id"]).execute();

  await database.updateTable("watch_progress").set({ pins_policy: "" }).where("pins_policy", "is not", null).execute();
  await database.updateTable("jobs").set({ due: 0 }).where("kind", "=", "watch").execute();
  await sql`insert into jobs (kind, key, payload, due, failures)
    select distinct 'watch', repository, 'null', 0, 0 from pins
    where repository not in (select key from jobs where kind = 'watch')`.execute(database);
}

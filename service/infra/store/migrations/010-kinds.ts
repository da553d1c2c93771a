import type { UntypedDatabase } from "./tables.ts";

/** Adds each pin's kind, and which `pins` of the policy a history was read with. Until now there were none. */
export async function up({ schema }: UntypedDatabase): Promise<void> {
  await schema
    .alterTable("pins")
    .addColumn("kind", "text", (column) => column.notNull().defaultTo("image"))
    .execute();
  for (const table of ["pin_changes", "accepted_pushes", "rereads"]) {
    await schema
      .alterTable(table)
      .addColumn("custom_pins", "text", (column) => column.notNull().defaultTo(""))
      .execute();
  }
  await schema
    .createIndex("pin_changes_by_custom_pins")
    .on("pin_changes")
    .columns(["repository", "custom_pins"])
    .execute();
}

import type { Kysely } from "kysely";

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema.createIndex("notes_by_time").on("notes").columns(["kind", "time", "key"]).execute();
}

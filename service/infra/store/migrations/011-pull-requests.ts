import type { UntypedDatabase } from "./tables.ts";

/** Adds the head that a pull request had when it was labelled, and what its last check judged. Both may be unknown. */
export async function up({ schema }: UntypedDatabase): Promise<void> {
  await schema.alterTable("pull_labels").addColumn("head", "text").execute();
  await schema.alterTable("checks").addColumn("proposal", "text").execute();
}

// The `writer` filter of every list.

import { type RawBuilder, sql } from "kysely";
import { anyOf, columnContains, inScope, lowerCaseContains, type Viewer } from "./paging.ts";

export interface WriterSearch {
  /** A writer's id, label, name, email or pusher. If no writer has it as a whole, part of one. */
  writer?: string;
}

/** SQLite takes at most 1,000 conditions in a row. */
const MAX_LABELS = 500;
const NAMES = [sql`label`, sql`name`, sql`email`, sql`pusher`, sql`name || ' <' || email || '>'`];

/** The condition for the table of writers. A whole name wins, so that "flux-eu" does not find "flux-eu2". */
async function named(viewer: Viewer, text: string): Promise<{ condition: RawBuilder<boolean>; isWhole: boolean }> {
  const whole = anyOf([sql`writers.id = ${text}`, ...NAMES.map((it) => sql<boolean>`lower(${it}) = lower(${text})`)]);
  const writers = viewer.database.selectFrom("writers").select("id").where(inScope(viewer));
  if (await writers.where(whole).limit(1).executeTakeFirst()) return { condition: whole, isWhole: true };
  return { condition: anyOf(NAMES.map((it) => columnContains(it, text))), isWhole: false };
}

/** Whether `column` has the id of a writer that `text` finds. */
export async function writerIdMatches(viewer: Viewer, text: string, column: string): Promise<RawBuilder<boolean>> {
  const { condition } = await named(viewer, text);
  return sql`${sql.ref(column)} in (select writers.id from writers where ${condition})`;
}

/** The condition for a table that knows its writers only by `labels`, one to a line and in lower case. */
export async function writerLabelMatches(viewer: Viewer, text: string): Promise<RawBuilder<boolean>> {
  const { condition, isWhole } = await named(viewer, text);
  const writers = viewer.database.selectFrom("writers").select("label").distinct().where(inScope(viewer));
  // A label may be that of a writer which an earlier release did not list.
  const own = lowerCaseContains("labels", isWhole ? `\n${text}\n` : text);
  const others = await writers.where(condition).orderBy("label").limit(MAX_LABELS).execute();
  return anyOf([own, ...others.map(({ label }) => lowerCaseContains("labels", `\n${label}\n`))]);
}

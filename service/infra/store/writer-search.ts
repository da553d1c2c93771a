// The `writer` filter of every list.

import { type RawBuilder, sql } from "kysely";
import { isId } from "./ids.ts";
import { anyOf, columnContains, inScope, lowerCaseContains, type Viewer } from "./paging.ts";

export interface WriterSearch {
  /** A writer's id, label, name, email, pusher or key's name. If no writer has it as a whole, part of one. Or ids, with commas. */
  writer?: string;
}

/** SQLite takes at most 1,000 conditions in a row. */
const MAX_LABELS = 500;
const NAMES = [sql`label`, sql`name`, sql`email`, sql`pusher`, sql`name || ' <' || email || '>'`];

/** Whether the writer has a deploy key whose name fits, alone or in the writer's label. */
function hasNamedKey(fits: (name: RawBuilder<unknown>) => RawBuilder<boolean>): RawBuilder<boolean> {
  const host = sql`(select '@' || host from repositories where repositories.name = writers.repository)`;
  return sql`exists (select 1 from key_names
    where (writers.pusher = key_names.key or writers.label like '% with ' || key_names.key)
    and key_names.owner in (writers.repository, ${host})
    and (${fits(sql`key_names.name`)} or ${fits(sql`replace(writers.label, key_names.key, key_names.name)`)}))`;
}

/** The condition for the table of writers. A whole name wins, so that "flux-eu" does not find "flux-eu2". */
async function named(viewer: Viewer, text: string): Promise<{ condition: RawBuilder<boolean>; isWhole: boolean }> {
  const isWhole = (name: RawBuilder<unknown>): RawBuilder<boolean> => sql`lower(${name}) = lower(${text})`;
  const isPart = (name: RawBuilder<unknown>): RawBuilder<boolean> => columnContains(name, text);
  const ids = text.split(",").every(isId) ? text.split(",") : [text];
  const whole = anyOf([sql`writers.id in (${sql.join(ids)})`, ...NAMES.map(isWhole), hasNamedKey(isWhole)]);
  const writers = viewer.database.selectFrom("writers").select("id").where(inScope(viewer));
  if (await writers.where(whole).limit(1).executeTakeFirst()) return { condition: whole, isWhole: true };
  return { condition: anyOf([...NAMES.map(isPart), hasNamedKey(isPart)]), isWhole: false };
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

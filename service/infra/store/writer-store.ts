import { sql } from "kysely";
import type { Writer } from "../../core/policy/types.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import type { Database } from "./database.ts";
import { writerId } from "./ids.ts";
import { inScope, type Page, type RepositoryFilter, readPage, type Viewer } from "./paging.ts";
import { selectRows } from "./rows.ts";
import type { Tables } from "./schema.ts";
import { type WriterSearch, writerIdMatches } from "./writer-search.ts";

export async function saveWriter(
  database: Database,
  repository: string,
  writer: Writer,
  seen: { automation: boolean; lastPush: number; accepted?: number; refused?: number; merged?: boolean },
): Promise<void> {
  const { name, email, pusher = null } = writer;
  const { lastPush, accepted = 0, refused = 0 } = seen;
  const automation = Number(seen.automation);
  const merged = Number(seen.merged ?? false);
  await database
    .insertInto("writers")
    .values({
      id: writerId(repository, writer),
      repository,
      label: writerLabel(writer),
      name,
      email,
      pusher,
      automation,
      last_push: lastPush,
      accepted,
      refused,
      only_merged: seen.merged === undefined ? null : merged,
    })
    .onConflict((conflict) =>
      conflict.column("id").doUpdateSet({
        automation,
        last_push: sql`case when writers.last_push > ${lastPush} then writers.last_push else ${lastPush} end`,
        accepted: sql`writers.accepted + ${accepted}`,
        refused: sql`writers.refused + ${refused}`,
        // The watcher also saves a writer, for a push that it found in the ledger.
        ...(seen.merged !== undefined && { only_merged: merged && sql`coalesce(writers.only_merged, 1)` }),
      }),
    )
    .execute();
}

export type WriterRow = Tables["writers"];

/** Only the label has it, at its end. */
export function keyOfWriter({ label, name, email, pusher }: WriterRow): string | undefined {
  const start = `${writerLabel({ name, email, pusher: pusher ?? undefined })} with `;
  return label.startsWith(start) ? label.slice(start.length) : undefined;
}

export interface WriterFilter extends RepositoryFilter, WriterSearch {
  automation?: boolean;
}

export function writersOf(database: Database, repository: string): Promise<WriterRow[]> {
  return selectRows(database, "writers", { repository });
}

/** The one that pushed last comes first. */
export async function selectWriters(viewer: Viewer, filter: WriterFilter): Promise<Page<WriterRow>> {
  const { repository, automation, writer } = filter;
  let query = viewer.database
    .selectFrom("writers")
    .selectAll()
    .where(inScope(viewer))
    .where((where) => where.and({ repository, automation: automation === undefined ? undefined : Number(automation) }));
  if (writer) query = query.where(await writerIdMatches(viewer, writer, "id"));
  return readPage(query, { last_push: "number", id: "string" }, "desc", filter);
}

/** Every row that matches, the one that pushed last first. */
export async function allWriters(viewer: Viewer, filter: Omit<WriterFilter, "limit" | "cursor">): Promise<WriterRow[]> {
  return (await selectWriters(viewer, { ...filter, limit: Number.MAX_SAFE_INTEGER - 1 })).items;
}

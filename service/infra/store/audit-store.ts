import type { Database } from "./database.ts";
import { mayRead, type Page, type RepositoryFilter, readPage, type Viewer } from "./paging.ts";
import type { Tables } from "./schema.ts";

export const ACTION_NAMES = ["lock", "unlock", "hold", "unhold", "allow"] as const;
export const AUDIT_EVENTS = [
  "rollback",
  "hold-ended",
  "policy",
  ...ACTION_NAMES,
  "token-made",
  "token-revoked",
  "forget",
  "unforget",
  "key-named",
] as const;

export type AuditRow = Tables["audit"];
type Required = "id" | "time" | "actor" | "text";

/** `text` is one plain sentence, and holds whatever people typed. */
export type NewAuditRow = Pick<AuditRow, Required> & Partial<AuditRow> & { event: (typeof AUDIT_EVENTS)[number] };

export interface AuditFilter extends RepositoryFilter {
  branch?: string;
  event?: NewAuditRow["event"];
  /** Milliseconds. */
  since?: number;
  until?: number;
}

/** Returns false if a row with this id is there already. */
export async function recordInAudit(database: Database, row: NewAuditRow): Promise<boolean> {
  const { numInsertedOrUpdatedRows } = await database
    .insertInto("audit")
    .values(row)
    .onConflict((conflict) => conflict.doNothing())
    .executeTakeFirstOrThrow();
  return Boolean(numInsertedOrUpdatedRows);
}

export function findAuditRow(viewer: Viewer, id: string): Promise<AuditRow | undefined> {
  return viewer.database.selectFrom("audit").selectAll().where("id", "=", id).where(mayRead(viewer)).executeTakeFirst();
}

/** The newest first. */
export function selectAudit(viewer: Viewer, filter: AuditFilter): Promise<Page<AuditRow>> {
  const { repository, branch, event, since, until } = filter;
  let query = viewer.database
    .selectFrom("audit")
    .selectAll()
    .where(mayRead(viewer))
    .where((where) => where.and({ repository, event }));
  // A row with no branch concerns them all.
  if (branch) query = query.where((where) => where.or([where("branch", "=", branch), where("branch", "is", null)]));
  if (since !== undefined) query = query.where("time", ">=", since);
  if (until !== undefined) query = query.where("time", "<", until);
  return readPage(query, { time: "number", id: "string" }, "desc", filter);
}

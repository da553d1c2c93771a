import { alertOf } from "../../infra/store/alert-store.ts";
import {
  afterCursor,
  DEFAULT_PAGE_SIZE,
  inScope,
  isoTime,
  type Page,
  type PageRequest,
  pageOf,
  type Viewer,
} from "../../infra/store/paging.ts";

export interface WriterView {
  id: string;
  repository: string;
  label: string;
  name: string;
  email: string;
  pusher: string | null;
  automation: boolean;
  lastPush: string;
  /** Pushes since the gate was installed. */
  accepted: number;
  refused: number;
  state: "ok" | "stuck" | "quiet";
}

export interface WriterFilter extends PageRequest {
  repository?: string;
  automation?: boolean;
}

/** The one that pushed last comes first. */
export async function listWriters(viewer: Viewer, filter: WriterFilter = {}): Promise<Page<WriterView>> {
  const { database } = viewer;
  const { repository, automation, cursor, limit = DEFAULT_PAGE_SIZE } = filter;
  const rows = await database
    .selectFrom("writers")
    .selectAll()
    .where(inScope(viewer))
    .where((where) => where.and({ repository, automation: automation === undefined ? undefined : Number(automation) }))
    .where(afterCursor(cursor, { last_push: "number", id: "string" }, "<"))
    .orderBy("last_push", "desc")
    .orderBy("id", "desc")
    .limit(limit + 1)
    .execute();
  const alerts = await database
    .selectFrom("alerts")
    .selectAll()
    .where("cleared", "is", null)
    .where("event", "in", ["stuck", "quiet"])
    .where(inScope(viewer))
    .orderBy("event")
    .execute();
  const states = new Map(
    alerts.map(alertOf).map(({ event, details }) => [details.writerId, event as WriterView["state"]]),
  );
  return pageOf(
    rows,
    limit,
    (row) => [row.last_push, row.id],
    ({ last_push, automation: flag, ...row }) => ({
      ...row,
      automation: flag === 1,
      lastPush: isoTime(last_push),
      state: states.get(row.id) ?? "ok",
    }),
  );
}

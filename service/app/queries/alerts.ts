import { type Alert, alertOf } from "../../infra/store/alert-store.ts";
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
import { type ChangeView, withPinIds } from "./decisions.ts";
import { listPins, type PinView } from "./pins.ts";

export interface AlertView {
  id: string;
  event: Alert["event"];
  repository: string;
  branch: string;
  since: string;
  cleared: string | null;
  text: string;
  writer: string | null;
  writerId: string | null;
  decision: string | null;
  commit: string | null;
  changes: ChangeView[];
  heldUp: ChangeView[];
}

export interface AlertFilter extends PageRequest {
  repository?: string;
  event?: Alert["event"];
  state?: "open" | "cleared";
}

/** What needs attention now. Each list has a `next` if there is more. */
export interface StatusView {
  alerts: Page<AlertView>;
  held: Page<PinView>;
  belowFloor: Page<PinView>;
}

export function alertView({ id, event, repository, since, cleared, text, details }: Alert): AlertView {
  const { branch, writer = null, writerId = null, decision = null, commit = null, changes = [], heldUp = [] } = details;
  return {
    id,
    event,
    repository,
    branch,
    since: isoTime(since),
    cleared: cleared === undefined ? null : isoTime(cleared),
    text,
    writer,
    writerId,
    decision,
    commit,
    changes: withPinIds(repository, branch, changes),
    heldUp: withPinIds(repository, branch, heldUp),
  };
}

export async function listAlerts(viewer: Viewer, filter: AlertFilter = {}): Promise<Page<AlertView>> {
  const { repository, event, state, cursor, limit = DEFAULT_PAGE_SIZE } = filter;
  let query = viewer.database
    .selectFrom("alerts")
    .selectAll()
    .where(inScope(viewer))
    .where((where) => where.and({ repository, event }))
    .where(afterCursor(cursor, { since: "number", id: "string" }, "<"));
  if (state) query = query.where("cleared", state === "open" ? "is" : "is not", null);
  const rows = await query
    .orderBy("since", "desc")
    .orderBy("id", "desc")
    .limit(limit + 1)
    .execute();
  return pageOf(
    rows,
    limit,
    (row) => [row.since, row.id],
    (row) => alertView(alertOf(row)),
  );
}

export async function statusOf(viewer: Viewer, repository?: string): Promise<StatusView> {
  return {
    alerts: await listAlerts(viewer, { repository, state: "open", limit: 200 }),
    held: await listPins(viewer, { repository, state: "held" }),
    belowFloor: await listPins(viewer, { repository, state: "below-floor" }),
  };
}

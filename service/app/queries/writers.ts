import { isoTime } from "../../core/format/values.ts";
import { openAlertsOf } from "../../infra/store/alert-store.ts";
import { mapPage, type Page, type Viewer } from "../../infra/store/paging.ts";
import { selectWriters, type WriterFilter } from "../../infra/store/writer-store.ts";
import type { WriterView } from "./schemas/writers.ts";

/** The one that pushed last comes first. */
export async function listWriters(viewer: Viewer, filter: WriterFilter = {}): Promise<Page<WriterView>> {
  const page = await selectWriters(viewer, filter);
  // Alerts are sorted by event, so "stuck" overwrites "quiet" in the map.
  const alerts = await openAlertsOf(viewer, ["quiet", "stuck"]);
  const states = new Map(alerts.map(({ event, details }) => [details.writerId, event as WriterView["state"]]));
  return mapPage(page, ({ last_push, automation, ...row }) => ({
    ...row,
    automation: automation === 1,
    lastPush: isoTime(last_push),
    state: states.get(row.id) ?? "ok",
  }));
}

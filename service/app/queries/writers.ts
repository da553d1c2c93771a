import { isoTime } from "../../core/format/values.ts";
import { openAlertsOf } from "../../infra/store/alert-store.ts";
import { mapPage, type Page, type Viewer } from "../../infra/store/paging.ts";
import { selectWriters, type WriterFilter } from "../../infra/store/writer-store.ts";
import { namesFor } from "./repository-names.ts";
import type { WriterView } from "./schemas/writers.ts";

/** By writer's id, for those that are not ok. */
export async function writerStates(viewer: Viewer): Promise<Map<string | undefined, WriterView["state"]>> {
  // Alerts are sorted by event, so "stuck" overwrites "quiet" in the map.
  const alerts = await openAlertsOf(viewer, ["quiet", "stuck"]);
  return new Map(alerts.map(({ event, details }) => [details.writerId, event as WriterView["state"]]));
}

/** The one that pushed last comes first. */
export async function listWriters(viewer: Viewer, filter: WriterFilter = {}): Promise<Page<WriterView>> {
  const page = await selectWriters(viewer, filter);
  const [names, states] = [await namesFor(viewer), await writerStates(viewer)];
  return mapPage(page, ({ last_push, automation, only_merged: _, ...row }) =>
    names.show({
      ...row,
      automation: automation === 1,
      lastPush: isoTime(last_push),
      state: states.get(row.id) ?? "ok",
    }),
  );
}

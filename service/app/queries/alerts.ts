import { retold } from "../../core/decisions/retold.ts";
import { isoTime } from "../../core/format/values.ts";
import { type Alert, type AlertFilter, selectAlerts } from "../../infra/store/alert-store.ts";
import { mapPage, type Page, type Viewer } from "../../infra/store/paging.ts";
import { visibleRepositories } from "../../infra/store/repository-store.ts";
import { listStanding } from "./actions.ts";
import { withPinIds } from "./decisions.ts";
import { listPins } from "./pins.ts";
import { type Names, namesFor } from "./repository-names.ts";
import type { AlertView, StatusView } from "./schemas/alerts.ts";
import { warningsOf } from "./warnings.ts";

export function alertView({ id, event, repository, since, cleared, text, details }: Alert, names: Names): AlertView {
  const { branch, writer = null, writerId = null, decision = null, commit = null, changes = [], heldUp = [] } = details;
  return names.show({
    id,
    event,
    repository,
    branch,
    since: isoTime(since),
    cleared: cleared === undefined ? null : isoTime(cleared),
    // An earlier release copied the remedy into it word for word.
    text: event === "stuck" ? retold(text) : text,
    writer,
    writerId,
    decision,
    commit,
    changes: withPinIds(repository, branch, changes),
    heldUp: withPinIds(repository, branch, heldUp),
  });
}

export async function listAlerts(viewer: Viewer, filter: AlertFilter = {}): Promise<Page<AlertView>> {
  const names = await namesFor(viewer);
  return mapPage(await selectAlerts(viewer, filter), (alert) => alertView(alert, names));
}

/** What needs attention now. Each list has a `next` if there is more. */
export async function statusOf(viewer: Viewer, repository?: string): Promise<StatusView> {
  const covered = (await visibleRepositories(viewer)).filter(({ name }) => name === (repository ?? name));
  return {
    alerts: await listAlerts(viewer, { repository, state: "open", limit: 200 }),
    held: await listPins(viewer, { repository, state: "held" }),
    belowFloor: await listPins(viewer, { repository, state: "below-floor" }),
    warnings: await warningsOf(viewer, repository),
    ...(await listStanding(viewer, repository)),
    repositoryCount: covered.length,
  };
}

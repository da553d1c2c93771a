import { shortId } from "../../core/format/values.ts";
import { listOfChanges } from "../../core/judge/text.ts";
import type { Lease } from "../../infra/jobs/jobs.ts";
import type { Alert, AlertStore, NewAlert } from "../../infra/store/alert-store.ts";
import type { WatchedBranch } from "./pin-table.ts";
import { whoEndedHolds } from "./rollbacks.ts";
import type { ExpiringAlert } from "./stuck.ts";

/** What is said when an alert that the watcher keeps is cleared. */
const CLEARED: Partial<Record<Alert["event"], (details: Alert["details"]) => string>> = {
  stuck: ({ writer, branch }) =>
    `${writer} is no longer stuck on ${branch}: it had a push accepted, has stopped asking, or the branch has what it asked for.`,
  quiet: ({ writer, branch }) =>
    `${writer} no longer counts as quiet on ${branch}: it has pushed again, or is taken as retired.`,
  rollback: ({ commit = "", changes = [], endedBy }) =>
    `The rollback in ${shortId(commit)} holds nothing any more: ${listOfChanges(changes)}.${putBackBy(endedBy)}`,
  unguarded: ({ branch }) =>
    `${branch || "The repository"} no longer counts as unguarded: it is guarded again, or is taken as retired.`,
  "no-push-url": () => "Salvage and intake have a push URL, or are no longer asked for.",
  "hold-ending": ({ commit = "", branch, endedBy }) =>
    `The hold from ${shortId(commit)} on ${branch} has ended.${putBackBy(endedBy)}`,
  "hold-ended": () => "",
  unjudged: ({ commit = "", changes = [] }) =>
    `The unjudged downgrade in ${shortId(commit)} is settled: ${listOfChanges(changes)}.`,
};

function putBackBy(person: string | undefined): string {
  return person ? ` ${person} put the held value back.` : "";
}

/** Makes `current` the open alerts. Events that other jobs raise are left alone. */
export function replaceAlerts(
  alerts: AlertStore,
  { open, current }: { open: Alert[]; current: ExpiringAlert[] },
  branches: Map<string, WatchedBranch>,
  lease: Lease,
): Promise<void> {
  const own = open.filter(({ event }) => event in CLEARED);
  return syncAlerts(alerts, { open: own, current }, lease, (alert) =>
    clear(alerts, alert, branches.get(alert.details.branch)),
  );
}

/** Updates the open alerts that are still current, ends the others, and raises those that are new. */
export async function syncAlerts(
  alerts: AlertStore,
  { open, current }: { open: Alert[]; current: NewAlert[] },
  lease: Lease,
  end: (alert: Alert) => Promise<void>,
): Promise<void> {
  const byKey = new Map(
    current.map(({ key, event, since, text, details }) => [key, { key, event, since, text, details }]),
  );
  for (const alert of open) {
    const condition = byKey.get(alert.key);
    byKey.delete(alert.key);
    await lease.confirm();
    if (condition) await alerts.update(alert, condition);
    else await end(alert);
  }
  for (const condition of byKey.values()) {
    await lease.confirm();
    await alerts.raise(condition);
  }
}

function clear(alerts: AlertStore, alert: Alert, watched: WatchedBranch | undefined): Promise<void> {
  const isOfHolds = watched && (alert.event === "rollback" || alert.event === "hold-ending");
  const details = isOfHolds ? { ...alert.details, endedBy: whoEndedHolds(watched, alert.details) } : alert.details;
  return alerts.clear({ ...alert, details }, CLEARED[alert.event]?.(details) ?? "");
}

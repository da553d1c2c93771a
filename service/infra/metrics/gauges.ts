import { collectDefaultMetrics, Gauge } from "prom-client";
import { ALERT_EVENTS, countOpenAlerts, openAlertsOf } from "../store/alert-store.ts";
import { allQueuedUpdates } from "../store/autocommit-store.ts";
import type { Database } from "../store/database.ts";
import { countPendingJobs, NOTIFY_JOB, WATCH_JOB } from "../store/job-store.ts";
import { selectWriters } from "../store/writer-store.ts";
import type { Metrics } from "./metrics.ts";

type Sample = [labels: Record<string, string>, value: number];

export const MAX_WRITER_SERIES = 200;
const MAX_LABEL_LENGTH = 200;

/** Adds the gauges that are read at each scrape. Those from the database are the same on every replica. */
export function addGauges({ registry, indexingSince }: Metrics, database: Database): void {
  const gauge = (name: string, help: string, labelNames: string[], read: () => Promise<Sample[]>): void => {
    new Gauge({
      name,
      help,
      labelNames,
      registers: [registry],
      async collect(): Promise<void> {
        const samples = await read();
        this.reset();
        for (const [labels, value] of samples) this.set(labels, value);
      },
    });
  };
  gauge("highwater_stuck_writers", "Writers that are stuck now", [], async () => [
    [{}, await countStuckWriters(database)],
  ]);
  gauge("highwater_open_alerts", "Alerts that have not cleared", ["event"], () => openAlerts(database));
  gauge("highwater_pending_jobs", "Background jobs that are due, running or being retried", ["kind"], () =>
    pendingJobs(database),
  );
  gauge(
    "highwater_writer_last_push_timestamp_seconds",
    `When each automation writer last pushed, accepted or not; the latest ${MAX_WRITER_SERIES}`,
    ["repository", "writer"],
    () => lastPushes(database),
  );
  gauge(
    "highwater_landing_waiting_changes",
    "Changes that wait to land, by whether their time has come",
    ["way", "state"],
    () => waitingChanges(database),
  );
  gauge("highwater_index_lag_seconds", "How long the oldest read of history under way has taken", [], async () => {
    const now = Date.now();
    return [[{}, (now - Math.min(now, ...indexingSince.values())) / 1000]];
  });

  collectDefaultMetrics({ register: registry, prefix: "highwater_" });
  // These gauges are named like counters, and only sum up other gauges.
  for (const kind of ["handles", "requests", "resources"]) {
    registry.removeSingleMetric(`highwater_nodejs_active_${kind}_total`);
  }
}

async function countStuckWriters(database: Database): Promise<number> {
  const alerts = await openAlertsOf({ database, scope: {} }, ["stuck"]);
  // One writer may be stuck on several branches.
  return new Set(alerts.map(({ details }) => details.writerId)).size;
}

async function openAlerts(database: Database): Promise<Sample[]> {
  const counts = await countOpenAlerts(database);
  return ALERT_EVENTS.map((event) => [{ event }, counts.get(event) ?? 0]);
}

async function pendingJobs(database: Database): Promise<Sample[]> {
  const counts = await countPendingJobs(database);
  return [...new Set([NOTIFY_JOB, WATCH_JOB, ...counts.keys()])].map((kind) => [{ kind }, counts.get(kind) ?? 0]);
}

async function waitingChanges(database: Database): Promise<Sample[]> {
  const queue = await allQueuedUpdates(database);
  const now = Date.now();
  return ["salvage", "intake"].flatMap((way) =>
    ["scheduled", "due"].map((state): Sample => {
      const own = queue.filter((queued) => queued.way === way && (queued.due > now ? "scheduled" : "due") === state);
      return [{ way, state }, own.flatMap(({ updates }) => updates.filter(({ refusal }) => !refusal)).length];
    }),
  );
}

export async function lastPushes(database: Database): Promise<Sample[]> {
  const { items: rows } = await selectWriters({ database, scope: {} }, { automation: true, limit: MAX_WRITER_SERIES });
  const authors = new Set<string>();
  const samples: Sample[] = [];
  for (const { repository, label, name, email, pusher, last_push } of rows) {
    // A row read from history has no pusher. Skip it if the same author has a newer row, since it would only go stale.
    const author = JSON.stringify([repository, name, email]);
    if (pusher === null && authors.has(author)) continue;
    authors.add(author);
    samples.push([{ repository: bounded(repository), writer: bounded(label) }, Number(last_push) / 1000]);
  }
  // Where labels are equal, the latest is set last.
  return samples.reverse();
}

function bounded(label: string): string {
  return Array.from(label).slice(0, MAX_LABEL_LENGTH).join("");
}

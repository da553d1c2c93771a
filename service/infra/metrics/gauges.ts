import { collectDefaultMetrics, Gauge } from "prom-client";
import type { QueuedUpdates } from "../../app/autocommit/updates.ts";
import type { Gate } from "../../app/gate/gate.ts";
import { ALERT_EVENTS, NOTIFY_JOB } from "../store/alert-store.ts";
import type { Database } from "../store/database.ts";
import { WATCH_JOB } from "../store/watch-store.ts";

type Sample = [labels: Record<string, string>, value: number];

export const MAX_WRITER_SERIES = 200;
const MAX_LABEL_LENGTH = 200;

/** Adds what is read at each scrape. What comes from the database is the same on every replica. */
export function addGauges({ database, metrics: { registry, indexingSince } }: Gate): void {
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
  gauge("highwater_stuck_writers", "Writers that are stuck now", [], async () => [[{}, await stuckWriters(database)]]);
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
  // These are gauges with a counter's name, and sums of others.
  for (const kind of ["handles", "requests", "resources"]) {
    registry.removeSingleMetric(`highwater_nodejs_active_${kind}_total`);
  }
}

async function stuckWriters(database: Database): Promise<number> {
  const rows = await database
    .selectFrom("alerts")
    .select("details")
    .where("cleared", "is", null)
    .where("event", "=", "stuck")
    .execute();
  // One writer may be stuck on several branches.
  return new Set(rows.map(({ details }) => JSON.parse(details).writerId)).size;
}

async function openAlerts(database: Database): Promise<Sample[]> {
  const rows = await database
    .selectFrom("alerts")
    .select(({ fn }) => ["event", fn.countAll().as("count")])
    .where("cleared", "is", null)
    .groupBy("event")
    .execute();
  return ALERT_EVENTS.map((event) => [{ event }, Number(rows.find((row) => row.event === event)?.count ?? 0)]);
}

async function pendingJobs(database: Database): Promise<Sample[]> {
  const rows = await database
    .selectFrom("jobs")
    .select(({ fn }) => ["kind", fn.countAll().as("count")])
    .where((where) =>
      where.or([where("due", "<=", Date.now()), where("lease", "is not", null), where("failures", ">", 0)]),
    )
    .groupBy("kind")
    .execute();
  const kinds = new Set([NOTIFY_JOB, WATCH_JOB, ...rows.map(({ kind }) => kind)]);
  return [...kinds].map((kind) => [{ kind }, Number(rows.find((row) => row.kind === kind)?.count ?? 0)]);
}

async function waitingChanges(database: Database): Promise<Sample[]> {
  const rows = await database.selectFrom("notes").select("value").where("kind", "=", "landing-offer").execute();
  const offers = rows.map(({ value }): QueuedUpdates => JSON.parse(value));
  const now = Date.now();
  return ["salvage", "intake"].flatMap((way) =>
    ["scheduled", "due"].map((state): Sample => {
      const own = offers.filter((offer) => offer.way === way && (offer.due > now ? "scheduled" : "due") === state);
      return [{ way, state }, own.flatMap(({ updates: wishes }) => wishes.filter(({ refusal }) => !refusal)).length];
    }),
  );
}

export async function lastPushes(database: Database): Promise<Sample[]> {
  const rows = await database
    .selectFrom("writers")
    .select(["repository", "label", "name", "email", "pusher", "last_push"])
    .where("automation", "=", 1)
    .orderBy("last_push", "desc")
    .limit(MAX_WRITER_SERIES)
    .execute();
  const authors = new Set<string>();
  const samples: Sample[] = [];
  for (const { repository, label, name, email, pusher, last_push } of rows) {
    // History has no pushers. Once its author has pushed under a name, that row would only grow stale.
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

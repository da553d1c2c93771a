import { randomUUID } from "node:crypto";
import type { PassingChange } from "../../core/judge/finding.ts";
import { ACTION_NAMES } from "./audit-store.ts";
import type { Database } from "./database.ts";
import { isForgotten } from "./forget-store.ts";
import { addJob, NOTIFY_JOB } from "./job-store.ts";
import { inScope, mapPage, type Page, type RepositoryFilter, readPage, type Viewer } from "./paging.ts";
import { selectRows } from "./rows.ts";
import type { Tables } from "./schema.ts";

export const ALERT_EVENTS = [
  "stuck",
  "quiet",
  "behind",
  "rollback",
  "hold-ending",
  "hold-ended",
  "unjudged",
  "unguarded",
  "landing-failed",
  "no-push-url",
] as const;

/** An operator's action is sent as an alert that is over at once. */
export const NOTIFIED_EVENTS = [...ALERT_EVENTS, ...ACTION_NAMES] as const;

interface AlertDetails {
  branch: string;
  writer?: string;
  writerId?: string;
  /** The decision that shows it. */
  decision?: string;
  commit?: string;
  /** The changes that it is about. */
  changes?: PassingChange[];
  heldUp?: PassingChange[];
  /** When a hold ends, in milliseconds. */
  until?: number;
  /** Who put a held value back. */
  endedBy?: string;
}

/** Something that people should know of. `text` is plain text, and holds whatever pushers typed. */
export interface NewAlert {
  /** Stays the same while the same condition lasts. */
  key: string;
  event: (typeof NOTIFIED_EVENTS)[number];
  since: number;
  text: string;
  details: AlertDetails;
}

export interface Alert extends NewAlert {
  id: string;
  repository: string;
  cleared?: number;
  clearedText?: string;
  /** Notifications delivered: 1 once it was raised, 2 once it was cleared too. */
  sent: number;
}

export interface AlertFilter extends RepositoryFilter {
  event?: Alert["event"];
  state?: "open" | "cleared";
}

function alertOf(row: Tables["alerts"]): Alert {
  const { id, repository, key, event, since, text, sent } = row;
  const ending = { cleared: row.cleared ?? undefined, clearedText: row.cleared_text ?? undefined };
  return {
    id,
    repository,
    key,
    event: event as Alert["event"],
    since,
    text,
    sent,
    details: JSON.parse(row.details),
    ...ending,
  };
}

/** One repository's alerts. Raising or clearing one queues its notification in the same transaction. */
export class AlertStore {
  constructor(
    private readonly database: Database,
    private readonly repository: string,
    private readonly notifies: boolean,
  ) {}

  async open(): Promise<Alert[]> {
    const rows = await this.database
      .selectFrom("alerts")
      .selectAll()
      .where("cleared", "is", null)
      .where("repository", "=", this.repository)
      .execute();
    return rows.map(alertOf);
  }

  async raise({ details, ...condition }: NewAlert): Promise<void> {
    // A job may have been under way when the repository was forgotten, and none will run to clear its alert.
    if (await isForgotten(this.database, this.repository)) return;
    const id = randomUUID();
    const row = { id, repository: this.repository, ...condition, details: JSON.stringify(details), sent: 0 };
    await this.notifying(id, (transaction) => transaction.insertInto("alerts").values(row).execute());
  }

  /** Stores news, as part of the transaction that it is about. It is never open, and nothing says that it has cleared. */
  async announce(transaction: Database, { details, ...news }: NewAlert): Promise<void> {
    const id = randomUUID();
    const row = { id, repository: this.repository, ...news, details: JSON.stringify(details), sent: 0 };
    await transaction
      .insertInto("alerts")
      .values({ ...row, cleared: news.since })
      .execute();
    if (this.notifies) await addJob(transaction, NOTIFY_JOB, id, undefined, Date.now());
  }

  /** Updates the text and details, without a notification. */
  async update(alert: Alert, { text, details }: NewAlert): Promise<void> {
    if (text === alert.text && JSON.stringify(details) === JSON.stringify(alert.details)) return;
    await this.database
      .updateTable("alerts")
      .set({ text, details: JSON.stringify(details) })
      .where("id", "=", alert.id)
      .execute();
  }

  async clear({ id, details }: Alert, text: string): Promise<void> {
    const ending = { cleared: Date.now(), cleared_text: text, details: JSON.stringify(details) };
    await this.notifying(id, (transaction) =>
      transaction.updateTable("alerts").set(ending).where("id", "=", id).execute(),
    );
  }

  private async notifying(id: string, change: (transaction: Database) => Promise<unknown>): Promise<void> {
    await this.database.transaction().execute(async (transaction) => {
      await change(transaction);
      if (this.notifies) await addJob(transaction, NOTIFY_JOB, id, undefined, Date.now());
    });
  }
}

export async function findAlert(database: Database, id: string): Promise<Alert | undefined> {
  return (await selectRows(database, "alerts", { id })).map(alertOf)[0];
}

export async function markAlertSent(database: Database, id: string, sent: number): Promise<void> {
  await database.updateTable("alerts").set({ sent }).where("id", "=", id).execute();
}

/** The open alerts of these kinds, in the order of the kinds' names. */
export async function openAlertsOf(viewer: Viewer, events: Alert["event"][]): Promise<Alert[]> {
  const rows = await viewer.database
    .selectFrom("alerts")
    .selectAll()
    .where("cleared", "is", null)
    .where("event", "in", events)
    .where(inScope(viewer))
    .orderBy("event")
    .execute();
  return rows.map(alertOf);
}

export async function countOpenAlerts(database: Database): Promise<Map<string, number>> {
  const rows = await database
    .selectFrom("alerts")
    .select(({ fn }) => ["event", fn.countAll().as("count")])
    .where("cleared", "is", null)
    .groupBy("event")
    .execute();
  return new Map(rows.map(({ event, count }) => [event, Number(count)]));
}

/** The newest first. */
export async function selectAlerts(viewer: Viewer, filter: AlertFilter): Promise<Page<Alert>> {
  const { repository, event, state } = filter;
  let query = viewer.database
    .selectFrom("alerts")
    .selectAll()
    .where(inScope(viewer))
    .where((where) => where.and({ repository, event }));
  if (state) query = query.where("cleared", state === "open" ? "is" : "is not", null);
  return mapPage(await readPage(query, { since: "number", id: "string" }, "desc", filter), alertOf);
}

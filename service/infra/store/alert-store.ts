import { randomUUID } from "node:crypto";
import type { PassingChange } from "../../core/judge/finding.ts";
import type { Database } from "./database.ts";
import { addJob } from "./job-store.ts";
import type { Tables } from "./schema.ts";

export const ALERT_EVENTS = [
  "stuck",
  "quiet",
  "rollback",
  "hold-ending",
  "unjudged",
  "landing-failed",
  "no-push-url",
] as const;
/** Its key is an alert's id. */
export const NOTIFY_JOB = "notify";

export interface AlertDetails {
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
}

/** Something that people should know of. `text` is plain text, and holds whatever pushers typed. */
export interface NewAlert {
  /** The same for as long as it is the same matter. */
  key: string;
  event: (typeof ALERT_EVENTS)[number];
  since: number;
  text: string;
  details: AlertDetails;
}

export interface Alert extends NewAlert {
  id: string;
  repository: string;
  cleared?: number;
  clearedText?: string;
}

export function alertOf(row: Tables["alerts"]): Alert {
  const { id, repository, key, event, since, text } = row;
  const ending = { cleared: row.cleared ?? undefined, clearedText: row.cleared_text ?? undefined };
  return {
    id,
    repository,
    key,
    event: event as Alert["event"],
    since,
    text,
    details: JSON.parse(row.details),
    ...ending,
  };
}

/** One repository's alerts. Raising or clearing one and asking for its notification happen together or not at all. */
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
    const id = randomUUID();
    const row = { id, repository: this.repository, ...condition, details: JSON.stringify(details), sent: 0 };
    await this.notifying(id, (transaction) => transaction.insertInto("alerts").values(row).execute());
  }

  /** Keeps what is shown current, and sends nothing. */
  async update(alert: Alert, { text, details }: NewAlert): Promise<void> {
    if (text === alert.text && JSON.stringify(details) === JSON.stringify(alert.details)) return;
    await this.database
      .updateTable("alerts")
      .set({ text, details: JSON.stringify(details) })
      .where("id", "=", alert.id)
      .execute();
  }

  async clear({ id }: Alert, text: string): Promise<void> {
    await this.notifying(id, (transaction) =>
      transaction.updateTable("alerts").set({ cleared: Date.now(), cleared_text: text }).where("id", "=", id).execute(),
    );
  }

  private async notifying(id: string, change: (transaction: Database) => Promise<unknown>): Promise<void> {
    await this.database.transaction().execute(async (transaction) => {
      await change(transaction);
      if (this.notifies) await addJob(transaction, NOTIFY_JOB, id, undefined, Date.now());
    });
  }
}

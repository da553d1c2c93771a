import type { Gate } from "../gate/gate.ts";
import { alertOf, NOTIFY_JOB } from "../store/alert-store.ts";
import { notificationOf } from "./body.ts";
import { type KeyOptions, notifyKey } from "./key.ts";
import { post, type Target } from "./post.ts";

export interface NotifyOptions extends KeyOptions {
  notifyUrl?: string;
  notifyTimeout?: number;
}

const TIMEOUT_MS = 10_000;
/** About three days at the longest pause, so a target that is down for a weekend loses nothing. */
const MAX_FAILURES = 900;
const RAISED = 1;
const CLEARED = 2;

export function startNotifying(gate: Gate, options: NotifyOptions): void {
  const { notifyUrl: url, notifyTimeout: timeout = TIMEOUT_MS } = options;
  const target = url === undefined ? undefined : { url, timeout, key: notifyKey(options) };
  gate.jobs.define({
    name: NOTIFY_JOB,
    concurrency: 2,
    maxFailures: MAX_FAILURES,
    async run({ key }): Promise<undefined> {
      if (target) await deliver(gate, target, key);
      else gate.log.warn({ alert: key }, "dropped a pending notification, since --notify-url is no longer set");
    },
  });
}

/** Sends what is still owed of one alert: its raise, then its clear. */
async function deliver(gate: Gate, target: Target, id: string): Promise<void> {
  const { database, metrics } = gate;
  const row = await database.selectFrom("alerts").selectAll().where("id", "=", id).executeTakeFirst();
  if (!row) return;
  const owed = row.cleared === null ? RAISED : CLEARED;
  for (let sent = row.sent + 1; sent <= owed; sent++) {
    const notification = notificationOf(alertOf(row), sent === CLEARED, (path) => gate.link(path));
    await post(target, JSON.stringify(notification)).catch((error) => {
      metrics.notifications.inc({ outcome: "failed" });
      throw error;
    });
    await database.updateTable("alerts").set({ sent }).where("id", "=", id).execute();
    metrics.notifications.inc({ outcome: "delivered" });
  }
}

import type { Logger } from "pino";
import { codeOf } from "../../core/errors.ts";
import { type KeyOptions, notifyKey, signature } from "../../infra/auth/notify-key.ts";
import { basicAuthorization, ProxyFailure } from "../../infra/http/proxy.ts";
import { sendRequest } from "../../infra/http/send.ts";
import { type JobKind, type Lease, RetryAt } from "../../infra/jobs/jobs.ts";
import type { Metrics } from "../../infra/metrics/metrics.ts";
import { VERSION } from "../../infra/process.ts";
import { findAlert, markAlertSent } from "../../infra/store/alert-store.ts";
import { ACTION_NAMES } from "../../infra/store/audit-store.ts";
import type { Database } from "../../infra/store/database.ts";
import { NOTIFY_JOB } from "../../infra/store/job-store.ts";
import type { LinkTo } from "../gate/decision-log.ts";
import { namesFor } from "../queries/repository-names.ts";
import { notificationOf } from "./notification.ts";

export interface NotifyOptions extends KeyOptions {
  notifyUrl?: string;
  notifyTimeout?: number;
}

const TIMEOUT_MS = 10_000;
/** About three days at the longest back-off, so a target that is down for a weekend loses nothing. */
const MAX_FAILURES = 900;
const RAISED = 1;
const CLEARED = 2;
/** These are no conditions that could clear. */
const NEWS = ["hold-ended", ...ACTION_NAMES];

interface NotifyDeps {
  database: Database;
  metrics: Metrics;
  linkTo: LinkTo;
  log: Logger;
}

export function notifyJob(deps: NotifyDeps, options: NotifyOptions): JobKind<unknown> {
  const { notifyUrl: url, notifyTimeout: timeout = TIMEOUT_MS } = options;
  const target = url === undefined ? undefined : { url, timeout, key: notifyKey(options) };
  return {
    name: NOTIFY_JOB,
    concurrency: 2,
    maxFailures: MAX_FAILURES,
    async run({ key }, lease): Promise<undefined> {
      if (target) await deliver(deps, target, key, lease);
      else deps.log.warn({ alert: key }, "dropped a pending notification, since --notify-url is no longer set");
    },
  };
}

/** Sends an alert's undelivered notifications in order: raised, then cleared. */
async function deliver(
  { database, metrics, linkTo }: NotifyDeps,
  target: NotifyTarget,
  id: string,
  lease: Lease,
): Promise<void> {
  const alert = await findAlert(database, id);
  if (!alert) return;
  const lastDue = alert.cleared === undefined || NEWS.includes(alert.event) ? RAISED : CLEARED;
  for (let sent = alert.sent + 1; sent <= lastDue; sent++) {
    await lease.confirm();
    const notification = notificationOf(alert, sent === CLEARED, linkTo, await namesFor({ database, scope: {} }));
    await post(target, JSON.stringify(notification)).catch((error) => {
      metrics.notifications.inc({ outcome: "failed" });
      throw error;
    });
    await markAlertSent(database, id, sent);
    metrics.notifications.inc({ outcome: "delivered" });
  }
}

export interface NotifyTarget {
  url: string;
  key: string;
  timeout: number;
}

const LONGEST_PAUSE_SECONDS = 3600;

/** Throws unless the target answers 2xx. No error names the URL, which is a secret. */
export async function post({ url, key, timeout }: NotifyTarget, body: string): Promise<void> {
  const address = new URL(url);
  const headers = new Headers({
    "content-type": "application/json",
    "user-agent": `highwater/${VERSION}`,
    "x-highwater-signature-256": signature(key, body),
  });
  // fetch takes no credentials in a URL.
  const authorization = basicAuthorization(address);
  if (authorization) headers.set("authorization", authorization);
  Object.assign(address, { username: "", password: "" });
  const signal = AbortSignal.timeout(timeout);
  const response = await sendRequest(address, { method: "POST", headers, body, signal, redirect: "manual" }).catch(
    (error) => {
      if (error instanceof ProxyFailure) throw new Error(`Cannot reach --notify-url: ${error.message}.`);
      const cause = signal.aborted ? `no answer in ${timeout} ms` : (codeOf(error.cause) ?? "the request failed");
      throw new Error(`Cannot reach --notify-url (${cause}).`);
    },
  );
  await response.body?.cancel().catch(() => {});
  if (response.ok) return;
  const { status } = response;
  const message = `--notify-url answered ${status}.${status < 400 ? " Redirects are not followed." : ""}`;
  const pause = Number(response.headers.get("retry-after"));
  if (status !== 429 || !(pause >= 1)) throw new Error(message);
  throw new RetryAt(message, Date.now() + Math.ceil(Math.min(pause, LONGEST_PAUSE_SECONDS)) * 1000);
}

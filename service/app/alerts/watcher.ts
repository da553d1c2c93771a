import { setImmediate as nextTurn } from "node:timers/promises";
import { changesValue } from "../../core/pin-state/value-change.ts";
import { shortId } from "../../core/rules/rule.ts";
import { lull } from "../../infra/process.ts";
import type { Alert, AlertStore, NewAlert } from "../../infra/store/alert-store.ts";
import { openRefusals, REPEAT_GAP_MS } from "../../infra/store/decision-store.ts";
import type { Job } from "../../infra/store/job-store.ts";
import { deleteOlderThan } from "../../infra/store/retention.ts";
import { progressNotes, WATCH_JOB, type WatchProgress } from "../../infra/store/watch-store.ts";
import { canPush, usesAutoCommit } from "../autocommit/push-url.ts";
import type { Gate } from "../gate/gate.ts";
import { storedState } from "../gate/repo-state.ts";
import type { RepoHandle } from "../history/repositories.ts";
import { NO_END, updatePinTable, type WatchedBranch } from "./pin-table.ts";
import { quietWriters } from "./quiet.ts";
import { alertExpiry, endingHolds, landedAlerts } from "./rollbacks.ts";
import { type ExpiringAlert, stuckWriters } from "./stuck.ts";
import { listOfChanges } from "./wording.ts";

export interface WatchOptions {
  stuckAfter: number;
  quietAfter: number;
  retention: number;
  notifyUrl?: string;
}

const MINUTE_MS = 60_000;
/** Watching costs as much as judging, and can wait for the end of a burst. */
const PUSHES_FIRST_MS = 500;
const RETENTION_JOB = "retention";
const HOUR_MS = 60 * MINUTE_MS;
const DEFAULTS: WatchOptions = { stuckAfter: 10 * MINUTE_MS, quietAfter: 6 * HOUR_MS, retention: 90 * 24 * HOUR_MS };

export async function startWatching(gate: Gate, given: Partial<WatchOptions>): Promise<void> {
  const options = { ...DEFAULTS, ...given };
  const { jobs, database, repositories } = gate;
  jobs.define({
    name: WATCH_JOB,
    concurrency: 2,
    async run({ key }: Job): Promise<number | undefined> {
      await lull(PUSHES_FIRST_MS);
      return repositories.use(key, (it) => watch(gate, it, options));
    },
  });
  jobs.define({
    name: RETENTION_JOB,
    async run(): Promise<number> {
      await deleteOlderThan(database, Date.now() - options.retention);
      return Date.now() + Math.min(HOUR_MS, options.retention);
    },
  });
  await jobs.add(RETENTION_JOB, "all");
}

/** Makes one repository's open alerts those that hold now. Gives the time at which that next changes by itself. */
async function watch(gate: Gate, guarded: RepoHandle, options: WatchOptions): Promise<number | undefined> {
  const { database } = gate;
  const repository = guarded.name;
  const alerts = gate.alerts(repository);
  const { policy, blob = "defaults", ledgers } = await storedState(database, guarded);
  const branches = new Map(
    [...ledgers].map(([branch, ledger]) => [branch, { database, repository, branch, ledger, policy }]),
  );
  const notes = progressNotes(database, repository);
  const progress = await notes.all();
  for (const [branch, reached] of progress) {
    const at = branches.get(branch);
    const next = at ? await readOn(gate, at, alerts, reached, blob) : await dropPins(gate, repository, branch, reached);
    if (!next) continue;
    await notes.set(branch, next);
    progress.set(branch, next);
  }

  const now = Date.now();
  const refusals = await openRefusals(database, repository, now - REPEAT_GAP_MS - 2 * options.stuckAfter);
  const holding: ExpiringAlert[] = stuckWriters(refusals, options.stuckAfter, now);
  const due: number[] = [];
  for (const at of branches.values()) {
    const reached = progress.get(at.branch);
    // Half a history would make a busy writer look quiet.
    if (!reached) continue;
    const [writers, holds] = [
      await quietWriters(at, options.quietAfter, now),
      await endingHolds(at, reached.began ?? 0, now),
    ];
    holding.push(...writers.quiet, ...holds.ending);
    due.push(...writers.due, ...holds.due);
  }
  if (usesAutoCommit(policy) && !(await canPush(database, repository))) {
    const text =
      'The policy asks for salvage or intake, but the service has no push URL. Set one with "highwater install --push-url".';
    holding.push({
      key: "no-push-url",
      event: "no-push-url",
      since: now,
      lapses: NO_END,
      text,
      details: { branch: "" },
    });
  }
  const open = await alerts.open();
  for (const alert of open.filter(({ event }) => event === "rollback" || event === "unjudged")) {
    const at = branches.get(alert.details.branch);
    const lapses = at ? alertExpiry(at, alert, now) : 0;
    if (lapses > now) holding.push({ ...alert, lapses });
  }
  await settle(
    alerts,
    open.filter(({ event }) => event in CLEARED),
    holding,
  );
  gate.jobs.wake();
  const next = [...due, ...holding.map(({ lapses }) => lapses)].reduce((a, b) => Math.min(a, b), NO_END);
  return next < NO_END ? next : undefined;
}

/** Takes in the steps that have landed since `reached`. */
async function readOn(
  gate: Gate,
  at: WatchedBranch,
  alerts: AlertStore,
  reached: WatchProgress,
  policy: string,
): Promise<WatchProgress | undefined> {
  const { ledger } = at;
  const pins = reached.pins?.policy === policy ? reached.pins : undefined;
  if (reached.alerted >= ledger.length && pins?.position === ledger.length) return undefined;
  await updatePinTable(at, pins && ledger.entriesAfter(pins.position));
  const landed = ledger.entriesAfter(reached.alerted);
  // A run that was cut off may have raised some already.
  const raised = new Set((await alerts.open()).map(({ key }) => key));
  for (const entry of landed) {
    for (const alert of landedAlerts(at, entry, Date.now())) if (!raised.has(alert.key)) await alerts.raise(alert);
    gate.metrics.changes.inc({ outcome: "landed" }, entry.events.filter(changesValue).length);
    if (entry.position % 200 === 0) await nextTurn();
  }
  return {
    alerted: ledger.length,
    began: reached.began ?? Date.now(),
    pins: { position: ledger.length, policy },
    tip: ledger.tip,
    time: ledger.last?.step.time,
  };
}

/** The policy no longer guards this branch. */
async function dropPins(
  { database }: Gate,
  repository: string,
  branch: string,
  { pins, alerted }: WatchProgress,
): Promise<WatchProgress | undefined> {
  if (!pins) return undefined;
  await database
    .deleteFrom("pins")
    .where((where) => where.and({ repository, branch }))
    .execute();
  return { alerted };
}

const CLEARED: Partial<Record<NewAlert["event"], (details: Alert["details"]) => string>> = {
  stuck: ({ writer, branch }) =>
    `${writer} is no longer stuck on ${branch}: it had a push accepted, or has stopped asking.`,
  quiet: ({ writer, branch }) =>
    `${writer} no longer counts as quiet on ${branch}: it has pushed again, or is taken as retired.`,
  rollback: ({ commit = "", changes = [] }) =>
    `The rollback in ${shortId(commit)} holds nothing any more: ${listOfChanges(changes)}.`,
  "no-push-url": () => "Salvage and intake have a push URL, or are no longer asked for.",
  "hold-ending": ({ commit = "", branch }) => `The hold from ${shortId(commit)} on ${branch} has ended.`,
  unjudged: ({ commit = "", changes = [] }) =>
    `The unjudged downgrade in ${shortId(commit)} is settled: ${listOfChanges(changes)}.`,
};

async function settle(alerts: AlertStore, open: Alert[], holding: ExpiringAlert[]): Promise<void> {
  const byKey = new Map(
    holding.map(({ key, event, since, text, details }) => [key, { key, event, since, text, details }]),
  );
  for (const alert of open) {
    const condition = byKey.get(alert.key);
    byKey.delete(alert.key);
    if (condition) await alerts.update(alert, condition);
    else await alerts.clear(alert, CLEARED[alert.event]?.(alert.details) ?? "");
  }
  for (const condition of byKey.values()) await alerts.raise(condition);
}

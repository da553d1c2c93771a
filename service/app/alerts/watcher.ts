import { setImmediate as nextTurn } from "node:timers/promises";
import { actionsOn } from "../../core/actions/types.ts";
import { NO_EVIDENCE } from "../../core/evidence/types.ts";
import type { Verdict } from "../../core/judge/finding.ts";
import { changesValue } from "../../core/pin-state/value-change.ts";
import { usesAutoCommit } from "../../core/policy/settings.ts";
import { partsOfPolicyId, policyId } from "../../core/policy-file/in-force.ts";
import type { Jobs, Lease } from "../../infra/jobs/jobs.ts";
import type { Metrics } from "../../infra/metrics/metrics.ts";
import { untilIdle } from "../../infra/process.ts";
import type { Registries } from "../../infra/registry/registries.ts";
import type { AlertStore } from "../../infra/store/alert-store.ts";
import { recordInAudit } from "../../infra/store/audit-store.ts";
import type { Database } from "../../infra/store/database.ts";
import { openRefusals, REPEAT_GAP_MS } from "../../infra/store/decision-store.ts";
import { isForgotten } from "../../infra/store/forget-store.ts";
import { WATCH_JOB } from "../../infra/store/job-store.ts";
import { isUnguarded } from "../../infra/store/link-store.ts";
import { deletePins, NO_END } from "../../infra/store/pin-store.ts";
import { findRepository } from "../../infra/store/repository-store.ts";
import { deleteOlderThan } from "../../infra/store/retention.ts";
import {
  saveWatchProgress,
  startWatchAt,
  type WatchProgress,
  watchedPolicies,
  watchProgress,
} from "../../infra/store/watch-store.ts";
import { canPush } from "../autocommit/push-url.ts";
import { judgeWaitingAgain } from "../autocommit/waits.ts";
import type { GateListener } from "../gate/gate.ts";
import { prepareJudge } from "../gate/prepare-judge.ts";
import { type RepoState, storedState } from "../gate/repo-state.ts";
import { storedProvenance } from "../gate/stored-provenance.ts";
import type { RepoHandle, Repositories } from "../history/repositories.ts";
import { auditRowsOf } from "./audit.ts";
import { BehindWatcher } from "./behind.ts";
import { replaceAlerts } from "./clearing.ts";
import { notableIn } from "./deeds.ts";
import { landedAlerts } from "./landed.ts";
import { type Basis, pinsToShow, showMovedHolds, tableOn, updatePinTable, type WatchedBranch } from "./pin-table.ts";
import { quietWriters } from "./quiet.ts";
import { alertExpiry, endingHolds } from "./rollbacks.ts";
import { type ExpiringAlert, stuckWriters } from "./stuck.ts";
import { unguardedAlerts } from "./unguarded.ts";

export interface WatchOptions {
  stuckAfter: number;
  quietAfter: number;
  behindAfter: number;
  retention: number;
}

interface WatcherDeps {
  database: Database;
  jobs: Jobs;
  repositories: Repositories;
  registries: Registries;
  metrics: Metrics;
  alertsOf(repository: string): AlertStore;
}

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
/** Delays the job, so that it runs once for a burst of pushes and not while a pusher waits. */
const DELAY_MS = 300;
/** The longest wait for an idle moment. Watching costs as much CPU as judging, and is less urgent. */
const PUSHES_FIRST_MS = 500;
const SOURCE_WAIT_MS = 2000;
/** An action writes its pins' rows itself, but a run that began before it may write over them. */
const MOVES_SHOWN_AGAIN_MS = 24 * HOUR_MS;
const RETENTION_JOB = "retention";
const DEFAULTS: WatchOptions = {
  stuckAfter: 10 * MINUTE_MS,
  quietAfter: 6 * HOUR_MS,
  behindAfter: HOUR_MS,
  retention: 90 * 24 * HOUR_MS,
};
const NO_PUSH_URL = {
  key: "no-push-url",
  event: "no-push-url",
  expires: NO_END,
  text: 'The policy asks for salvage or intake, but the service has no push URL. Set one with "highwater install --push-url".',
  details: { branch: "" },
} as const;

/** Raises and clears each repository's alerts, and keeps its table of pins, in a job. */
export class Watcher implements GateListener {
  private readonly options: WatchOptions;
  private readonly behind: BehindWatcher;
  /** Each ledger's length when the job was last scheduled. */
  private readonly lengths = new WeakMap<RepoHandle, Map<string, number>>();

  constructor(
    private readonly deps: WatcherDeps,
    options: Partial<WatchOptions>,
  ) {
    this.options = { ...DEFAULTS, ...options };
    this.behind = new BehindWatcher(deps, this.options.behindAfter);
  }

  async start(): Promise<void> {
    const { jobs, database, repositories } = this.deps;
    const { retention } = this.options;
    jobs.define({
      name: WATCH_JOB,
      concurrency: 2,
      run: async ({ key }, lease): Promise<number | undefined> => {
        await untilIdle(PUSHES_FIRST_MS);
        if (await isForgotten(database, key)) return undefined;
        return repositories.use(key, (handle) => this.watch(handle, lease));
      },
    });
    jobs.define({
      name: RETENTION_JOB,
      async run(): Promise<number> {
        await deleteOlderThan(database, Date.now() - retention);
        return Date.now() + Math.min(HOUR_MS, retention);
      },
    });
    await jobs.add(RETENTION_JOB, "all");
    await this.behind.start();
    // Floors, holds and guarded branches change with the base policy, while no branch moves.
    for (const { repository, policy } of await watchedPolicies(database)) {
      const isOutdated = partsOfPolicyId(policy).basePolicyVersion !== (repositories.basePolicy?.id ?? null);
      if (isOutdated) await this.schedule(repository);
    }
  }

  stop(): void {
    this.behind.stop();
  }

  schedule(repository: string): Promise<void> {
    return this.deps.jobs.add(WATCH_JOB, repository, undefined, Date.now() + DELAY_MS);
  }

  /** Commits that a branch already has when it is first read raise no alerts. */
  async onCaughtUp(handle: RepoHandle, { ledgers }: RepoState): Promise<void> {
    const lengths = this.lengths.get(handle) ?? new Map<string, number>();
    this.lengths.set(handle, lengths);
    const moved = [...ledgers].filter(([branch, { length }]) => lengths.get(branch) !== length);
    if (moved.length === 0) return;
    for (const [branch, { length }] of moved) {
      if (!lengths.has(branch)) await startWatchAt(this.deps.database, handle.name, branch, length);
    }
    await this.schedule(handle.name);
    for (const [branch, { length }] of moved) lengths.set(branch, length);
  }

  /** An accepted push schedules the job later, through `onCaughtUp`, once it has landed. */
  async onDecided({ name }: RepoHandle, verdict: Verdict): Promise<void> {
    if (verdict !== "accept") await this.schedule(name);
  }

  /** Brings one repository's open alerts up to date. Returns the next time at which they change without a push. */
  private async watch(handle: RepoHandle, lease: Lease): Promise<number | undefined> {
    const { database, jobs } = this.deps;
    const { stuckAfter, quietAfter } = this.options;
    const repository = handle.name;
    const alerts = this.deps.alertsOf(repository);
    const generation = await handle.ledgers.refresh();
    const state = await storedState(database, handle);
    const { policy, ledgers } = state;
    const id = policyId(state);
    const watchedSoFar = await watchProgress(database, [repository]);
    const unseen = watchedSoFar.flatMap((it) => pinsToShow(ledgers.get(it.branch), it, { policy: id, generation }));
    const { provenance, isComplete } = await storedProvenance(handle, state, unseen);
    // Floors may be lacking until a source has been fetched, and the table of pins is then built again.
    const basis = { policy: isComplete ? id : "", generation };
    const actions = await handle.ledgers.store.actions.since(Date.now());
    const branches = new Map(
      [...ledgers].map(([branch, ledger]) => [
        branch,
        { database, repository, branch, ledger, policy, provenance, actions: actionsOn(branch, actions), lease },
      ]),
    );
    const progress = new Map<string, WatchProgress>();
    for (const stored of watchedSoFar) {
      const { branch } = stored;
      const watched = branches.get(branch);
      const next = watched
        ? await this.readNewSteps(watched, stored, basis)
        : await this.unwatch(repository, branch, stored, lease);
      if (next) await saveWatchProgress(database, repository, branch, next);
      progress.set(branch, next ?? stored);
      if (watched) await showMovedHolds(watched, Date.now() - MOVES_SHOWN_AGAIN_MS);
      if (watched && next && policy.intake.length > 0) await judgeWaitingAgain(database, repository);
    }

    const now = Date.now();
    const refusals = await openRefusals(database, repository, now - REPEAT_GAP_MS - 2 * stuckAfter);
    const current: ExpiringAlert[] = stuckWriters(refusals, ledgers, stuckAfter, now);
    const row = await findRepository(database, repository);
    const isUnheard = await isUnguarded(database, row);
    current.push(...unguardedAlerts(row, isUnheard, progress, now));
    const due = isComplete ? [] : [now + SOURCE_WAIT_MS];
    for (const watched of branches.values()) {
      const reached = progress.get(watched.branch);
      // Skip a branch that is still being read: a partial history would make a busy writer look quiet.
      if (!reached) continue;
      // The service no longer hears the writers of an unguarded repository.
      const writers = isUnheard ? { quiet: [], due: [] } : await quietWriters(watched, quietAfter, now);
      const holds = await endingHolds(watched, reached.began ?? 0, now);
      current.push(...writers.quiet, ...holds.ending);
      due.push(...writers.due, ...holds.due);
    }
    const needsPushUrl = usesAutoCommit(policy) && !row?.displaced;
    if (needsPushUrl && !(await canPush(database, repository))) current.push({ ...NO_PUSH_URL, since: now });
    const open = await alerts.open();
    for (const alert of open.filter(({ event }) => event === "rollback" || event === "unjudged")) {
      const watched = branches.get(alert.details.branch);
      const expires = watched ? alertExpiry(watched, alert, now) : 0;
      if (expires > now) current.push({ ...alert, expires });
    }
    await replaceAlerts(alerts, { open, current }, branches, lease);
    await this.behind.schedule(repository);
    jobs.wake();
    const next = [...due, ...current.map(({ expires }) => expires)].reduce((a, b) => Math.min(a, b), NO_END);
    return next < NO_END ? next : undefined;
  }

  /** Handles the steps that have landed since `reached`. A new policy or a reread rebuilds the whole table of pins. */
  private async readNewSteps(
    watched: WatchedBranch,
    reached: WatchProgress,
    basis: Basis,
  ): Promise<WatchProgress | undefined> {
    const { repository, ledger, policy, provenance, lease } = watched;
    const alerts = this.deps.alertsOf(repository);
    const pins = tableOn(basis, reached);
    if (reached.alerted >= ledger.length && pins?.position === ledger.length) return undefined;
    await updatePinTable(watched, pins && ledger.entriesAfter(pins.position));
    const landed = ledger.entriesAfter(reached.alerted);
    const judge = await prepareJudge(
      { ledger, policy, sources: { evidence: async () => ({ ...NO_EVIDENCE, provenance }) } },
      landed.map(({ step }) => step),
    );
    // An interrupted run may have raised some already.
    const raised = new Set((await alerts.open()).map(({ key }) => key));
    for (const entry of landed) {
      const notable = notableIn(watched, entry);
      for (const alert of landedAlerts(judge, notable, Date.now()).filter(({ key }) => !raised.has(key))) {
        await lease.confirm();
        await alerts.raise(alert);
      }
      for (const row of auditRowsOf(repository, notable, Date.now())) await recordInAudit(this.deps.database, row);
      this.deps.metrics.changes.inc({ outcome: "landed" }, entry.events.filter(changesValue).length);
      if (entry.position % 200 === 0) await nextTurn();
    }
    await lease.confirm();
    return {
      alerted: ledger.length,
      began: reached.began ?? Date.now(),
      pins: { position: ledger.length, ...basis },
      tip: ledger.tip,
      time: ledger.last?.step.time,
    };
  }

  /** For a branch that the policy no longer guards. */
  private async unwatch(
    repository: string,
    branch: string,
    { alerted, unguardedSince, isDeleted }: WatchProgress,
    lease: Lease,
  ): Promise<WatchProgress | undefined> {
    if (unguardedSince !== undefined) return undefined;
    await lease.confirm();
    await deletePins(this.deps.database, { repository, branch });
    return { alerted, unguardedSince: Date.now(), isDeleted };
  }
}

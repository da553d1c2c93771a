import type { Watcher } from "../app/alerts/watcher.ts";
import type { Repositories } from "../app/history/repositories.ts";
import { type Jobs, type Lease, RetryAt } from "../infra/jobs/jobs.ts";
import type { AlertStore } from "../infra/store/alert-store.ts";
import { AutoCommitStore } from "../infra/store/autocommit-store.ts";
import type { Database } from "../infra/store/database.ts";
import { ForgeStore } from "../infra/store/forge-store.ts";
import { type Job, wakeJobOf } from "../infra/store/job-store.ts";
import {
  findOrAddOnHost,
  findRepository,
  repositoriesOn,
  saveLocation,
  saveUnguarded,
} from "../infra/store/repository-store.ts";
import { cloneOf, type ReconcileContext, type ReconcileDeps } from "./context.ts";
import { BadWebhook, type ForgeConnector, type ForgeEvent, type Webhook } from "./forge.ts";
import { reconcile } from "./reconcile.ts";
import type { CheckReport } from "./report.ts";

/** About an hour of retries. After that, the sweep queues the job again if the repository is still accessible. */
const MAX_FAILURES = 20;
const DEFAULT_SWEEP_MS = 5 * 60_000;

export interface ForgeJobsDeps extends ReconcileDeps {
  database: Database;
  jobs: Jobs;
  repositories: Repositories;
  watcher: Pick<Watcher, "schedule">;
  alertsOf(repository: string): AlertStore;
}

/**
 * Keeps one forge's repositories reconciled. A webhook only stores what git does not record, and queues the
 * repository's job, which reads the current state. So webhooks may be repeated or come in any order.
 */
export class ForgeJobs<Repo> {
  readonly webhookPath: string;
  private readonly names: { repository: string; check: string; sweep: string };

  constructor(
    private readonly connector: ForgeConnector<Repo>,
    private readonly deps: ForgeJobsDeps,
  ) {
    const { name } = connector;
    this.webhookPath = `/${name}/webhook`;
    this.names = { repository: `${name}-repository`, check: `${name}-check`, sweep: `${name}-sweep` };
  }

  async start(sweepEvery: number = DEFAULT_SWEEP_MS): Promise<void> {
    const { jobs } = this.deps;
    jobs.define<Repo>({
      name: this.names.repository,
      concurrency: 4,
      maxFailures: MAX_FAILURES,
      run: (job, lease) => this.reconcile(job, lease),
    });
    jobs.define<{ repo: Repo; report: CheckReport }>({
      name: this.names.check,
      maxFailures: 300,
      run: async ({ payload: { repo, report } }, lease): Promise<undefined> => {
        await lease.confirm();
        await this.connector.open(repo).postCheck(report);
      },
    });
    jobs.define({ name: wakeJobOf(this.connector.name), maxFailures: MAX_FAILURES, run: ({ key }) => this.wake(key) });
    jobs.define({ name: this.names.sweep, run: () => this.sweep(sweepEvery) });
    await jobs.add(this.names.sweep, "all");
  }

  /** Returns the HTTP status and the text to answer with. */
  async receiveWebhook(header: (name: string) => string | undefined, body: Buffer): Promise<[number, string]> {
    const { database, jobs, log } = this.deps;
    let webhook: Webhook<Repo> | undefined;
    try {
      webhook = this.connector.readWebhook(header, body);
    } catch (error) {
      if (!(error instanceof BadWebhook)) throw error;
      if (error.status === 401) log.warn("rejected a delivery with a bad signature");
      return [error.status, error.message];
    }
    const { headers } = this.connector;
    const fields = { event: header(headers.event), delivery: header(headers.delivery) };
    log.debug({ ...fields, isStored: webhook !== undefined }, "took a delivery");
    if (!webhook) return [200, "Ignored: Highwater does not act on this event."];
    const { repo, event } = webhook;
    if (repo) {
      const name = await this.register(repo);
      if (event) await storeEvent(new ForgeStore(database, name), event);
      await jobs.add(this.names.repository, name, repo);
    } else await jobs.add(this.names.sweep, "all");
    return [202, "Stored."];
  }

  /** Returns the repository's name in the service. */
  private async register(repo: Repo): Promise<string> {
    const { database } = this.deps;
    const location = this.connector.locationOf(repo);
    const row = await findOrAddOnHost(database, this.connector.name, location);
    await saveLocation(database, row.name, row, location);
    return row.name;
  }

  private async reconcile({ payload, failures }: Job<Repo>, lease: Lease): Promise<number | undefined> {
    const { database, jobs, repositories, watcher, alertsOf, ...shared } = this.deps;
    const repo = await this.connector.refresh(payload);
    // The sweep finds it under its new name.
    if (!repo) return undefined;
    const name = await this.register(repo);
    return repositories.use(name, async (handle) => {
      const forge = this.connector.open(repo);
      const context: ReconcileContext = {
        ...shared,
        forge,
        defaultBranch: this.connector.locationOf(repo).defaultBranch,
        handle,
        clone: await cloneOf(handle, forge),
        store: new ForgeStore(database, name),
        autoCommits: new AutoCommitStore(database, name),
        alerts: alertsOf(name),
        lease,
        postCheckLater: (report) =>
          jobs.add(this.names.check, `${name} ${report.base} ${report.head}`, { repo, report }),
        runAgain: () => jobs.add(this.names.repository, name, repo),
      };
      return reconcile(context, failures);
    });
  }

  /** Only the forge's list says how to reach a repository that no webhook has named. */
  private async wake(name: string): Promise<undefined> {
    const { database, jobs } = this.deps;
    const row = await findRepository(database, name);
    for await (const repo of this.connector.repositories()) {
      if (this.connector.locationOf(repo).id !== row?.host_id) continue;
      await jobs.add(this.names.repository, name, repo);
      return;
    }
  }

  /** A forge does not resend a lost webhook, so every repository is also reconciled on a timer. */
  private async sweep(every: number): Promise<number> {
    const { database, jobs, watcher } = this.deps;
    const known = await repositoriesOn(database, this.connector.name);
    const listed = new Set<string>();
    try {
      for await (const repo of this.connector.repositories()) {
        const name = await this.register(repo);
        listed.add(name);
        await jobs.add(this.names.repository, name, repo);
      }
    } catch (error) {
      // A long rate limit on some repositories must not delay the sweep of the others.
      throw error instanceof RetryAt ? new RetryAt(error.message, Math.min(error.time, Date.now() + every)) : error;
    }
    // Only a whole list shows that a repository is no longer on it.
    for (const { name, unguarded } of known) {
      const cause = listed.has(name) ? null : "no-access";
      if (cause === unguarded) continue;
      await saveUnguarded(database, name, cause);
      await watcher.schedule(name);
    }
    return Date.now() + every;
  }
}

async function storeEvent(store: ForgeStore, event: ForgeEvent): Promise<void> {
  switch (event.kind) {
    case "push":
      return store.savePush(event.branch, { ...event.push, time: Date.now() });
    case "head":
      return store.saveSender(event.pull, event.head, event.sender, event.time);
    case "reopened":
      // Reopening brings commits only if they were pushed while it was closed.
      if ((await store.pullHead(event.pull, event.head)).sender) return;
      return store.saveSender(event.pull, event.head, event.sender, event.time);
    case "labelled":
      return store.saveLabel(event.pull, { by: event.sender, time: event.time, head: event.head });
    case "group":
      return store.saveGroup(event.group);
    case "rerun":
      return store.requestRerun(event.head);
  }
}

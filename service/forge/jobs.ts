import { bringBack } from "../app/actions/forget.ts";
import type { Watcher } from "../app/alerts/watcher.ts";
import { pushRemote } from "../app/autocommit/push-url.ts";
import type { Repositories } from "../app/history/repositories.ts";
import { messageOf } from "../core/errors.ts";
import { type Jobs, type Lease, RetryAt } from "../infra/jobs/jobs.ts";
import { AutoCommitStore } from "../infra/store/autocommit-store.ts";
import { ForgeStore } from "../infra/store/forge-store.ts";
import { isForgotten } from "../infra/store/forget-store.ts";
import { AUTOCOMMIT_JOB, type Job, wakeJobOf } from "../infra/store/job-store.ts";
import { wakeLinked } from "../infra/store/link-store.ts";
import { findRepository } from "../infra/store/repository-store.ts";
import { isLasting, saveAccess } from "./access.ts";
import { cloneOf, type ReconcileContext, type ReconcileDeps } from "./context.ts";
import { BadWebhook, type ForgeConnector, type ForgeEvent, type Webhook } from "./forge.ts";
import { type LinkDeps, LinkedRegistry } from "./linked-registry.ts";
import { reconcile } from "./reconcile.ts";
import { type RepoRegistry, registryByHost } from "./registry.ts";
import type { CheckReport } from "./report.ts";

/** About an hour of retries. After that, the sweep queues the job again if the repository is still accessible. */
const MAX_FAILURES = 20;
const NOT_GUARDED =
  "Ignored: Highwater's account was not given write access to this repository, or it takes no merges.";
const DEFAULT_SWEEP_MS = 5 * 60_000;

export interface ForgeJobsDeps extends ReconcileDeps, LinkDeps {
  jobs: Jobs;
  repositories: Repositories;
  watcher: Pick<Watcher, "schedule">;
}

/**
 * Keeps one forge's repositories reconciled. A webhook only stores what git does not record, and queues the
 * repository's job, which reads the current state. So webhooks may be repeated or come in any order.
 */
export class ForgeJobs<Repo> {
  readonly webhookPath: string;
  private readonly names: { repository: string; check: string; hook: string; sweep: string };
  private readonly registry: RepoRegistry<Repo>;

  constructor(
    private readonly connector: ForgeConnector<Repo>,
    private readonly deps: ForgeJobsDeps,
  ) {
    const { name, hooks } = connector;
    this.registry = hooks ? new LinkedRegistry(connector, hooks, deps) : registryByHost(connector, deps.database);
    this.webhookPath = `/${name}/webhook`;
    this.names = {
      repository: `${name}-repository`,
      check: `${name}-check`,
      hook: `${name}-hook`,
      sweep: `${name}-sweep`,
    };
  }

  async start(sweepEvery: number = DEFAULT_SWEEP_MS): Promise<void> {
    const { jobs } = this.deps;
    await this.tryAccount();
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
    jobs.define<number>({ name: this.names.hook, maxFailures: MAX_FAILURES, run: (job) => this.lookForHook(job) });
    jobs.define({ name: this.names.sweep, run: ({ failures }) => this.sweep(sweepEvery, failures) });
    await jobs.add(this.names.sweep, "all");
  }

  /** A hook has reported a push, or sent its history. */
  readonly hookReported = async (name: string, isSync: boolean): Promise<void> => {
    const { database, jobs } = this.deps;
    if (!(await wakeLinked(database, name))) await jobs.add(this.names.hook, name, isSync ? Date.now() : 0);
  };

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
      const name = await this.registry.admit(repo);
      if (!name) return [200, NOT_GUARDED];
      if (event) await storeEvent(new ForgeStore(database, name), event);
      await jobs.add(this.names.repository, name, repo);
      // A webhook may be late. Only the forge's list shows that a forgotten repository still exists.
      if (await isForgotten(database, name)) await jobs.add(this.names.sweep, "all");
    } else await jobs.add(this.names.sweep, "all");
    return [202, "Stored."];
  }

  private async reconcile({ key, payload, failures }: Job<Repo>, lease: Lease): Promise<number | undefined> {
    const { database, jobs, repositories, watcher, alertsOf, secret, ...shared } = this.deps;
    if (await isForgotten(database, key)) return undefined;
    const repo = await this.connector.refresh(payload);
    // The sweep finds it under its new name.
    if (!repo) return undefined;
    const name = await this.registry.register(repo);
    await this.registry.adoptHook?.(repo, name);
    const row = await findRepository(database, name);
    const hasHook = Boolean(row?.directory && !row.unguarded);
    const hasPushUrl = hasHook && (await pushRemote(database, name)) !== undefined;
    return repositories.use(name, async (handle) => {
      const forge = this.connector.open(repo);
      const context: ReconcileContext = {
        ...shared,
        forge,
        defaultBranch: this.connector.locationOf(repo).defaultBranch,
        hasHook,
        landByPushUrl: hasPushUrl ? (): Promise<void> => jobs.add(AUTOCOMMIT_JOB, name) : undefined,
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

  /** The payload is when the hook sent its history. `install` does that before it puts the hook in place. */
  private async lookForHook({ key, payload: sent }: Job<number>): Promise<number | undefined> {
    const namesakes = (await this.registry.namesakesOf?.(key)) ?? [];
    for (const name of namesakes) await this.deps.jobs.add(wakeJobOf(this.connector.name), name);
    const age = Date.now() - sent;
    const isAwaited = namesakes.length > 0 && !namesakes.includes(key) && age < DEFAULT_SWEEP_MS;
    return isAwaited ? Date.now() + Math.max(age, 500) : undefined;
  }

  /** Only the forge's list says how to reach a repository that no webhook has named. */
  private async wake(name: string): Promise<undefined> {
    const { jobs } = this.deps;
    const id = await this.registry.idOf(name);
    for await (const repo of this.connector.repositories()) {
      if (this.connector.locationOf(repo).id !== id) continue;
      await jobs.add(this.names.repository, name, repo);
      return;
    }
  }

  /** A forge does not resend a lost webhook, so every repository is also reconciled on a timer. */
  private async sweep(every: number, failures: number): Promise<number> {
    const known = await this.registry.registered();
    const listed = new Set<string>();
    const errors = await this.queueListed(listed).catch((error: unknown) => [error]);
    const [error] = errors;
    for (const row of known) {
      if (listed.has(row.name)) await saveAccess(this.deps, row, null);
      // Only a whole list shows that a repository is no longer on it.
      else if (errors.length === 0) await saveAccess(this.deps, row, "no-access");
      else if (isLasting(error, failures)) await saveAccess(this.deps, row, "forge-failing");
    }
    if (errors.length === 0) return Date.now() + every;
    // A long rate limit on some repositories must not delay the sweep of the others.
    throw error instanceof RetryAt ? new RetryAt(error.message, Math.min(error.time, Date.now() + every)) : error;
  }

  /** Queues each repository that the forge lists, and adds its name to `listed`. Returns the errors of single ones. */
  private async queueListed(listed: Set<string>): Promise<unknown[]> {
    const { database, jobs, log } = this.deps;
    const began = Date.now();
    const errors: unknown[] = [];
    for await (const repo of this.connector.repositories()) {
      try {
        const name = await this.registry.register(repo);
        const row = await findRepository(database, name);
        if (row?.forgotten && row.forgotten < began) await bringBack(database, row, "its forge still lists it");
        listed.add(name);
        await jobs.add(this.names.repository, name, repo);
      } catch (error) {
        const repository = this.connector.locationOf(repo).title;
        log.warn({ repository, cause: messageOf(error) }, "cannot guard it yet");
        errors.push(error);
      }
    }
    return errors;
  }

  /** Wrong settings stop a first start. Later they only raise alerts, since the hooks need the service. */
  private async tryAccount(): Promise<void> {
    try {
      await this.connector.tryAccount?.();
    } catch (error) {
      if ((await this.registry.registered()).length === 0) throw error;
      this.deps.log.error({ cause: messageOf(error) }, "cannot check pull requests, and keeps trying");
    }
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
    case "relabelled":
      return store.saveLabelChange(event.pull, event.head, event.sender, event.time);
    case "group":
      return store.saveGroup(event.group);
    case "rerun":
      return store.requestRerun(event.head);
  }
}

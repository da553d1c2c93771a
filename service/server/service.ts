import { accessSync, constants, mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import type { Logger } from "pino";
import { purgeJob } from "../app/actions/forget.ts";
import { type NotifyOptions, notifyJob } from "../app/alerts/notify.ts";
import { Watcher, type WatchOptions } from "../app/alerts/watcher.ts";
import { HookQueue } from "../app/autocommit/from-hook.ts";
import { autoCommitJob } from "../app/autocommit/job.ts";
import { PushTrials } from "../app/autocommit/push-trial.ts";
import type { EvidenceOptions } from "../app/evidence/outside.ts";
import { EvidenceTrials } from "../app/evidence-trial/trial.ts";
import { DecisionLog, type LinkTo } from "../app/gate/decision-log.ts";
import { Gate } from "../app/gate/gate.ts";
import { Pruner } from "../app/history/prune.ts";
import { Repositories } from "../app/history/repositories.ts";
import { Rereader } from "../app/history/rereader.ts";
import { StepReader } from "../app/history/step-reader.ts";
import { codeOf, messageOf, UserError } from "../core/errors.ts";
import { DEFAULT_REQUESTS_PER_MINUTE } from "../core/limits.ts";
import { loopholesOf } from "../core/policy/loopholes.ts";
import { saveForgeOff } from "../forge/access.ts";
import { type GiteaOptions, giteaConnector } from "../forge/gitea/connector.ts";
import { type GitHubOptions, gitHubConnector } from "../forge/github/connector.ts";
import { ForgeJobs } from "../forge/jobs.ts";
import { readOrMakeSecret } from "../infra/auth/secret.ts";
import { requireGit } from "../infra/git/run.ts";
import { Jobs } from "../infra/jobs/jobs.ts";
import { Metrics } from "../infra/metrics/metrics.ts";
import { type BasePolicyOptions, readBasePolicy } from "../infra/policy/files.ts";
import { Registries } from "../infra/registry/registries.ts";
import { type CommitterOptions, openCommitter } from "../infra/signing/committer.ts";
import { Sources } from "../infra/sources/sources.ts";
import { AlertStore } from "../infra/store/alert-store.ts";
import { adoptSecret, requireSharedSecret } from "../infra/store/auth-store.ts";
import { isPostgres, openDatabase } from "../infra/store/database.ts";
import { Drain } from "./http/drain.ts";
import { listen, parseAddress } from "./http/listen.ts";
import { RateLimit } from "./http/rate-limit.ts";
import { createApp } from "./routes.ts";
import type { WebOptions } from "./web/routes.ts";

export interface ServiceOptions
  extends GitHubOptions,
    GiteaOptions,
    CommitterOptions,
    WebOptions,
    EvidenceOptions,
    BasePolicyOptions,
    Partial<WatchOptions>,
    Omit<NotifyOptions, "data"> {
  data: string;
  /** Where people reach the service's page. */
  publicUrl?: string;
  privateMetrics?: boolean;
  githubSweep?: number;
  listen: string;
  database?: string;
  secretFile?: string;
  maxRequestSize: number;
  uploadIdle?: number;
  rateLimit?: number;
  pruneEvery?: number;
}

export interface Service {
  url: string;
  /** Answers the requests under way, then ends. */
  stop(): Promise<void>;
}

const DRAIN_MS = 20_000;
/** Reading a history runs at a lower CPU priority than judging pushes. */
const HISTORY_NICE = 10;

function prepareDataFolder(data: string): void {
  try {
    mkdirSync(data, { recursive: true, mode: 0o700 });
    accessSync(data, constants.W_OK);
  } catch (error) {
    const cause = codeOf(error) ?? messageOf(error);
    throw new UserError(`Cannot use ${data} for data (${cause}). Give a folder that this user can write with --data.`);
  }
}

/** Puts the parts together, and listens. */
export async function startService(options: ServiceOptions, log: Logger): Promise<Service> {
  await requireGit();
  const basePolicy = readBasePolicy(options);
  if (basePolicy)
    log.info({ file: options.basePolicy, id: basePolicy.id, fixed: basePolicy.fixed }, "read the base policy");
  for (const loophole of basePolicy ? loopholesOf(basePolicy) : []) log.warn(`in the base policy, ${loophole}`);
  const github = gitHubConnector(options);
  const gitea = giteaConnector(options, log);
  // Sending a long history has no deadline. Idle connections outlast those of the usual load balancers.
  const server = createServer({ requestTimeout: 0, headersTimeout: 60_000, keepAliveTimeout: 65_000 });
  // Listen first, so that a second service started by mistake fails before it touches the first one's data.
  const url = await listen(server, parseAddress(options.listen));
  server.on("request", (_request, response) => response.writeHead(503).end("The service is starting.\n"));
  try {
    const data = resolve(options.data);
    prepareDataFolder(data);
    const committer = await openCommitter(options, data);
    if (committer.facts.key) log.info({ committer: committer.facts }, "signing commits");
    const secret = readOrMakeSecret({ ...options, data });
    const database = await openDatabase({ ...options, data, warn: (text) => log.warn(text) });
    await (isPostgres(options.database) ? requireSharedSecret : adoptSecret)(database, secret).catch(async (error) => {
      await database.destroy();
      throw error;
    });
    const mirrors = join(data, "mirrors");
    const metrics = new Metrics();
    const jobs = new Jobs(database, log);
    const reader = new StepReader(HISTORY_NICE);
    const { allowSource = [], allowRegistry = [] } = options;
    const registries = new Registries({ allowed: allowRegistry, database, onLookup: metrics.lookedUp });
    const sources = new Sources({
      allowed: allowSource,
      folder: join(data, "sources"),
      onLookup: metrics.lookedUp,
      onFailure: (source, cause) => log.warn({ source, cause }, "could not fetch a source"),
    });
    const repositories = new Repositories(database, mirrors, { sources, registries }, basePolicy);
    const linkTo: LinkTo = (path) => options.publicUrl && `${options.publicUrl.replace(/\/+$/, "")}${path}`;
    const alertsOf = (name: string): AlertStore => new AlertStore(database, name, options.notifyUrl !== undefined);

    const decisionLog = new DecisionLog(database, metrics, log);
    const gate = new Gate(decisionLog, metrics);
    const watcher = new Watcher({ database, jobs, repositories, registries, metrics, alertsOf }, options);
    const hookQueue = new HookQueue(database, jobs);
    gate.subscribe(watcher);
    gate.subscribe(hookQueue);
    const rereader = new Rereader(repositories, reader, log, (name) => watcher.schedule(name));
    // Each consumer's type lists the few of these that it uses.
    const parts = { database, jobs, repositories, reader, rereader, gate, decisionLog, alertsOf, linkTo, metrics, log };
    const forgeParts = { ...parts, watcher, committer, secret };
    const gitHubJobs = github && new ForgeJobs(github, forgeParts);
    const giteaJobs = gitea && new ForgeJobs(gitea, forgeParts);

    await (giteaJobs?.start(options.giteaSweep) ?? saveForgeOff(forgeParts, "gitea"));
    await (gitHubJobs?.start(options.githubSweep) ?? saveForgeOff(forgeParts, "github"));
    await watcher.start();
    jobs.define(purgeJob(database));
    jobs.define(notifyJob(parts, { ...options, data }));
    jobs.define(autoCommitJob({ ...parts, committer }));
    jobs.start();
    sources.fetchAhead();
    const pruner = new Pruner(database, repositories, log, mirrors);
    void pruner.run(options.pruneEvery);
    const drain = new Drain();
    const limit = new RateLimit(options.rateLimit ?? DEFAULT_REQUESTS_PER_MINUTE);
    const app = createApp({
      ...options,
      ...parts,
      hookQueue,
      committer,
      evidenceTrials: new EvidenceTrials(database, repositories),
      pushTrials: new PushTrials(database, data, log),
      watcher,
      webhooks: [gitHubJobs ?? [], giteaJobs ?? []].flat(),
      onHookReport: giteaJobs?.hookReported,
      secret,
      drain,
      limit,
      maxRequestBytes: options.maxRequestSize,
    });
    server.removeAllListeners("request").on("request", app);
    const stop = async (): Promise<void> => {
      pruner.stop();
      rereader.stop();
      watcher.stop();
      const cutOff = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      const closeIdle = setInterval(() => server.listening || server.closeIdleConnections(), 50);
      const closed = drain.stop(DRAIN_MS / 2).then(() => new Promise((done) => server.close(done)));
      await Promise.all([closed, jobs.stop(DRAIN_MS)]);
      clearTimeout(cutOff);
      clearInterval(closeIdle);
      sources.close();
      repositories.close();
      await reader.close();
      await database.destroy();
    };
    return { url, stop };
  } catch (error) {
    server.close().closeAllConnections();
    throw error;
  }
}

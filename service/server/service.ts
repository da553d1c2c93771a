import { accessSync, constants, mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import type { Logger } from "pino";
import { type NotifyOptions, startNotifying } from "../app/alerts/notify.ts";
import { startWatching, type WatchOptions } from "../app/alerts/watcher.ts";
import { defineLandingJob } from "../app/autocommit/job.ts";
import { Gate, type GateOptions } from "../app/gate/gate.ts";
import { Pruner } from "../app/history/prune.ts";
import { codeOf, messageOf, UserError } from "../core/errors.ts";
import { DEFAULT_REQUESTS_PER_MINUTE } from "../core/limits.ts";
import { startGitHubJobs } from "../forge/jobs.ts";
import { readOrMakeSecret } from "../infra/auth/secret.ts";
import { git } from "../infra/git/run.ts";
import { GitHubApp, type GitHubAppOptions } from "../infra/github/app.ts";
import { adoptSecret, requireSharedSecret } from "../infra/store/auth-store.ts";
import { isPostgres, openDatabase } from "../infra/store/database.ts";
import { Drain } from "./http/drain.ts";
import { listen, parseAddress } from "./http/listen.ts";
import { RateLimit } from "./http/rate-limit.ts";
import { createApp } from "./routes.ts";
import type { WebOptions } from "./web/routes.ts";

export interface ServiceOptions
  extends GitHubAppOptions,
    GateOptions,
    WebOptions,
    Partial<WatchOptions>,
    Omit<NotifyOptions, "data"> {
  privateMetrics?: boolean;
  githubWebhookSecret?: string;
  githubSweep?: number;
  listen: string;
  database?: string;
  secretFile?: string;
  maxRequestSize: number;
  rateLimit?: number;
  pruneEvery?: number;
}

export interface Service {
  url: string;
  /** Answers the requests under way, then ends. */
  stop(): Promise<void>;
}

const DRAIN_MS = 20_000;

function prepareDataFolder(data: string): void {
  try {
    mkdirSync(data, { recursive: true, mode: 0o700 });
    accessSync(data, constants.W_OK);
  } catch (error) {
    const cause = codeOf(error) ?? messageOf(error);
    throw new UserError(`Cannot use ${data} for data (${cause}). Give a folder that this user can write with --data.`);
  }
}

function githubAppOf(options: ServiceOptions): GitHubApp | undefined {
  if (!options.githubAppId && !options.githubPrivateKeyFile && !options.githubWebhookSecret) return undefined;
  if (!options.githubWebhookSecret) throw new UserError("A GitHub App needs HIGHWATER_GITHUB_WEBHOOK_SECRET.");
  return new GitHubApp(options);
}

/** Puts the parts together, and listens. */
export async function startService(options: ServiceOptions, log: Logger): Promise<Service> {
  await git(undefined, ["version"]);
  const github = githubAppOf(options);
  // Sending a long history has no deadline. Idle connections outlast those of the usual load balancers.
  const server = createServer({ requestTimeout: 0, headersTimeout: 60_000, keepAliveTimeout: 65_000 });
  // The port comes first, so that a second service by mistake touches none of the first one's data.
  const url = await listen(server, parseAddress(options.listen));
  server.on("request", (_request, response) => response.writeHead(503).end("The service is starting.\n"));
  try {
    const data = resolve(options.data);
    prepareDataFolder(data);
    const secret = readOrMakeSecret({ ...options, data });
    const database = await openDatabase({ ...options, data });
    await (isPostgres(options.database) ? requireSharedSecret : adoptSecret)(database, secret).catch(async (error) => {
      await database.destroy();
      throw error;
    });
    const gate = new Gate(database, { ...options, data }, log);
    await startWatching(gate, options);
    startNotifying(gate, { ...options, data });
    if (github) await startGitHubJobs(gate, github, options.githubSweep);
    defineLandingJob(gate);
    gate.jobs.start();
    const pruner = new Pruner(gate, join(data, "mirrors"));
    void pruner.run(options.pruneEvery);
    const drain = new Drain();
    const limit = new RateLimit(options.rateLimit ?? DEFAULT_REQUESTS_PER_MINUTE);
    const app = createApp({ ...options, gate, secret, drain, limit, maxRequestBytes: options.maxRequestSize });
    server.removeAllListeners("request").on("request", app);
    const stop = async (): Promise<void> => {
      pruner.stop();
      const cutOff = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      const closeIdle = setInterval(() => server.listening || server.closeIdleConnections(), 50);
      const closed = drain.stop(DRAIN_MS / 2).then(() => new Promise((done) => server.close(done)));
      await Promise.all([closed, gate.jobs.stop(DRAIN_MS)]);
      clearTimeout(cutOff);
      clearInterval(closeIdle);
      await gate.close();
      await database.destroy();
    };
    return { url, stop };
  } catch (error) {
    server.close().closeAllConnections();
    throw error;
  }
}

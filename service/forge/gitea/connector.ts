import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { UserError } from "../../core/errors.ts";
import { type GiteaAccountOptions, GiteaClient, GiteaFailure, unlessMissing } from "../../infra/gitea/client.ts";
import { probeHooks } from "../../infra/gitea/probe-hooks.ts";
import { giteaRepository, isWritable, writableRepositories } from "../../infra/gitea/repository.ts";
import type { ForgeConnector } from "../forge.ts";
import { GiteaForge } from "./forge.ts";
import { type GiteaRepo, giteaRepoOf } from "./repo.ts";
import { readGiteaWebhook } from "./webhook.ts";

export interface GiteaOptions extends GiteaAccountOptions {
  giteaWebhookSecret?: string;
  giteaSweep?: number;
}

const START_WAIT_MS = 3000;

/** The hooks need the service, so it must start while Gitea is down or hangs. */
async function tryAccount(client: GiteaClient, log: Logger): Promise<void> {
  const answer = client.account().catch((error: unknown) => {
    if (!(error instanceof GiteaFailure && error.isOutage)) throw error;
    log.error({ cause: error.message }, "cannot reach Gitea, and keeps trying");
  });
  await Promise.race([answer, sleep(START_WAIT_MS, undefined, { ref: false })]);
}

/** Undefined where no server is set up. */
export function giteaConnector(options: GiteaOptions, log: Logger): ForgeConnector<GiteaRepo> | undefined {
  const secret = options.giteaWebhookSecret?.trim();
  const flags = { url: options.giteaUrl, "token-file": options.giteaTokenFile, "webhook-secret": secret };
  const missing = Object.entries(flags).flatMap(([name, value]) => (value ? [] : `--gitea-${name}`));
  if (missing.length === Object.keys(flags).length && !options.giteaSweep) return undefined;
  if (!secret || missing.length > 0) throw new UserError(`Pull requests on Gitea also need ${missing.join(" and ")}.`);
  const client = new GiteaClient(options);
  return {
    name: "gitea",
    tryAccount: () => tryAccount(client, log),
    async *repositories(): AsyncGenerator<GiteaRepo> {
      const all = await writableRepositories(client);
      const { login: account } = await client.account();
      if (all.length === 0) log.warn({ account }, "guards nothing on Gitea: give this account write access");
      yield* all.map(giteaRepoOf);
    },
    async refresh({ id, created }): Promise<GiteaRepo | undefined> {
      const current = await unlessMissing(client.get(`/repositories/${id}`, giteaRepository));
      return current?.created_at === created && (await isWritable(client, current)) ? giteaRepoOf(current) : undefined;
    },
    locationOf: ({ id, created, fullName, defaultBranch }) => ({
      id: `${id}@${created}`,
      directory: undefined,
      title: fullName,
      defaultBranch,
    }),
    open: (repo) => new GiteaForge(client, repo),
    readWebhook: (header, body) => readGiteaWebhook(secret, header, body),
    headers: { event: "x-gitea-event", delivery: "x-gitea-delivery" },
    hooks: {
      idOf: ({ id }) => String(id),
      probe: ({ fullName, defaultBranch }) => probeHooks(client, fullName, defaultBranch),
    },
  };
}

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { z } from "zod";
import { statusOf } from "../../app/queries/alerts.ts";
import { findDecision, listDecisions } from "../../app/queries/decisions.ts";
import { listWaiting } from "../../app/queries/landings.ts";
import { listRepositories } from "../../app/queries/repositories.ts";
import { type StatusView, statusSchema } from "../../app/queries/schemas/alerts.ts";
import { API_ROOT, problemSchema } from "../../app/queries/schemas/common.ts";
import { type DecisionView, decisionPageSchema, decisionSchema } from "../../app/queries/schemas/decisions.ts";
import { type WaitingView, waitingPageSchema } from "../../app/queries/schemas/landings.ts";
import { type RepositoryView, repositoryPageSchema } from "../../app/queries/schemas/repositories.ts";
import { type WriterView, writerPageSchema } from "../../app/queries/schemas/writers.ts";
import { listWriters } from "../../app/queries/writers.ts";
import { codeOf, messageOf, UserError } from "../../core/errors.ts";
import { DEFAULT_URL } from "../../core/limits.ts";
import { readSecret, type SecretOptions } from "../../infra/auth/secret.ts";
import { mintToken } from "../../infra/auth/tokens.ts";
import { ProxyFailure } from "../../infra/http/proxy.ts";
import { sendRequest } from "../../infra/http/send.ts";
import type { DecisionFilter } from "../../infra/store/decision-store.ts";
import type { Page, PageRequest } from "../../infra/store/paging.ts";
import type { WriterFilter } from "../../infra/store/writer-store.ts";

export interface SourceOptions extends SecretOptions {
  url?: string;
  token?: string;
  database?: string;
}

/** What `log` and `status` read: the service's API, or its database. */
export interface LogSource {
  decisions(filter: DecisionFilter): Promise<Page<DecisionView>>;
  decision(id: string): Promise<DecisionView | undefined>;
  repositories(page: PageRequest): Promise<Page<RepositoryView>>;
  writers(filter: WriterFilter): Promise<Page<WriterView>>;
  waiting(filter: PageRequest & { repository?: string }): Promise<Page<WaitingView>>;
  status(repository?: string): Promise<StatusView>;
}

const TOKEN_LIFETIME_MS = 5 * 60_000;
const TIMEOUT_MS = 30_000;
const PAGE_SIZE = 200;

class NotFound extends UserError {}

function tokenFor(options: SourceOptions): string {
  const token = options.token?.trim();
  if (token && /^[\w.-]+$/.test(token)) return token;
  if (token) throw new UserError('The token is damaged. Mint one with "highwater token --role viewer".');
  if (options.data || options.secretFile) return mintToken(readSecret(options), { role: "viewer" }, TOKEN_LIFETIME_MS);
  throw new UserError("Give a viewer's token with --token or HIGHWATER_TOKEN, or the service's folder with --data.");
}

function overHttp(given: string, token: string): LogSource {
  const { origin, pathname } = new URL(given);
  const url = `${origin}${pathname.replace(/\/+$/, "")}`;
  async function get<T>(path: string, schema: z.ZodType<T>, query: object = {}): Promise<T> {
    const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined));
    const response = await sendRequest(`${url}${API_ROOT}${path}?${search}`, {
      headers: { authorization: `Bearer ${token}` },
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch((error) => {
      if (error instanceof ProxyFailure) {
        throw new UserError(`Cannot reach the service at ${url}: ${error.message}. To go direct, add it to NO_PROXY.`);
      }
      const cause = codeOf(error.cause) ?? messageOf(error.cause ?? error);
      throw new UserError(`The service at ${url} does not answer (${cause}). Check --url, and that it runs.`);
    });
    const body: unknown = await response.json().catch(() => undefined);
    if (response.ok && schema.safeParse(body).success) return body as T;
    const error = problemSchema.safeParse(body).data?.error;
    if (error) throw response.status === 404 ? new NotFound(error) : new UserError(error);
    throw new UserError(`${url} does not answer as this release's service (HTTP ${response.status}). Check --url.`);
  }
  const iso = (time?: number): string | undefined => (time === undefined ? time : new Date(time).toISOString());
  return {
    decisions: (it) => get("/decisions", decisionPageSchema, { ...it, since: iso(it.since), until: iso(it.until) }),
    decision: (id) =>
      get(`/decisions/${encodeURIComponent(id)}`, decisionSchema).catch((error) => {
        if (error instanceof NotFound) return undefined;
        throw error;
      }),
    repositories: (page) => get("/repositories", repositoryPageSchema, page),
    writers: (filter) => get("/writers", writerPageSchema, filter),
    waiting: (filter) => get("/waiting", waitingPageSchema, filter),
    status: (repository) => get("/status", statusSchema, { repository }),
  };
}

export async function withSource<T>(options: SourceOptions, use: (source: LogSource) => Promise<T>): Promise<T> {
  const { url, token, data = "" } = options;
  if (url || token || !(data || options.database)) return use(overHttp(url ?? DEFAULT_URL, tokenFor(options)));
  // Opening a missing file would create an empty database, which would look as if nothing had happened.
  const file = options.database
    ? /^(?:sqlite|file):(?:\/\/)?(.+)$/.exec(options.database)?.[1]
    : join(data, "highwater.db");
  if (file && !existsSync(file)) {
    throw new UserError(
      `Found no database at ${file}. Give the service's --data folder, its --database, or its --url.`,
    );
  }
  const { openDatabase } = await import("../../infra/store/database.ts");
  const viewer = { database: await openDatabase({ data, database: options.database, mustExist: true }), scope: {} };
  try {
    return await use({
      decisions: (filter) => listDecisions(viewer, filter),
      decision: (id) => findDecision(viewer, id),
      repositories: (page) => listRepositories(viewer, page),
      writers: (filter) => listWriters(viewer, filter),
      waiting: (filter) => listWaiting(viewer, filter),
      status: (repository) => statusOf(viewer, repository),
    });
  } finally {
    await viewer.database.destroy();
  }
}

/** Follows a list's pages until it has `most` items. */
export async function collect<T>(list: (page: PageRequest) => Promise<Page<T>>, most = Infinity): Promise<Page<T>> {
  const items: T[] = [];
  let next: string | null = null;
  do {
    const page = await list({ cursor: next ?? undefined, limit: Math.min(PAGE_SIZE, most - items.length) });
    items.push(...page.items);
    next = page.next;
  } while (next && items.length < most);
  return { items, next };
}

/** A mistyped name must not look like a repository where all is well. */
export async function repositoriesNamed(source: LogSource, name: string | undefined): Promise<RepositoryView[]> {
  const { items } = await collect(source.repositories);
  if (name === undefined) return items;
  const named = items.filter((it) => it.name === name);
  if (named.length > 0) return named;
  throw new UserError(`Found no repository named "${name}". "highwater status" lists those that you may see.`);
}

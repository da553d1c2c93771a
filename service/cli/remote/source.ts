import { existsSync } from "node:fs";
import { join } from "node:path";
import { listAudit } from "../../app/queries/actions.ts";
import { statusOf } from "../../app/queries/alerts.ts";
import { findDecision, listDecisions } from "../../app/queries/decisions.ts";
import { listWaiting } from "../../app/queries/landings.ts";
import { listRepositories } from "../../app/queries/repositories.ts";
import { listByName, noSuchRepository, repositoryCalled } from "../../app/queries/repository-names.ts";
import { type AuditEntryView, auditPageSchema } from "../../app/queries/schemas/actions.ts";
import { type StatusView, statusSchema } from "../../app/queries/schemas/alerts.ts";
import { type DecisionView, decisionPageSchema, decisionSchema } from "../../app/queries/schemas/decisions.ts";
import { type WaitingView, waitingPageSchema } from "../../app/queries/schemas/landings.ts";
import { type RepositoryView, repositoryPageSchema } from "../../app/queries/schemas/repositories.ts";
import {
  type WriterGroupView,
  type WriterView,
  writerGroupPageSchema,
  writerPageSchema,
} from "../../app/queries/schemas/writers.ts";
import { listWriterGroups } from "../../app/queries/writer-groups.ts";
import { listWriters } from "../../app/queries/writers.ts";
import { UserError } from "../../core/errors.ts";
import type { AuditFilter } from "../../infra/store/audit-store.ts";
import type { DecisionFilter } from "../../infra/store/decision-store.ts";
import type { Page, PageRequest } from "../../infra/store/paging.ts";
import type { WriterFilter } from "../../infra/store/writer-store.ts";
import { ApiClient, ApiNotFound, type ClientOptions } from "./api-client.ts";

export interface SourceOptions extends ClientOptions {
  database?: string;
}

/** What `log` and `status` read: the service's API, or its database. */
export interface LogSource {
  decisions(filter: DecisionFilter): Promise<Page<DecisionView>>;
  decision(id: string): Promise<DecisionView | undefined>;
  repositories(page: PageRequest): Promise<Page<RepositoryView>>;
  writers(filter: WriterFilter): Promise<Page<WriterView>>;
  writerGroups(filter: PageRequest & { repository?: string }): Promise<Page<WriterGroupView>>;
  waiting(filter: PageRequest & { repository?: string }): Promise<Page<WaitingView>>;
  status(repository?: string): Promise<StatusView>;
  /** Takes any name of a repository, also of a forgotten one. */
  audit(filter: AuditFilter): Promise<Page<AuditEntryView>>;
}

const PAGE_SIZE = 200;

function unlessWarned<T extends { warning?: string }>(page: T): T {
  if (page.warning) throw new UserError(page.warning);
  return page;
}

function overHttp(options: ClientOptions): LogSource {
  const client = new ApiClient(options, "viewer");
  const get = client.get.bind(client);
  const iso = (time?: number): string | undefined => (time === undefined ? time : new Date(time).toISOString());
  return {
    decisions: (it) => get("/decisions", decisionPageSchema, { ...it, since: iso(it.since), until: iso(it.until) }),
    decision: (id) =>
      get(`/decisions/${encodeURIComponent(id)}`, decisionSchema).catch((error) => {
        if (error instanceof ApiNotFound) return undefined;
        throw error;
      }),
    repositories: (page) => get("/repositories", repositoryPageSchema, page),
    writers: (filter) => get("/writers", writerPageSchema, filter),
    writerGroups: (filter) => get("/writer-groups", writerGroupPageSchema, filter),
    waiting: (filter) => get("/waiting", waitingPageSchema, filter),
    status: (repository) => get("/status", statusSchema, { repository }),
    audit: (it) =>
      get("/audit", auditPageSchema, { ...it, since: iso(it.since), until: iso(it.until) }).then(unlessWarned),
  };
}

export async function withSource<T>(options: SourceOptions, use: (source: LogSource) => Promise<T>): Promise<T> {
  const { url, token, data = "" } = options;
  if (url || token || !(data || options.database)) return use(overHttp(options));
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
      writerGroups: (filter) => listWriterGroups(viewer, filter),
      waiting: (filter) => listWaiting(viewer, filter),
      status: (repository) => statusOf(viewer, repository),
      audit: (filter) => listByName(listAudit, viewer, filter, true).then(unlessWarned),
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

/** The repository that goes by this name, or all with no name. A mistyped name must not look as if all is well. */
export async function repositoriesCalled(source: LogSource, name: string | undefined): Promise<RepositoryView[]> {
  const { items } = await collect(source.repositories);
  if (name === undefined) return items;
  const found = repositoryCalled(items, name);
  if (found) return [found];
  throw new UserError(noSuchRepository(name));
}

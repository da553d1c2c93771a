import { randomUUID } from "node:crypto";
import type { Reader } from "../../core/access/grant.ts";
import { FORGE_HOSTS } from "../../infra/auth/tokens.ts";
import type { Jobs } from "../../infra/jobs/jobs.ts";
import { ActionStore } from "../../infra/store/action-store.ts";
import type { AlertStore } from "../../infra/store/alert-store.ts";
import { recordInAudit } from "../../infra/store/audit-store.ts";
import type { Database } from "../../infra/store/database.ts";
import { idOf } from "../../infra/store/ids.ts";
import { addJob, WATCH_JOB, wakeJobOf } from "../../infra/store/job-store.ts";
import { wakeLinked } from "../../infra/store/link-store.ts";
import type { Viewer } from "../../infra/store/paging.ts";
import { findRepository } from "../../infra/store/repository-store.ts";
import { inTransaction } from "../../infra/store/transaction.ts";
import { judgeWaitingAgain } from "../autocommit/waits.ts";
import type { Repositories } from "../history/repositories.ts";
import { viewerFor } from "../queries/access.ts";
import { findAuditEntry } from "../queries/actions.ts";
import type { AuditEntryView } from "../queries/schemas/actions.ts";
import { type NamedRequest, planAction } from "./plan-action.ts";

export type { NamedRequest };

export interface ActionDeps {
  database: Database;
  repositories: Repositories;
  jobs: Jobs;
  alertsOf(repository: string): AlertStore;
}

/** Carries out an action in a repository of which `reader` is an operator, and returns its entry in the audit list. */
export async function act(deps: ActionDeps, reader: Reader, asked: NamedRequest): Promise<AuditEntryView> {
  const viewer = await viewerFor(deps.database, reader.grants, "operator");
  const id = asked.request.key ? idOf(reader.id, asked) : randomUUID();
  try {
    await carryOut(deps, viewer, reader.name, asked, id);
  } catch (error) {
    // A request that is sent again may find its lock or hold gone, by its own doing.
    if (!(await findAuditEntry(viewer, id))) throw error;
  }
  return (await findAuditEntry(viewer, id)) as AuditEntryView;
}

async function carryOut(deps: ActionDeps, viewer: Viewer, by: string, asked: NamedRequest, id: string): Promise<void> {
  const { database, repositories, jobs } = deps;
  const { name: event, request } = asked;
  const time = Date.now();
  const { repository, plan } = await planAction(repositories, viewer, asked, { by, time });
  const { branch, decision, changes, notes = [] } = plan;
  const text = [`${by} ${plan.done} (${request.reason}).`, ...notes].join(" ");
  const entry = { id, time, repository, branch, event, actor: by, reason: request.reason, text, decision };
  const isNew = await inTransaction(database, async (transaction) => {
    if (!(await recordInAudit(transaction, entry))) return false;
    const store = new ActionStore(transaction, repository);
    await store.remove(plan.remove ?? []);
    await store.save(plan.save ?? []);
    const details = { branch: branch ?? "", writer: by, decision, changes };
    await deps.alertsOf(repository).announce(transaction, { key: `${event} ${id}`, event, since: time, text, details });
    await judgeAgain(transaction, repository);
    return true;
  });
  if (isNew) await plan.show?.();
  jobs.wake();
}

/** Has the alerts, the changes that wait and the checks of pull requests take an action in. */
async function judgeAgain(database: Database, repository: string): Promise<void> {
  await addJob(database, WATCH_JOB, repository, undefined, Date.now());
  await wakeLinked(database, repository);
  const host = (await findRepository(database, repository))?.host;
  if (host && FORGE_HOSTS.includes(host)) await addJob(database, wakeJobOf(host), repository, undefined, Date.now());
  else await judgeWaitingAgain(database, repository);
}

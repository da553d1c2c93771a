// The service cannot see that a repository was deleted. So forgetting one hides it, and deletes its records only later.

import { randomUUID } from "node:crypto";
import type { Reader } from "../../core/access/grant.ts";
import { UserError } from "../../core/errors.ts";
import { dayText } from "../../core/format/values.ts";
import { AmbiguousName, type RepositoryNames } from "../../core/names/repository-index.ts";
import type { JobKind } from "../../infra/jobs/jobs.ts";
import { recordInAudit } from "../../infra/store/audit-store.ts";
import type { Database } from "../../infra/store/database.ts";
import { markForgotten, purgeRepository, unmarkForgotten } from "../../infra/store/forget-store.ts";
import { AUTOCOMMIT_JOB, addJob, WATCH_JOB } from "../../infra/store/job-store.ts";
import { isUnguarded } from "../../infra/store/link-store.ts";
import { findRepository, type RepositoryRow } from "../../infra/store/repository-store.ts";
import { inTransaction } from "../../infra/store/transaction.ts";
import { viewerFor } from "../queries/access.ts";
import { findAuditEntry } from "../queries/actions.ts";
import { type Names, namesFor, noSuchRepository } from "../queries/repository-names.ts";
import type { AuditEntryView } from "../queries/schemas/actions.ts";
import type { ForgetRequest, ForgottenView } from "../queries/schemas/names.ts";
import type { ActionDeps } from "./act.ts";
import { NothingToActOn } from "./plan.ts";

/** Its key is a repository's name. */
const PURGE_JOB = "purge";
const KEPT_MS = 30 * 24 * 60 * 60_000;

export function purgeJob(database: Database): JobKind<unknown> {
  return { name: PURGE_JOB, run: async ({ key }): Promise<undefined> => void (await purgeRepository(database, key)) };
}

/** Whoever deleted a repository and made it again most likely means the old one, which its name no longer finds. */
function refuseIfMadeAgain({ present }: Names, found: RepositoryNames, text: string): void {
  if (text === found.name || found.displaced) return;
  const isNamesake = ({ host, title }: RepositoryNames): boolean =>
    host === found.host && title?.toLowerCase() === found.title?.toLowerCase();
  const earlier = present.all.filter((it) => it.displaced && isNamesake(it)).map((it) => present.shortName(it));
  if (earlier.length === 0) return;
  throw new UserError(
    `"${text}" is now the repository that took the name. The earlier one is ${earlier.join(", ")}. To forget the new one, give ${found.name}.`,
  );
}

/** A command that is given again, or with `--purge`, must not pass on to another repository that its name also fits. */
function repositoryFor(names: Names, { repository: text, purge }: ForgetRequest): string {
  const { present, past } = names.match(text);
  const listed = (...all: RepositoryNames[]): string => all.map(({ name }) => name).join(", ");
  if (past.looseness < present.looseness) {
    const [only, ...more] = past.found;
    if (purge && only && more.length === 0) return only.name;
    const purging = `To delete its records now, ${more.length > 0 ? `give one of ${listed(...past.found)}, and ` : ""}add --purge.`;
    const instead =
      present.found.length > 0 ? ` To forget another, give its whole name: ${listed(...present.found)}.` : "";
    throw new NothingToActOn(`"${text}" is forgotten already. ${purging}${instead}`);
  }
  const found = names.present.find(text);
  if (!found) throw new NothingToActOn(noSuchRepository(text));
  if (purge && past.looseness === present.looseness) {
    throw new AmbiguousName(
      `"${text}" fits ${found.name}, and the forgotten ${listed(...past.found)}. Give one of those names.`,
    );
  }
  refuseIfMadeAgain(names, found, text);
  return found.name;
}

function notesOn(isGuarded: boolean, time: number, purge = false): string[] {
  const kept = purge
    ? "Its records are deleted, but for the audit list."
    : `Its records are deleted on ${dayText(time + KEPT_MS)}, or when a new repository takes its name.`;
  if (!isGuarded) return [kept];
  const how = purge ? "with only what git can tell" : "with its locks, holds and decisions";
  return [
    kept,
    `If it still exists, it stays guarded: its next push lists it again, ${how}. To end that, uninstall its hook or App.`,
  ];
}

/** Retires a repository of which `reader` is an admin. */
export async function forget(deps: ActionDeps, reader: Reader, request: ForgetRequest): Promise<ForgottenView> {
  const { database, repositories, jobs } = deps;
  const { reason, purge } = request;
  const viewer = await viewerFor(database, reader.grants, "admin");
  const names = await namesFor(viewer);
  const repository = repositoryFor(names, request);
  const isGuarded = !(await isUnguarded(database, await findRepository(database, repository)));
  const [id, time, actor] = [randomUUID(), Date.now(), reader.name];
  const text = `${actor} forgot ${purge ? "and purged " : ""}${names.shortName(repository)}${reason ? ` (${reason})` : ""}.`;
  await inTransaction(database, async (transaction) => {
    await markForgotten(transaction, repository, time);
    await recordInAudit(transaction, { id, time, repository, event: "forget", actor, reason, text });
    await addJob(transaction, PURGE_JOB, repository, undefined, time + KEPT_MS);
  });
  const alerts = deps.alertsOf(repository);
  for (const alert of await alerts.open()) await alerts.clear(alert, text);
  if (purge) await purgeRepository(database, repository);
  await repositories.dropForgotten();
  jobs.wake();
  return { ...((await findAuditEntry(viewer, id)) as AuditEntryView), notes: notesOn(isGuarded, time, purge) };
}

/** Lists a forgotten repository again, with all that it had. `sign` says what shows that it still exists. */
export function bringBack(database: Database, row: RepositoryRow, sign: string): Promise<void> {
  const { name: repository, title } = row;
  const text = `${title ?? repository} was forgotten, but ${sign}, so it is listed again.`;
  return inTransaction(database, async (transaction) => {
    if (!(await unmarkForgotten(transaction, row))) return;
    const time = Date.now();
    await recordInAudit(transaction, {
      id: randomUUID(),
      time,
      repository,
      event: "unforget",
      actor: "highwater",
      text,
    });
    for (const kind of [WATCH_JOB, AUTOCOMMIT_JOB]) await addJob(transaction, kind, repository, undefined, time);
  });
}

import { sql } from "kysely";
import type { Database } from "./database.ts";
import { markForgotten } from "./forget-store.ts";
import { addJob, WATCH_JOB, wakeJobOf } from "./job-store.ts";
import type { RepositoryRow } from "./repository-store.ts";
import { insertIfAbsent, selectRows, upsert } from "./rows.ts";
import type { Tables } from "./schema.ts";
import { inTransaction } from "./transaction.ts";

export type ForgeLink = Tables["forge_links"];

type HookAlias = Tables["hook_aliases"];

export function forgeLinks(database: Database, match: Partial<ForgeLink>): Promise<ForgeLink[]> {
  return selectRows(database, "forge_links", match);
}

/** Set while a forge checks this repository's pull requests. */
export async function activeLinkOf(database: Database, repository: string): Promise<ForgeLink | undefined> {
  return (await forgeLinks(database, { repository, is_active: 1 }))[0];
}

/** Whether nothing guards it any more. A forge's checks go on when a hook stops. */
export async function isUnguarded(database: Database, row: RepositoryRow | undefined): Promise<boolean> {
  if (!row?.unguarded) return false;
  return !row.directory || !(await activeLinkOf(database, row.name));
}

/** The first link of a forge's repository stays. A repository that was deleted and made again loses its old one. */
export async function addLink(database: Database, forge: string, forge_id: string, repository: string): Promise<void> {
  await database
    .deleteFrom("forge_links")
    .where("repository", "=", repository)
    .where("forge_id", "!=", forge_id)
    .execute();
  await insertIfAbsent(database, "forge_links", { forge, forge_id, repository, is_active: 1 });
  await watchAgain(database, repository);
}

/** A linked repository needs no push URL, so its alerts depend on the link. */
function watchAgain(database: Database, repository: string): Promise<void> {
  return addJob(database, WATCH_JOB, repository, undefined, Date.now());
}

export async function setLinkActive(database: Database, repository: string, isActive: boolean): Promise<void> {
  const changed = await database
    .updateTable("forge_links")
    .set({ is_active: isActive ? 1 : 0 })
    .where((where) => where.and({ repository, is_active: isActive ? 0 : 1 }))
    .returning("repository")
    .execute();
  if (changed.length > 0) await watchAgain(database, repository);
}

/** Has the repository reconciled, if it is linked to a forge. Returns whether it is. */
export async function wakeLinked(database: Database, repository: string): Promise<boolean> {
  const link = await activeLinkOf(database, repository);
  if (link) await addJob(database, wakeJobOf(link.forge), repository, undefined, Date.now());
  return link !== undefined;
}

/** The repositories with a hook at work that no forge is linked to, and whose id on their host is this one or unknown. */
export function unlinkedHookRepositories(database: Database, id: string): Promise<RepositoryRow[]> {
  return database
    .selectFrom("repositories")
    .selectAll()
    .where((where) => where.or([where("host_id", "=", id), where("host_id", "is", null)]))
    .where("directory", "is not", null)
    .where("unguarded", "is", null)
    .where("forgotten", "is", null)
    .where(sql<boolean>`name not in (select repository from forge_links where is_active = 1)`)
    .execute();
}

/** Leads the hook of `own` to another repository, and forgets `own`. Its records stay until they are purged. */
export function redirectHook(database: Database, own: RepositoryRow, repository: string): Promise<void> {
  const { name, host, host_id, directory } = own;
  return inTransaction(database, async (transaction) => {
    if (!(await markForgotten(transaction, name, Date.now()))) return;
    const set = (of: string, columns: Partial<RepositoryRow>): Promise<unknown> =>
      transaction.updateTable("repositories").set(columns).where("name", "=", of).execute();
    await set(name, { host_id: null, directory: null });
    // A host's token finds a repository by its location, and a repository's token by its name.
    await set(repository, { host: host ?? undefined, host_id, directory, unguarded: null, unguarded_since: null });
    if (!host) await upsert(transaction, "hook_aliases", { name }, { repository });
  });
}

export function hookAliases(database: Database, match: Partial<HookAlias>): Promise<HookAlias[]> {
  return selectRows(database, "hook_aliases", match);
}

/** The repository that a hook's token with this name is for. */
export async function repositoryOfHook(database: Database, name: string): Promise<string> {
  return (await hookAliases(database, { name }))[0]?.repository ?? name;
}

export function linkedRepositories(database: Database, forge: string): Promise<RepositoryRow[]> {
  return database
    .selectFrom("repositories")
    .selectAll()
    .where(sql<boolean>`name in (select repository from forge_links where forge = ${forge})`)
    .execute();
}

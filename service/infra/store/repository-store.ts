import { sql } from "kysely";
import type { RepositoryNames } from "../../core/names/repository-index.ts";
import type { Database } from "./database.ts";
import { purgeRepository } from "./forget-store.ts";
import { inScope, mayRead, type Page, type PageRequest, readPage, type Viewer } from "./paging.ts";
import { selectRows } from "./rows.ts";
import type { Tables } from "./schema.ts";

export type RepositoryRow = Tables["repositories"];

export type UnguardedCause = NonNullable<RepositoryRow["unguarded"]>;

const FORMER_DIRECTORIES_KEPT = 20;
const FORMER_TITLES_KEPT = 20;

/** How a host tells its repositories apart. */
export interface RepoLocation {
  /** The host's own id, which survives a rename. A hook has it only during a push. */
  id: string | undefined;
  /** The git directory. It links the history that `install` sent to the first push. */
  directory: string | undefined;
  /** The name that people know it by. */
  title: string | undefined;
  defaultBranch: string;
}

export function findRepository(database: Database, name: string): Promise<RepositoryRow | undefined> {
  return database.selectFrom("repositories").selectAll().where("name", "=", name).executeTakeFirst();
}

export function isSameLocation(row: RepositoryRow, { id, directory }: RepoLocation): boolean {
  if (id && row.host_id) return id === row.host_id;
  return !directory || !row.directory || directory === row.directory;
}

interface FormerDirectory {
  directory: string;
  /** The hook looked for it at the time of the move, and did not find it. */
  wasGone: boolean;
}

export function formerDirectories(row: RepositoryRow): FormerDirectory[] {
  return JSON.parse(row.former_directories ?? "[]");
}

/** A return to a former directory shows that those which followed it were copies, so they are forgotten. */
function formerDirectoriesAfter(row: RepositoryRow, where: RepoLocation, wasGone: boolean): string | null {
  if (isSameLocation(row, where) || !row.directory || !where.directory) return row.former_directories;
  const all = [...formerDirectories(row), { directory: row.directory, wasGone }];
  const returned = all.findIndex(({ directory }) => directory === where.directory);
  return JSON.stringify(returned < 0 ? all.slice(-FORMER_DIRECTORIES_KEPT) : all.slice(0, returned));
}

export function formerTitles(row: Pick<RepositoryRow, "former_titles">): string[] {
  return JSON.parse(row.former_titles ?? "[]");
}

function titleColumns(
  stored: RepositoryRow | undefined,
  { id, title }: RepoLocation,
): Pick<RepositoryRow, "title" | "former_titles"> {
  const kept = { title: stored?.title ?? null, former_titles: stored?.former_titles ?? null };
  if (!title) return kept;
  if (!stored?.title) return { ...kept, title };
  // Without an id, the title comes from the directory, which Gitea has in lower case.
  if (title.toLowerCase() === stored.title.toLowerCase()) return id ? { ...kept, title } : kept;
  const former = [...formerTitles(stored), stored.title].filter((it) => it.toLowerCase() !== title.toLowerCase());
  return { title, former_titles: JSON.stringify(former.slice(-FORMER_TITLES_KEPT)) };
}

/** A host has one repository of a title at a time, so any other with it has been deleted or renamed. */
async function takeTitle(database: Database, name: string, host: string, title: string): Promise<void> {
  await database
    .updateTable("repositories")
    .set({ displaced: sql`case when name = ${name} then null else coalesce(displaced, ${Date.now()}) end` })
    .where("host", "=", host)
    .where(sql<boolean>`lower(title) = lower(${title})`)
    .execute();
}

export async function saveUnguarded(database: Database, name: string, cause: UnguardedCause | null): Promise<void> {
  const columns = { unguarded: cause, unguarded_since: cause && Date.now() };
  await database.updateTable("repositories").set(columns).where("name", "=", name).execute();
}

/** Writes only what has changed, which is nothing for nearly every push. */
export async function saveLocation(
  database: Database,
  name: string,
  stored: RepositoryRow | undefined,
  where: RepoLocation,
  wasGone = false,
): Promise<void> {
  const columns = {
    default_branch: where.defaultBranch,
    host_id: where.id ?? stored?.host_id ?? null,
    directory: where.directory ?? stored?.directory ?? null,
    ...titleColumns(stored, where),
    displaced: where.title ? null : (stored?.displaced ?? null),
    former_directories: stored ? formerDirectoriesAfter(stored, where, wasGone) : null,
  };
  if (stored && Object.entries(columns).every(([key, value]) => stored[key as keyof RepositoryRow] === value)) return;
  await database
    .insertInto("repositories")
    .values({ name, host: null, ...columns })
    .onConflict((conflict) => conflict.column("name").doUpdateSet(columns))
    .execute();
  if (stored?.host && where.title) await takeTitle(database, name, stored.host, where.title);
}

/** The columns of a new repository. */
export function locationColumns(
  host: string | null,
  { id, directory, title, defaultBranch }: RepoLocation,
): Pick<RepositoryRow, "default_branch" | "host" | "host_id" | "directory" | "title"> {
  return {
    default_branch: defaultBranch,
    host,
    host_id: id ?? null,
    directory: directory ?? null,
    title: title ?? null,
  };
}

/**
 * A name's audit list outlasts its repository. So a forgotten one that had been renamed keeps its name, or else the
 * readers of the new one would see what happened under another owner.
 */
function isFreeFor(row: RepositoryRow | undefined, title: string | null): boolean {
  return Boolean(row?.forgotten) && (!title || !row?.title || row.title.toLowerCase() === title.toLowerCase());
}

/**
 * Finds a host's repository by location, even a forgotten one, and adds it if it is new. Its name never changes
 * afterwards.
 */
export async function findOrAddOnHost(database: Database, host: string, where: RepoLocation): Promise<RepositoryRow> {
  const { id = null, directory = null, title = null } = where;
  // No hook can use a name that starts with "@" except through a host token, and then only under its own host.
  const stem = `@${host}/${(title ?? id ?? directory ?? "").replace(/^\/+|\.git$/g, "")}`;
  for (let attempt = 1; ; attempt++) {
    const found = await findOnHost(database, host, where);
    if (found && attempt > 1 && title) await takeTitle(database, found.name, host, title);
    if (found) return found;
    const name = attempt === 1 ? stem : `${stem}~${attempt}`;
    if (isFreeFor(await findRepository(database, name), title))
      await purgeRepository(database, name, locationColumns(host, where));
    await database
      .insertInto("repositories")
      .values({ name, ...locationColumns(host, where) })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}

export async function findOnHost(
  database: Database,
  host: string,
  where: RepoLocation,
): Promise<RepositoryRow | undefined> {
  const onHost = database.selectFrom("repositories").selectAll().where("host", "=", host);
  const byId = where.id ? await onHost.where("host_id", "=", where.id).executeTakeFirst() : undefined;
  if (byId || !where.directory) return byId;
  // A directory may have held a repository that was since deleted. The newest name is the longest, or the last.
  const there = await onHost.where("directory", "=", where.directory).execute();
  const isPast = (row: RepositoryRow): number => Number(Boolean(row.forgotten ?? row.displaced));
  there.sort((a, b) => isPast(a) - isPast(b) || b.name.length - a.name.length || b.name.localeCompare(a.name));
  return there.find((row) => isSameLocation(row, where));
}

export function repositoriesOn(database: Database, host: string): Promise<RepositoryRow[]> {
  return selectRows(database, "repositories", { host });
}

/** The repositories of a host that were last seen, or last allowed to be, at one of these commits. */
export async function repositoriesAt(database: Database, host: string, tips: string[]): Promise<RepositoryRow[]> {
  if (tips.length === 0) return [];
  const seen = database.selectFrom("watch_progress").select("repository").where("tip", "in", tips);
  const accepted = database.selectFrom("accepted_pushes").select("repository").where("tip", "in", tips);
  const onHost = database.selectFrom("repositories").selectAll().where("host", "=", host);
  return onHost.where("forgotten", "is", null).where("name", "in", seen.union(accepted)).execute();
}

/** Of every repository that is not forgotten, or of those that match. */
export async function repositoryNames(
  database: Database,
  match: { name?: string; host?: string } = {},
): Promise<string[]> {
  return (await selectRows(database, "repositories", match)).flatMap(({ name, forgotten }) => (forgotten ? [] : name));
}

/** How many commits of a branch have been read, apart from those that it shares with another. */
export async function countStoredSteps(database: Database, repository: string, branch: string): Promise<number> {
  const row = await database
    .selectFrom("segments")
    .select(({ fn }) => fn.sum("length").as("steps"))
    .where((where) => where.and({ repository, branch }))
    .executeTakeFirst();
  return Number(row?.steps ?? 0);
}

export type KnownRepository = RepositoryNames & { isForgotten: boolean };

/** By name, with the forgotten ones. */
export async function knownRepositories(viewer: Viewer): Promise<KnownRepository[]> {
  const rows = await viewer.database
    .selectFrom("repositories")
    .select(["name", "title", "host", "former_titles", "displaced", "forgotten"])
    .where(mayRead(viewer, "name"))
    .orderBy("name")
    .execute();
  // The name in a hook's token finds its repository as an old title does.
  const aliases = await selectRows(viewer.database, "hook_aliases", {});
  return rows.map((row) => {
    const { name, title, host, displaced, forgotten } = row;
    const others = [...aliases.flatMap((it) => (it.repository === name ? it.name : [])), ...formerTitles(row)];
    return { name, title, host, formerTitles: others, displaced: displaced !== null, isForgotten: forgotten !== null };
  });
}

/** By name. */
export async function visibleRepositories(viewer: Viewer): Promise<RepositoryNames[]> {
  return (await knownRepositories(viewer)).filter(({ isForgotten }) => !isForgotten);
}

/** By name. */
export function selectRepositories(viewer: Viewer, page: PageRequest): Promise<Page<RepositoryRow>> {
  const query = viewer.database.selectFrom("repositories").selectAll().where(inScope(viewer, "name"));
  return readPage(query, { name: "string" }, "asc", page);
}

import type { Database } from "./database.ts";
import { inScope, type Page, type PageRequest, readPage, type Viewer } from "./paging.ts";
import { selectRows } from "./rows.ts";
import type { Tables } from "./schema.ts";

export type RepositoryRow = Tables["repositories"];

export type UnguardedCause = NonNullable<RepositoryRow["unguarded"]>;

const FORMER_DIRECTORIES_KEPT = 20;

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
    title: where.title ?? stored?.title ?? null,
    former_directories: stored ? formerDirectoriesAfter(stored, where, wasGone) : null,
  };
  if (stored && Object.entries(columns).every(([key, value]) => stored[key as keyof RepositoryRow] === value)) return;
  await database
    .insertInto("repositories")
    .values({ name, host: null, ...columns })
    .onConflict((conflict) => conflict.column("name").doUpdateSet(columns))
    .execute();
}

/** Finds a host's repository by location, and adds it if it is new. Its name never changes afterwards. */
export async function findOrAddOnHost(database: Database, host: string, where: RepoLocation): Promise<RepositoryRow> {
  const { id = null, directory = null, title = null } = where;
  // No hook can use a name that starts with "@" except through a host token, and then only under its own host.
  const stem = `@${host}/${(title ?? id ?? directory ?? "").replace(/^\/+|\.git$/g, "")}`;
  for (let attempt = 1; ; attempt++) {
    const found = await findOnHost(database, host, where);
    if (found) return found;
    await database
      .insertInto("repositories")
      .values({
        name: attempt === 1 ? stem : `${stem}~${attempt}`,
        default_branch: where.defaultBranch,
        host,
        host_id: id,
        directory,
        title,
      })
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
  there.sort((a, b) => b.name.length - a.name.length || b.name.localeCompare(a.name));
  return there.find((row) => isSameLocation(row, where));
}

export function repositoriesOn(database: Database, host: string): Promise<RepositoryRow[]> {
  return selectRows(database, "repositories", { host });
}

/** Of every repository, or of those that match. */
export async function repositoryNames(
  database: Database,
  match: { name?: string; host?: string } = {},
): Promise<string[]> {
  return (await selectRows(database, "repositories", match)).map(({ name }) => name);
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

export type RepositoryNames = Pick<RepositoryRow, "name" | "title">;

/** By name. */
export function visibleRepositories(viewer: Viewer): Promise<RepositoryNames[]> {
  const names = viewer.database.selectFrom("repositories").select(["name", "title"]);
  return names.where(inScope(viewer, "name")).orderBy("name").execute();
}

/** By name. */
export function selectRepositories(viewer: Viewer, page: PageRequest): Promise<Page<RepositoryRow>> {
  const query = viewer.database.selectFrom("repositories").selectAll().where(inScope(viewer, "name"));
  return readPage(query, { name: "string" }, "asc", page);
}

import {
  afterCursor,
  DEFAULT_PAGE_SIZE,
  inScope,
  isoTime,
  type Page,
  type PageRequest,
  pageOf,
  type Viewer,
} from "../../infra/store/paging.ts";
import type { WatchProgress } from "../../infra/store/watch-store.ts";

export interface RepositoryView {
  name: string;
  /** What the host calls it now. */
  title: string | null;
  host: string | null;
  defaultBranch: string;
  branches: { name: string; tip: string; commits: number; pins: number; policyVersion: string; lastCommit: string }[];
}

export async function listRepositories(
  viewer: Viewer,
  { cursor, limit = DEFAULT_PAGE_SIZE }: PageRequest = {},
): Promise<Page<RepositoryView>> {
  const { database } = viewer;
  const rows = await database
    .selectFrom("repositories")
    .selectAll()
    .where(inScope(viewer, "name"))
    .where(afterCursor(cursor, { name: "string" }, ">"))
    .orderBy("name")
    .limit(limit + 1)
    .execute();
  if (rows.length === 0) return { items: [], next: null };
  const names = rows.map(({ name }) => name);
  const notes = await database
    .selectFrom("notes")
    .selectAll()
    .where("repository", "in", names)
    .where("kind", "=", "watch")
    .orderBy("key")
    .execute();
  const counts = await database
    .selectFrom("pins")
    .select(({ fn }) => ["repository", "branch", fn.countAll<number>().as("count")])
    .where("repository", "in", names)
    .groupBy(["repository", "branch"])
    .execute();
  return pageOf(
    rows,
    limit,
    ({ name }) => [name],
    ({ name, title, host, default_branch: defaultBranch }) => {
      const branches = notes
        .filter(({ repository }) => repository === name)
        .flatMap(({ key: branch, value }) => {
          const { pins: read, tip, time = 0 }: WatchProgress = JSON.parse(value);
          const pins = counts.find((it) => it.repository === name && it.branch === branch)?.count ?? 0;
          return read && tip
            ? [
                {
                  name: branch,
                  tip,
                  commits: read.position,
                  pins,
                  policyVersion: read.policy,
                  lastCommit: isoTime(time),
                },
              ]
            : [];
        });
      return { name, title, host, defaultBranch, branches };
    },
  );
}

import { isoTime } from "../../core/format/values.ts";
import { partsOfPolicyId } from "../../core/policy-file/in-force.ts";
import { isUnguarded } from "../../infra/store/link-store.ts";
import { mapPage, type Page, type PageRequest, type Viewer } from "../../infra/store/paging.ts";
import { pinCounts } from "../../infra/store/pin-store.ts";
import { selectRepositories } from "../../infra/store/repository-store.ts";
import { watchProgress } from "../../infra/store/watch-store.ts";
import { namesFor } from "./repository-names.ts";
import type { RepositoryView } from "./schemas/repositories.ts";

export async function listRepositories(viewer: Viewer, request: PageRequest = {}): Promise<Page<RepositoryView>> {
  const { database } = viewer;
  const page = await selectRepositories(viewer, request);
  if (page.items.length === 0) return { items: [], next: null };
  const names = page.items.map(({ name }) => name);
  const [counts, progress] = [await pinCounts(database, names), await watchProgress(database, names)];
  const called = await namesFor(viewer);
  const unguarded = new Set<string>();
  for (const row of page.items) if (await isUnguarded(database, row)) unguarded.add(row.name);
  return mapPage(page, (row) => {
    const { name, title, host, default_branch: defaultBranch } = row;
    const { formerTitles = [] } = called.present.storedAs(name) ?? {};
    const branches = progress.flatMap(({ repository, branch, pins: read, tip, time = 0 }) => {
      if (repository !== name || !read || !tip) return [];
      const pins = counts.find((it) => it.repository === name && it.branch === branch)?.count ?? 0;
      return {
        name: branch,
        tip,
        commits: read.position,
        pins,
        ...partsOfPolicyId(read.policy),
        lastCommit: isoTime(time),
      };
    });
    return {
      name,
      shortName: called.shortName(name),
      title,
      formerTitles,
      displaced: row.displaced !== null,
      host,
      defaultBranch,
      guarded: !unguarded.has(name),
      branches,
    };
  });
}

import { UserError } from "../../core/errors.ts";
import type { Viewer } from "../../infra/store/paging.ts";
import { type RepositoryNames, visibleRepositories } from "../../infra/store/repository-store.ts";

const LISTED = 5;

/** The ways to name a repository, the surest first. */
const SPELLINGS: ((repository: RepositoryNames, text: string) => boolean)[] = [
  ({ name }, text) => name === text,
  ({ name, title }, text) => [name, title].some((it) => it?.toLowerCase() === text.toLowerCase()),
  ({ name, title }, text) => [name, title].some((it) => it?.toLowerCase().endsWith(`/${text.toLowerCase()}`)),
];

/** The repository that has `text` as its name, as its host's name for it, or as the end of either after a slash. */
export function repositoryCalled<T extends RepositoryNames>(repositories: T[], text: string): T | undefined {
  for (const fits of SPELLINGS) {
    const found = repositories.filter((it) => fits(it, text));
    if (found.length === 1) return found[0];
    if (found.length === 0) continue;
    const names = found.slice(0, LISTED).map(({ name }) => name);
    const list = names.join(", ") + (found.length > LISTED ? " and more" : "");
    throw new UserError(`"${text}" fits ${found.length} repositories: ${list}. Give one of those names.`);
  }
  return undefined;
}

/** Gives a filter the name that its repository is stored under. One that fits none is kept, and matches nothing. */
export async function withRepositoryName<T extends { repository?: string }>(viewer: Viewer, filter: T): Promise<T> {
  if (filter.repository === undefined) return filter;
  const found = repositoryCalled(await visibleRepositories(viewer), filter.repository);
  return found ? { ...filter, repository: found.name } : filter;
}

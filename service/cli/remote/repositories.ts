import { repositoryCalled } from "../../app/queries/repository-names.ts";
import type { RepositoryView } from "../../app/queries/schemas/repositories.ts";
import { type LogSource, repositoriesNamed } from "./source.ts";

/** The repository that goes by this name, here or on its host. With no name, all of them. */
export async function repositoriesCalled(source: LogSource, name: string | undefined): Promise<RepositoryView[]> {
  const all = await repositoriesNamed(source, undefined);
  if (name === undefined) return all;
  const found = repositoryCalled(all, name);
  return found ? [found] : repositoriesNamed(source, name);
}

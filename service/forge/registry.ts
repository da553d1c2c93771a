import type { Database } from "../infra/store/database.ts";
import {
  findOrAddOnHost,
  findRepository,
  type RepositoryRow,
  repositoriesOn,
  saveLocation,
} from "../infra/store/repository-store.ts";
import type { ForgeConnector } from "./forge.ts";

/** Knows which of the service's repositories each of a forge's is. */
export interface RepoRegistry<Repo> {
  /** Returns the repository's name in the service, and adds it if it is new. */
  register(repo: Repo): Promise<string>;
  /** As `register`, for a repository that a webhook names. Undefined if it is not to be guarded. */
  admit(repo: Repo): Promise<string | undefined>;
  /** The forge's id of a repository. */
  idOf(name: string): Promise<string | undefined>;
  registered(): Promise<RepositoryRow[]>;
  /** Looks for a hook that was installed since the repository was added. Only the repository's job may call it. */
  adoptHook?(repo: Repo, name: string): Promise<void>;
  /** The forge's repositories that a hook's repository may turn out to be. */
  namesakesOf?(hooked: string): Promise<string[]>;
}

/** For a forge whose repositories are its alone, and which sends webhooks only for those that are to be guarded. */
export function registryByHost<Repo>(connector: ForgeConnector<Repo>, database: Database): RepoRegistry<Repo> {
  const register = async (repo: Repo): Promise<string> => {
    const location = connector.locationOf(repo);
    const row = await findOrAddOnHost(database, connector.name, location);
    await saveLocation(database, row.name, row, location);
    return row.name;
  };
  return {
    register,
    admit: register,
    idOf: async (name) => (await findRepository(database, name))?.host_id ?? undefined,
    registered: () => repositoriesOn(database, connector.name),
  };
}

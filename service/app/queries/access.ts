import { type Grant, hasRole, isForAll, type ReaderRole } from "../../core/access/grant.ts";
import { fitsRepository } from "../../core/access/repository-glob.ts";
import type { Database } from "../../infra/store/database.ts";
import type { Viewer } from "../../infra/store/paging.ts";
import { knownRepositories } from "../../infra/store/repository-store.ts";

/** The repositories in which `grants` give at least that role. Globs are matched anew, so they take in new ones. */
export async function viewerFor(database: Database, grants: Grant[], least: ReaderRole): Promise<Viewer> {
  const held = grants.filter((grant) => hasRole(grant, least));
  const [only] = held;
  if (held.some(isForAll)) return { database, scope: {} };
  if (only && held.length === 1 && !only.isGlob) return { database, scope: only };
  // With the forgotten ones, which the audit list still shows.
  const all = await knownRepositories({ database, scope: {} });
  const names = new Set<string>();
  for (const grant of held) {
    const { repository: glob = "", isGlob } = grant;
    const own = isGlob
      ? all.filter((it) => fitsRepository(glob, it))
      : await knownRepositories({ database, scope: grant });
    for (const { name } of own) names.add(name);
  }
  return { database, scope: { names: [...names] } };
}

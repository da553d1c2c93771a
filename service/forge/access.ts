// A repository that only a forge's checks guard must not look guarded while the service cannot check it.

import type { Watcher } from "../app/alerts/watcher.ts";
import { httpStatusOf } from "../core/errors.ts";
import type { Database } from "../infra/store/database.ts";
import { linkedRepositories, setLinkActive } from "../infra/store/link-store.ts";
import {
  type RepositoryRow,
  repositoriesOn,
  saveUnguarded,
  type UnguardedCause,
} from "../infra/store/repository-store.ts";

/** With the jobs' back-off, that is after about eight minutes. */
const FAILURES_TO_ALERT = 9;

export interface AccessDeps {
  database: Database;
  watcher: Pick<Watcher, "schedule">;
}

/** Records why a repository's pull requests are not checked, or with null that they are. */
export async function saveAccess(
  { database, watcher }: AccessDeps,
  { name, directory, unguarded }: RepositoryRow,
  cause: UnguardedCause | null,
): Promise<void> {
  // Hooks must not go by checks that nothing keeps up to date.
  if (cause) await setLinkActive(database, name, false);
  // Whether a repository with a hook is guarded is for the hook to say.
  if (directory || cause === unguarded) return;
  // One that was already taken off the forge has lost nothing more.
  if (cause && unguarded === "no-access") return;
  await saveUnguarded(database, name, cause);
  await watcher.schedule(name);
}

/** Whether a failure to list the repositories is more than a short outage. `failures` came before it. */
export function isLasting(error: unknown, failures: number): boolean {
  return httpStatusOf(error) === 401 || failures >= FAILURES_TO_ALERT;
}

/** For a service that starts without a forge that it had before. */
export async function saveForgeOff(deps: AccessDeps, forge: "github" | "gitea"): Promise<void> {
  const rows = await (forge === "gitea" ? linkedRepositories : repositoriesOn)(deps.database, forge);
  for (const row of rows) await saveAccess(deps, row, "forge-off");
}

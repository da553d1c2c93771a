import type { Remote } from "../git/remote.ts";
import { GITHUB_HOST } from "../github/site.ts";
import type { Policy } from "../policy/types.ts";
import type { Database } from "../store/database.ts";
import { Notes } from "../store/notes.ts";
import { findRepository } from "../store/repository-store.ts";

/** In a host's push URL, this stands for each repository's name there. */
export const NAME_PLACEHOLDER = "{repository}";

/** `owner` is a repository's name, or `@HOST` for all the repositories of a host. Only an admin's token writes here. */
export function pushUrlNote(database: Database, owner: string): Notes<string> {
  return new Notes(database, owner, "push-url");
}

export function wantsLanding({ salvage, intake }: Policy): boolean {
  return salvage.length > 0 || intake.length > 0;
}

export async function pushRemote(database: Database, repository: string): Promise<Remote | undefined> {
  const own = await pushUrlNote(database, repository).get("");
  if (own) return { url: own };
  const { host, title } = (await findRepository(database, repository)) ?? {};
  const template = host ? await pushUrlNote(database, `@${host}`).get("") : undefined;
  // The name comes from a hook, which must not be able to steer the service elsewhere.
  const isPlain = title?.split("/").every((part) => /^\w[\w.+-]*$/.test(part));
  return template && title && isPlain ? { url: template.replaceAll(NAME_PLACEHOLDER, title) } : undefined;
}

export async function canPush(database: Database, repository: string): Promise<boolean> {
  return repository.startsWith(`@${GITHUB_HOST}/`) || (await pushRemote(database, repository)) !== undefined;
}

import { UserError } from "../../core/errors.ts";
import { GIT_URL_FORMS, gitUrlFault } from "../../core/policy/git-url.ts";
import { FORGE_HOSTS } from "../../infra/auth/tokens.ts";
import type { Remote } from "../../infra/git/remote.ts";
import type { Jobs } from "../../infra/jobs/jobs.ts";
import { findPushUrl, savePushUrl } from "../../infra/store/autocommit-store.ts";
import type { Database } from "../../infra/store/database.ts";
import { AUTOCOMMIT_JOB, WATCH_JOB } from "../../infra/store/job-store.ts";
import { activeLinkOf, hookAliases } from "../../infra/store/link-store.ts";
import { findRepository, repositoryNames } from "../../infra/store/repository-store.ts";

/** In a host's push URL, this stands for each repository's name there. */
const NAME_PLACEHOLDER = "{repository}";

export async function pushRemote(database: Database, repository: string): Promise<Remote | undefined> {
  // `install` sets it under the name in the hook's token.
  for (const { name } of [{ name: repository }, ...(await hookAliases(database, { repository }))]) {
    const own = await findPushUrl(database, name);
    if (own) return { url: own };
  }
  const { host, title } = (await findRepository(database, repository)) ?? {};
  const template = host ? await findPushUrl(database, `@${host}`) : undefined;
  // The name comes from a hook, which must not be able to redirect the service to another URL.
  const isPlain = title?.split("/").every((part) => /^\w[\w.+-]*$/.test(part));
  return template && title && isPlain ? { url: template.replaceAll(NAME_PLACEHOLDER, title) } : undefined;
}

export async function canPush(database: Database, repository: string): Promise<boolean> {
  const isOnForge = FORGE_HOSTS.some((host) => repository.startsWith(`@${host}/`));
  return isOnForge || Boolean((await pushRemote(database, repository)) ?? (await activeLinkOf(database, repository)));
}

export function validatePushUrl(url: string, isForHost: boolean): void {
  const fault = gitUrlFault(url.replaceAll(NAME_PLACEHOLDER, "name"));
  if (fault === "form") throw new UserError(`A push URL must be ${GIT_URL_FORMS}.`);
  if (fault === "password") {
    throw new UserError(
      "A push URL must not hold a password. Give the service's git a credential helper or an SSH key.",
    );
  }
  if (isForHost !== url.includes(NAME_PLACEHOLDER)) {
    throw new UserError(
      `A host's push URL needs ${NAME_PLACEHOLDER} for each repository's name, and only a host's may have it.`,
    );
  }
}

/** Sets the push URL of a repository or of a host. A null `url` removes it. */
export async function setPushUrl(
  database: Database,
  jobs: Jobs,
  { repository, host, url }: { repository?: string; host?: string; url: string | null },
): Promise<void> {
  if ((repository === undefined) === (host === undefined)) throw new UserError("Name either a repository or a host.");
  if (url !== null) validatePushUrl(url, host !== undefined);
  await savePushUrl(database, repository ?? `@${host}`, url);
  for (const name of await repositoryNames(database, { name: repository, host })) {
    await jobs.add(WATCH_JOB, name);
    await jobs.add(AUTOCOMMIT_JOB, name);
  }
}

import { UserError } from "../../core/errors.ts";
import { GIT_URL_FORMS, gitUrlFault } from "../../core/policy/git-url.ts";
import { FORGE_HOSTS } from "../../infra/auth/tokens.ts";
import type { Remote } from "../../infra/git/remote.ts";
import type { Jobs } from "../../infra/jobs/jobs.ts";
import { findPushUrl, savePushUrl } from "../../infra/store/autocommit-store.ts";
import type { Database } from "../../infra/store/database.ts";
import { isForgotten } from "../../infra/store/forget-store.ts";
import { AUTOCOMMIT_JOB, WATCH_JOB } from "../../infra/store/job-store.ts";
import { activeLinkOf, hookAliases, repositoryOfHook } from "../../infra/store/link-store.ts";
import {
  findRepository,
  formerTitles,
  type RepositoryRow,
  repositoryNames,
} from "../../infra/store/repository-store.ts";

/** In a host's push URL, this stands for each repository's name there. */
const NAME_PLACEHOLDER = "{repository}";

/** The name comes from a hook, which must not be able to redirect the service to another server. */
function isPlain(title: string): boolean {
  return title.split("/").every((part) => /^\w[\w.+-]*$/.test(part));
}

/** Gitea has a repository's directory in lower case, whatever it shows. */
function spelledFor(url: string, title: string, { directory }: RepositoryRow): string {
  const isOnDisk = /^(\/|file:)/.test(url) && directory?.endsWith(`/${title.toLowerCase()}.git`);
  return isOnDisk ? title.toLowerCase() : title;
}

/** A URL that ends in a former title follows the rename. */
function afterRenames(url: string, row: RepositoryRow): string {
  if (!row.title || !isPlain(row.title)) return url;
  const [, path = "", suffix = ""] = /^(.*?)((?:\.git)?\/*)$/s.exec(url) ?? [];
  const endsIn = (title: string): boolean =>
    ["/", ":"].some((before) => path.toLowerCase().endsWith(before + title.toLowerCase()));
  const [longest = ""] = [row.title, ...formerTitles(row)].filter(endsIn).sort((a, b) => b.length - a.length);
  if (!longest || longest === row.title) return url;
  return path.slice(0, -longest.length) + spelledFor(url, row.title, row) + suffix;
}

export async function pushRemote(database: Database, repository: string): Promise<Remote | undefined> {
  const row = await findRepository(database, repository);
  // The URL of a displaced repository leads to the one that took its name.
  if (row?.forgotten || row?.displaced) return undefined;
  // `install` sets it under the name in the hook's token.
  const aliases = await hookAliases(database, { repository });
  for (const { name } of [{ name: repository }, ...aliases]) {
    const own = await findPushUrl(database, name);
    // A token that may speak for one repository only must not lead the service to another.
    if (own) return { url: row?.host && aliases.length === 0 ? afterRenames(own, row) : own };
  }
  const template = row?.host ? await findPushUrl(database, `@${row.host}`) : undefined;
  if (!template || !row?.title || !isPlain(row.title)) return undefined;
  return { url: template.replaceAll(NAME_PLACEHOLDER, spelledFor(template, row.title, row)) };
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
  // It would be deleted with the rest when a new repository takes the name.
  if (repository !== undefined && (await isForgotten(database, await repositoryOfHook(database, repository)))) {
    throw new UserError(`"${repository}" was forgotten. Install the hook first, and then set the push URL.`);
  }
  await savePushUrl(database, repository ?? `@${host}`, url);
  for (const name of await repositoryNames(database, { name: repository, host })) {
    await jobs.add(WATCH_JOB, name);
    await jobs.add(AUTOCOMMIT_JOB, name);
  }
}

import { isAbsolute } from "node:path";
import { UserError } from "../../core/errors.ts";
import type { Policy } from "../../core/policy/types.ts";
import { GITHUB_HOST } from "../../forge/github/repo.ts";
import type { Remote } from "../../infra/git/remote.ts";
import type { Database } from "../../infra/store/database.ts";
import { Notes } from "../../infra/store/notes.ts";
import { findRepository } from "../../infra/store/repository-store.ts";
import type { Gate } from "../gate/gate.ts";
import { AUTOCOMMIT_JOB } from "./updates.ts";

/** In a host's push URL, this stands for each repository's name there. */
export const NAME_PLACEHOLDER = "{repository}";

/** `owner` is a repository's name, or `@HOST` for all the repositories of a host. Only an admin's token writes here. */
export function pushUrlNote(database: Database, owner: string): Notes<string> {
  return new Notes(database, owner, "push-url");
}

export function usesAutoCommit({ salvage, intake }: Policy): boolean {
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

export interface PushUrlSetting {
  repository?: string;
  host?: string;
  /** Null takes it away. */
  url: string | null;
}

const SCP_LIKE = /^(?:\w[\w.-]*@)?\w[\w.-]*:(?![:/]\/|:)/;
/** `USER:PASSWORD@`, also with no scheme, or with letters at which a URL parser would stop. */
const PASSWORD = /^(?:\w+:\/\/)?[^/@:]*:[^/]*@/;
const OPTION_AS_HOST = /^\w+:\/\/(?:[^/]*@)?(?:-|%2d)/i;

/** Git has transports that run commands, and would keep a password in the URL where others can read it. */
export function checkPushUrl(url: string, isForHost: boolean): void {
  const sample = url.replaceAll(NAME_PLACEHOLDER, "name");
  const parsed = /^(?:https?|ssh|file):\/\//.test(sample) && URL.canParse(sample) ? new URL(sample) : undefined;
  if (/\p{Cc}/u.test(url) || OPTION_AS_HOST.test(sample) || !(parsed || isAbsolute(sample) || SCP_LIKE.test(sample))) {
    throw new UserError("A push URL must be an https, http, ssh or file URL, USER@HOST:PATH, or an absolute path.");
  }
  if (parsed?.password || PASSWORD.test(sample)) {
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

export async function setPushUrl(gate: Gate, { repository, host, url }: PushUrlSetting): Promise<void> {
  if ((repository === undefined) === (host === undefined)) throw new UserError("Name either a repository or a host.");
  if (url !== null) checkPushUrl(url, host !== undefined);
  const note = pushUrlNote(gate.database, repository ?? `@${host}`);
  await (url === null ? note.delete("") : note.set("", url));
  const affected = await gate.database
    .selectFrom("repositories")
    .select("name")
    .where((where) => where.and({ name: repository, host }))
    .execute();
  for (const { name } of affected) {
    await gate.watchSoon(name);
    await gate.jobs.add(AUTOCOMMIT_JOB, name);
  }
}

import { repositoryCalled } from "../../app/queries/repository-names.ts";
import type { Grant } from "../../core/access/grant.ts";
import { fitsRepository, looksLikeGlob, repositoryGlobProblem } from "../../core/access/repository-glob.ts";
import { messageOf, UserError } from "../../core/errors.ts";
import { counted } from "../../core/format/text.ts";
import type { RepositoryNames } from "../../core/names/repository-index.ts";
import type { DatabaseOptions } from "../../infra/store/database.ts";
import { visibleRepositories } from "../../infra/store/repository-store.ts";
import { namesDatabase, withUpgradedDatabase } from "./token-audit.ts";

const LISTED = 5;

/** A grant, and what its maker should be told about it. */
export interface CheckedGrant {
  grant: Grant;
  note?: string;
  warning?: string;
}

/** The repositories of a host, or all. A string says why they could not be read. */
async function lookUpRepositories(options: DatabaseOptions, host?: string): Promise<RepositoryNames[] | string> {
  if (!namesDatabase(options)) return "Give the service's --data or --database.";
  return withUpgradedDatabase(options, (database) => visibleRepositories({ database, scope: { host } })).catch(
    messageOf,
  );
}

function globGrant(grant: Grant, glob: string, known: RepositoryNames[] | string): CheckedGrant {
  const problem = repositoryGlobProblem(glob);
  if (problem) throw new UserError(`The glob "${glob}" ${problem}.`);
  const result = { grant: { ...grant, isGlob: true } };
  if (typeof known === "string") return { ...result, warning: `Could not look up what "${glob}" fits. ${known}` };
  const names = known.filter((it) => fitsRepository(glob, it)).map(({ name, title }) => title ?? name);
  if (names.length === 0) {
    return { ...result, warning: `No repository matches "${glob}", so this token sees nothing until one does.` };
  }
  const list = names.slice(0, LISTED).join(", ") + (names.length > LISTED ? " and more" : "");
  return { ...result, note: `"${glob}" now fits ${counted(names.length, "repository", "repositories")}: ${list}.` };
}

function nameGrant(grant: Grant, text: string, known: RepositoryNames[] | string): CheckedGrant {
  const literal = "this token sees only a repository with exactly that full name";
  if (typeof known === "string") return { grant, warning: `Could not look up "${text}", so ${literal}. ${known}` };
  const found = repositoryCalled(known, text);
  if (!found) return { grant, warning: `No repository matches "${text}", so ${literal}, and nothing until then.` };
  // The stored name is the one that a rename leaves alone.
  const note = found.name === text ? undefined : `This token is for ${found.title ?? found.name}.`;
  return { grant: { ...grant, repository: found.name }, note };
}

/** Looks up what a reader's token is for. One for nothing is still minted, since its repository may be yet to come. */
export async function checkGrant(options: DatabaseOptions, grant: Grant): Promise<CheckedGrant> {
  const { role, repository, host } = grant;
  if (role === "hook" || (repository === undefined && host === undefined)) return { grant };
  const known = await lookUpRepositories(options, host);
  if (repository === undefined) {
    if (typeof known === "string") return { grant, warning: `Could not look up the host "${host}". ${known}` };
    if (known.length > 0) return { grant };
    return { grant, warning: `No repository is on a host named "${host}", so this token sees nothing until one is.` };
  }
  const isName = typeof known !== "string" && known.some(({ name }) => name === repository);
  return (looksLikeGlob(repository) && !isName ? globGrant : nameGrant)(grant, repository, known);
}

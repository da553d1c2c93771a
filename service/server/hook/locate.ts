import { bringBack } from "../../app/actions/forget.ts";
import type { Repositories } from "../../app/history/repositories.ts";
import { namesFor } from "../../app/queries/repository-names.ts";
import { mentionsKey, withKeyNames } from "../../core/names/key-names.ts";
import type { Token } from "../../infra/auth/tokens.ts";
import type { Database } from "../../infra/store/database.ts";
import { purgeRepository } from "../../infra/store/forget-store.ts";
import {
  findOnHost,
  findOrAddOnHost,
  formerTitles,
  locationColumns,
  type RepositoryRow,
  repositoriesAt,
  saveLocation,
} from "../../infra/store/repository-store.ts";
import { type Identified, identifyByToken } from "./identify.ts";
import { type Reply, undecided } from "./reply.ts";
import { type HookRequest, MalformedRequest } from "./request.ts";

interface LocateDeps {
  database: Database;
  repositories: Repositories;
}

/** Marks the rounds after a forgotten repository has come back. Hooks echo a need that they do not recognize. */
const CAME_BACK = "came-back";
const CAME_BACK_NOTICE = "highwater: warning: this repository was forgotten, but it is in use, so it is listed again";
const MOST_TIPS = 500;
/** No token can have this name, so nothing is ever stored under it. */
const NO_NAME = "@";

/** These are the requests of `doctor`, which only looks. */
function changesNothing({ phase, isTrial }: HookRequest): boolean {
  return phase === "doctor" || isTrial;
}

/** For a repository that the service has nothing of, and must not add. */
function unknown({ isTrial, view }: HookRequest): Identified | Reply {
  if (!isTrial || view.tips.size === 0) return { name: NO_NAME, row: undefined };
  return undecided("refuse", 'The service has none of its history. Run "highwater sync".');
}

function asking({ answered }: HookRequest, question: string): Reply | undefined {
  return answered.includes(question) ? undefined : { outcome: "need", needs: [...answered, question] };
}

/** Gitolite and GitHub Enterprise give the name as the id, and that does not survive a rename. */
function lastingId(id: string | null | undefined, title: string | null | undefined): string | undefined {
  return id && id !== title ? id : undefined;
}

/** Undefined where the host's ids cannot tell. */
function hasSameId(row: RepositoryRow, { where }: HookRequest): boolean | undefined {
  const [stored, given] = [lastingId(row.host_id, row.title), lastingId(where.id, where.title)];
  return stored && given ? stored === given : undefined;
}

/**
 * Follows a rename where no id shows it: Gitea gives none outside a push. It takes a repository of the host with the
 * same tip, which had this directory or whose own is gone. A fork has the tip too, but its original is still there.
 */
async function followRename(
  database: Database,
  host: string,
  request: HookRequest,
): Promise<RepositoryRow | Reply | undefined> {
  const { where, view } = request;
  // A sync that is given only an id runs in a clone, where the other's directory is not to be seen.
  if (where.id && !where.title) return undefined;
  const sharing = await repositoriesAt(database, host, [...view.tips.values()].slice(0, MOST_TIPS));
  const possible = sharing.filter((it) => hasSameId(it, request) === undefined);
  const here = possible.filter(({ directory }) => directory === where.directory);
  const [row, ...others] = here.length > 0 ? here : possible;
  if (!row?.directory || !row.title || others.length > 0) return undefined;
  if (here.length === 0) {
    // A directory that does not follow the name has not moved for a rename, and may be on another machine.
    const directory = row.directory.toLowerCase();
    if (![row.title, ...formerTitles(row)].some((it) => directory.endsWith(`/${it.toLowerCase()}.git`)))
      return undefined;
    const question = asking(request, `exists ${row.directory}`);
    if (question || request.exists !== "no") return question;
  }
  if (changesNothing(request)) return { ...row, host_id: where.id ?? null, directory: where.directory ?? null };
  await saveLocation(database, row.name, row, where, true);
  return findOnHost(database, host, where);
}

/** Whether the request comes from the very repository that was forgotten, or what the hook must first be asked. */
async function isStillInUse(
  repositories: Repositories,
  row: RepositoryRow,
  request: HookRequest,
): Promise<boolean | Reply> {
  const byId = hasSameId(row, request);
  if (byId !== undefined) return byId;
  const tip = await repositories.use(row.name, async ({ ledgers }) => {
    const branches = await ledgers.store.branches();
    const [branch] = branches.includes(row.default_branch) ? [row.default_branch] : branches;
    return branch && (await ledgers.get(branch))?.tip;
  });
  if (!tip) return false;
  return asking(request, `object ${tip}`) ?? request.sizes.get(tip) !== undefined;
}

/** With a host's token, the request's location decides the repository. */
async function find(database: Database, token: Token, request: HookRequest): Promise<Identified | Reply> {
  if (token.repository !== undefined) return identifyByToken(database, token.repository);
  const { where, phase } = request;
  if (!token.host || !(where.id || where.directory)) throw new MalformedRequest("it names no repository");
  const found = (await findOnHost(database, token.host, where)) ?? (await followRename(database, token.host, request));
  if (found) return "outcome" in found ? found : { name: found.name, row: found };
  if (changesNothing(request) || phase === "uninstall") return unknown(request);
  const row = await findOrAddOnHost(database, token.host, where);
  return { name: row.name, row };
}

/** Finds the request's repository through renames and `forget`. Gives a reply where the request ends there. */
export async function locate(deps: LocateDeps, token: Token, request: HookRequest): Promise<Identified | Reply> {
  const { database, repositories } = deps;
  const identified = await find(database, token, request);
  if ("outcome" in identified || !identified.row?.forgotten) return identified;
  const { row } = identified;
  if (request.phase === "uninstall") return { outcome: "accept" };
  const isInUse = await isStillInUse(repositories, row, request);
  if (typeof isInUse === "object") return isInUse;
  if (changesNothing(request)) return isInUse ? identified : unknown(request);
  if (!isInUse) {
    // On a host, the new repository gets the plainest name that is free.
    await purgeRepository(database, row.name, row.host ? undefined : locationColumns(null, request.where));
    return locate(deps, token, request);
  }
  // A report runs in the background, and may be of a push from before.
  if (request.phase === "post-receive") return { outcome: "accept" };
  await bringBack(database, row, "its hook still calls");
  return asking(request, CAME_BACK) ?? find(database, token, request);
}

/** Gives deploy keys their names in what the pusher reads, and says if the repository has come back. */
export async function withNames(
  database: Database,
  { name }: Identified,
  { answered }: HookRequest,
  reply: Reply,
): Promise<Reply> {
  const lines = [...(reply.lines ?? []), ...(answered.includes(CAME_BACK) && !reply.needs ? [CAME_BACK_NOTICE] : [])];
  if (lines.length === 0) return reply;
  if (!lines.some(mentionsKey)) return { ...reply, lines };
  const keys = (await namesFor({ database, scope: { repository: name } })).keysOf(name);
  return { ...reply, lines: lines.map((line) => withKeyNames(line, keys)) };
}

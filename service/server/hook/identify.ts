import { policyBranchOf } from "../../app/gate/repo-state.ts";
import type { RepoHandle } from "../../app/history/repositories.ts";
import { COPY_NOTICE } from "../../app/queries/diagnostics.ts";
import { RejectedToken } from "../../infra/auth/tokens.ts";
import type { Database } from "../../infra/store/database.ts";
import { repositoryOfHook } from "../../infra/store/link-store.ts";
import {
  findRepository,
  formerDirectories,
  isSameLocation,
  type RepositoryRow,
} from "../../infra/store/repository-store.ts";
import type { HookRequest } from "./request.ts";

const COPY_ADVICE =
  'To guard both, run "highwater install" here, with a --name or token of its own. To replace that one, remove or uninstall it first.';
const OTHER_ADVICE =
  'Install with a token of its own, or with a --name. If that one was deleted, "highwater forget" frees its name.';
const RESTORE_ADVICE =
  'If it was restored to replace that one, run "highwater install" here. If it is a copy, give that a --name or token of its own.';

export interface Identified {
  name: string;
  row: RepositoryRow | undefined;
}

/** A repository token decides the repository, whatever the request says. */
export async function identifyByToken(database: Database, given: string): Promise<Identified> {
  const row = await findRepository(database, given);
  // Its ledger may have given way to the one that its pull requests had before.
  const name = row?.forgotten ? await repositoryOfHook(database, given) : given;
  return { name, row: name === given ? row : await findRepository(database, name) };
}

/**
 * A token at a new location means that the repository was moved, restored or copied, or that the token was put in
 * another one. The last two would corrupt the floors, and are rejected. Returns what the hook must first be asked.
 */
export async function confirmSameRepository(
  handle: RepoHandle,
  { name, row }: Identified,
  { phase, where, view, sizes, answered, original }: HookRequest,
): Promise<string[]> {
  if (!row || isSameLocation(row, where)) return [];
  const ledger = (await handle.ledgers.get(row.default_branch)) ?? (await handle.ledgers.get(policyBranchOf(view)));
  const ends = ledger?.tip ? [ledger.tip, ledger.fork(1).tip ?? ledger.tip] : [];
  const questions = new Set(ends.map((id) => `object ${id}`));
  // The hook drops a line's trailing spaces when it repeats it.
  if (row.directory) questions.add(`original ${row.directory.trimEnd()}`);
  const unasked = [...questions].filter((need) => !answered.includes(need));
  // A copy passes for a move if its hook is old, or cannot see the original. So the original must be able to come back.
  const former = formerDirectories(row).find(({ directory }) => directory === where.directory);
  const isCopy = original === "present" && (!former || former.wasGone);
  if (unasked.length > 0 && !isCopy) return unasked;

  const rejected = (cause: string): RejectedToken => new RejectedToken(`The token is for "${name}", ${cause}`);
  const [hasTip = true, hasFirst] = ends.map((id) => sizes.get(id) !== undefined);
  if (!hasTip && !hasFirst && ![...view.tips.values()].some((tip) => ledger?.positionOf(tip))) {
    throw rejected(`whose history this repository does not have. ${OTHER_ADVICE}`);
  }
  if (isCopy) throw rejected(`${COPY_NOTICE} ${row.directory}. ${COPY_ADVICE}`);
  if (hasTip || former || phase === "sync") return [];
  throw rejected(`whose latest commits this repository lacks. ${RESTORE_ADVICE}`);
}

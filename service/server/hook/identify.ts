import { policyBranchOf } from "../../app/gate/repo-state.ts";
import type { RepoHandle } from "../../app/history/repositories.ts";
import { RejectedToken, type Token } from "../../infra/auth/tokens.ts";
import type { Database } from "../../infra/store/database.ts";
import {
  findOnHost,
  findOrAddOnHost,
  findRepository,
  isSameLocation,
  type RepositoryRow,
} from "../../infra/store/repository-store.ts";
import { type HookRequest, MalformedRequest } from "./request.ts";

export interface Identified {
  name: string;
  row: RepositoryRow | undefined;
}

/**
 * A repository token decides the repository, whatever the request says. With a host token, the request's location does.
 */
export async function identify(database: Database, token: Token, { where, phase }: HookRequest): Promise<Identified> {
  if (token.repository !== undefined) {
    return { name: token.repository, row: await findRepository(database, token.repository) };
  }
  if (!token.host || !(where.id || where.directory)) throw new MalformedRequest("it names no repository");
  // `doctor` must not add a repository.
  const row = await (phase === "doctor" ? findOnHost : findOrAddOnHost)(database, token.host, where);
  return { name: row?.name ?? `@${token.host}`, row };
}

/**
 * Asks the hook for the ledger's tip, to confirm that this is the same repository. A token at a new location means that
 * the repository moved, or that the token was copied to another one, whose history would corrupt the floors. Returns
 * the need to send, until the hook has answered it.
 */
export async function confirmSameRepository(
  handle: RepoHandle,
  { name, row }: Identified,
  { where, view, sizes }: HookRequest,
): Promise<string | undefined> {
  if (!row || isSameLocation(row, where)) return undefined;
  const ledger = (await handle.ledgers.get(row.default_branch)) ?? (await handle.ledgers.get(policyBranchOf(view)));
  if (!ledger?.tip || sizes.get(ledger.tip) !== undefined) return undefined;
  if (!sizes.has(ledger.tip)) return `object ${ledger.tip}`;
  throw new RejectedToken(
    `The token is for "${name}", whose history this repository does not have. Install with a token of its own.`,
  );
}

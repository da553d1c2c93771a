import { randomUUID } from "node:crypto";
import type { Reader } from "../../core/access/grant.ts";
import { UserError } from "../../core/errors.ts";
import { recordInAudit } from "../../infra/store/audit-store.ts";
import type { Database } from "../../infra/store/database.ts";
import { saveKeyName } from "../../infra/store/key-name-store.ts";
import type { Viewer } from "../../infra/store/paging.ts";
import { inTransaction } from "../../infra/store/transaction.ts";
import { viewerFor } from "../queries/access.ts";
import { findAuditEntry } from "../queries/actions.ts";
import { listDeployKeys } from "../queries/deploy-keys.ts";
import { namesFor, noSuchRepository, storedName } from "../queries/repository-names.ts";
import type { AuditEntryView } from "../queries/schemas/actions.ts";
import type { KeyNameRequest, KeyView } from "../queries/schemas/names.ts";
import { NotAllowed, NothingToActOn } from "./plan.ts";

function ownerOfKey({ host, repository }: KeyView): string {
  return repository ?? `@${host}`;
}

/** A repository's stored name, or `@HOST`. */
async function ownerFor(viewer: Viewer, { key, host, repository }: KeyNameRequest, known: KeyView[]): Promise<string> {
  const names = await namesFor(viewer);
  if (host !== undefined && repository !== undefined) throw new UserError("Name either a repository or a host.");
  if (host !== undefined) {
    if (names.present.all.some((it) => it.host === host)) return `@${host}`;
    throw new NothingToActOn(`No repository that you may see is on a host named "${host}".`);
  }
  if (repository !== undefined) {
    const found = await storedName(viewer, repository);
    if (found === undefined) throw new NothingToActOn(noSuchRepository(repository));
    return names.keyOwnerOf(found);
  }
  const [only, ...others] = known;
  if (!only) throw new NothingToActOn(`${key} has not pushed yet. Say whose key it is with --host or --repository.`);
  if (others.length === 0) return ownerOfKey(only);
  const flags = known.map((it) => (it.host ? `--host ${it.host}` : `--repository ${it.repositoryName}`));
  throw new UserError(`Each host numbers its own keys, and several have a ${key}. Give one of: ${flags.join(", ")}.`);
}

/** Names a deploy key, or takes its name away. Only what is shown depends on it. */
export async function nameKey(database: Database, reader: Reader, request: KeyNameRequest): Promise<AuditEntryView> {
  const { key, name } = request;
  const viewer = await viewerFor(database, reader.grants, "admin");
  const known = (await listDeployKeys(viewer)).filter((it) => it.key === key);
  const owner = await ownerFor(viewer, request, known);
  const host = owner.startsWith("@") ? owner.slice(1) : undefined;
  if (host && (viewer.scope.repository !== undefined || viewer.scope.names)) {
    throw new NotAllowed(`A key's name holds for the whole host ${host}, and this token is not for all of it.`);
  }
  const before = known.find((it) => ownerOfKey(it) === owner);
  const which = `${key} of ${host ? `the host ${host}` : (await namesFor(viewer)).shortName(owner)}`;
  if (name === null && !before?.name) throw new NothingToActOn(`${which} has no name.`);
  const done = name === null ? `took the name ${before?.name} from ${which}` : `gave ${which} the name ${name}`;
  const unseen = name === null || before?.authors.length ? "" : " It has not pushed yet.";
  const entry = { id: randomUUID(), time: Date.now(), actor: reader.name, text: `${reader.name} ${done}.${unseen}` };
  await inTransaction(database, async (transaction) => {
    await saveKeyName(transaction, owner, key, name);
    await recordInAudit(transaction, { ...entry, event: "key-named", repository: host ? null : owner });
  });
  return (await findAuditEntry({ database, scope: host ? {} : viewer.scope }, entry.id)) as AuditEntryView;
}

import { existsSync } from "node:fs";
import { join } from "node:path";
import { scopeText } from "../../core/access/grant.ts";
import { messageOf, UserError } from "../../core/errors.ts";
import { utcText } from "../../core/format/values.ts";
import { peekToken, type Token } from "../../infra/auth/tokens.ts";
import { localUser } from "../../infra/process.ts";
import type { Database, DatabaseOptions } from "../../infra/store/database.ts";
import { hasTokenList, recordToken } from "../../infra/store/token-store.ts";
import { printWarning } from "../../infra/terminal.ts";

/** The drivers load only here, since most commands do without them. */
export async function withDatabase<T>(options: DatabaseOptions, work: (database: Database) => Promise<T>): Promise<T> {
  const { openDatabase } = await import("../../infra/store/database.ts");
  const database = await openDatabase({ ...options, mustExist: true });
  try {
    return await work(database);
  } finally {
    await database.destroy();
  }
}

/** For work that must not upgrade the database, which an earlier release's service may still be using. */
export function withUpgradedDatabase<T>(
  options: DatabaseOptions,
  work: (database: Database) => Promise<T>,
): Promise<T> {
  return withDatabase({ ...options, keepsFormat: true }, async (database) => {
    if (await hasTokenList(database)) return work(database);
    throw new UserError("The database is in an earlier release's format until this release's service starts.");
  });
}

/** `token` is absent where only its id is known. */
export async function auditToken(
  database: Database,
  deed: "made" | "revoked",
  id: string,
  token: Token | undefined,
): Promise<void> {
  const { recordInAudit } = await import("../../infra/store/audit-store.ts");
  const actor = localUser();
  await recordInAudit(database, {
    id: `${deed}-${id}`,
    time: Date.now(),
    repository: token?.isGlob ? undefined : token?.repository,
    actor,
    event: `token-${deed}`,
    text: `${actor} ${deed} ${token ? described(token) : `the token ${id}`}.`,
  });
}

export function namesDatabase({ data, database }: DatabaseOptions): boolean {
  return Boolean(database) || (data !== undefined && existsSync(join(data, "highwater.db")));
}

function described(token: Token): string {
  const { id, role, user, expires } = token;
  const end = expires === undefined ? "" : `, until ${utcText(expires)}`;
  return `the ${role} token ${id}${user ? ` of ${user}` : ""}, for ${scopeText(token)}${end}`;
}

/** A token needs only the secret, so it is made even where the database is out of reach. */
export async function auditMinted(options: DatabaseOptions, minted: string): Promise<void> {
  const token = peekToken(minted);
  if (!token) return;
  const unlisted = (cause: string): void =>
    printWarning(`This token is not in the audit list, nor in "token --list" until it is used. ${cause}`);
  if (!namesDatabase(options)) {
    // Hooks' and viewers' tokens are often minted before there is a database, and cannot act.
    if (token.role === "operator" || token.role === "admin") unlisted("Give the service's --data or --database.");
    return;
  }
  await withUpgradedDatabase(options, async (database) => {
    await recordToken(database, token);
    await auditToken(database, "made", token.id, token);
  }).catch((error) => unlisted(messageOf(error)));
}

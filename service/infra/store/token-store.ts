import type { Grant } from "../../core/access/grant.ts";
import type { Database } from "./database.ts";
import { insertIfAbsent, selectRows } from "./rows.ts";

/** Times are milliseconds since 1970. */
export interface TokenRecord extends Grant {
  id: string;
  user?: string;
  made: number;
  expires?: number;
}

export function recordToken(database: Database, token: TokenRecord): Promise<void> {
  const { id, role, user = null, repository = null, isGlob, host = null, made, expires = null } = token;
  const row = { id, role, user_name: user, repository, is_glob: isGlob ? 1 : 0, host, made, expires };
  return insertIfAbsent(database, "tokens", row);
}

/** The oldest first. */
export async function selectTokens(
  database: Database,
  match: { id?: string } = {},
): Promise<(TokenRecord & { revoked?: number })[]> {
  const revoked = new Map((await selectRows(database, "revoked_tokens", match)).map(({ id, time }) => [id, time]));
  return (await selectRows(database, "tokens", match, ["made", "id"])).map((row) => ({
    id: row.id,
    role: row.role,
    user: row.user_name ?? undefined,
    repository: row.repository ?? undefined,
    isGlob: row.is_glob === 1,
    host: row.host ?? undefined,
    made: row.made,
    expires: row.expires ?? undefined,
    revoked: revoked.get(row.id),
  }));
}

/** False for a database that is still in an earlier release's format. */
export async function hasTokenList(database: Database): Promise<boolean> {
  return (await database.introspection.getTables()).some(({ name }) => name === "tokens");
}

import type { Database } from "./database.ts";
import { deleteRows, insertIfAbsent, selectRows } from "./rows.ts";

interface StoredSession {
  id: string;
  name: string;
  groups: string[];
  expires: number;
}

/** Also deletes those that have expired. */
export async function saveSession(database: Database, { id, name, groups, expires }: StoredSession): Promise<void> {
  await database.deleteFrom("sessions").where("expires", "<=", Date.now()).execute();
  await insertIfAbsent(database, "sessions", { id, user_name: name, group_names: JSON.stringify(groups), expires });
}

export async function findSession(database: Database, id: string): Promise<StoredSession | undefined> {
  const [row] = await selectRows(database, "sessions", { id });
  if (!row || row.expires <= Date.now()) return undefined;
  return { id, name: row.user_name, groups: JSON.parse(row.group_names), expires: row.expires };
}

export function deleteSession(database: Database, id: string): Promise<void> {
  return deleteRows(database, "sessions", { id });
}

import type { Database } from "./database.ts";
import { deleteRows, selectRows, upsert } from "./rows.ts";
import type { Tables } from "./schema.ts";

export type KeyNameRow = Tables["key_names"];

export function allKeyNames(database: Database): Promise<KeyNameRow[]> {
  return selectRows(database, "key_names", {}, ["owner", "key"]);
}

/** Null deletes it. */
export function saveKeyName(database: Database, owner: string, key: string, name: string | null): Promise<void> {
  return name === null
    ? deleteRows(database, "key_names", { owner, key })
    : upsert(database, "key_names", { owner, key }, { name });
}

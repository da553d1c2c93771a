import { join } from "node:path";
import { Kysely, Migrator } from "kysely";
import { messageOf, UserError } from "../errors.ts";
import { MIGRATIONS } from "./migrations/index.ts";
import type { Tables } from "./schema.ts";
import { sqliteDialect } from "./sqlite.ts";

export type Database = Kysely<Tables>;

export interface DatabaseOptions {
  data: string;
  /** A URL. By default the database is a file in `data`. */
  database?: string;
}

function sqliteFile({ data, database }: DatabaseOptions): string {
  if (!database) return join(data, "highwater.db");
  const path = /^(?:sqlite|file):(?:\/\/)?(.+)$/.exec(database)?.[1];
  if (path) return path;
  throw new UserError("The database URL is of an unknown kind. Give sqlite:PATH.");
}

/** Opens the database, and brings it up to this release's format. */
export async function openDatabase(options: DatabaseOptions): Promise<Database> {
  const file = sqliteFile(options);
  let database: Database | undefined;
  try {
    database = new Kysely<Tables>({ dialect: sqliteDialect(file) });
    const provider = { getMigrations: async () => MIGRATIONS };
    const { error } = await new Migrator({ db: database, provider }).migrateToLatest();
    if (error) throw error;
    return database;
  } catch (error) {
    await database?.destroy();
    const cause = messageOf(error);
    const fix = cause.includes("previously executed migration")
      ? "A newer release wrote it: run that release, or restore a backup."
      : "Check the path and its permissions, or restore a backup.";
    throw new UserError(`Cannot open the database ${file}: ${cause}. ${fix}`);
  }
}

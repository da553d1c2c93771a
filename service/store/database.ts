import { join } from "node:path";
import { type Dialect, Kysely, Migrator } from "kysely";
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

/** `shown` has no password. */
async function connect({ data, database: url }: DatabaseOptions): Promise<{ shown: string; dialect(): Dialect }> {
  if (url && /^postgres(?:ql)?:\/\//.test(url)) {
    const { postgresDialect } = await import("./postgres.ts");
    return { shown: url.replace(/\/\/.*@/, "//").replace(/\?.*/, ""), dialect: () => postgresDialect(url) };
  }
  const file = url ? /^(?:sqlite|file):(?:\/\/)?(.+)$/.exec(url)?.[1] : join(data, "highwater.db");
  if (!file) throw new UserError("The database URL is of an unknown kind. Give postgres://... or sqlite:PATH.");
  return { shown: file, dialect: () => sqliteDialect(file) };
}

/** Opens the database, and brings it up to this release's format. */
export async function openDatabase(options: DatabaseOptions): Promise<Database> {
  const { shown, dialect } = await connect(options);
  let database: Database | undefined;
  try {
    database = new Kysely<Tables>({ dialect: dialect() });
    const provider = { getMigrations: async () => MIGRATIONS };
    const { error } = await new Migrator({ db: database, provider }).migrateToLatest();
    if (error) throw error;
    return database;
  } catch (error) {
    await database?.destroy();
    const cause = messageOf(error);
    const fix = cause.includes("previously executed migration")
      ? "A newer release wrote it: run that release, or restore a backup."
      : "Check the path or URL and its permissions, or restore a backup.";
    throw new UserError(`Cannot open the database ${shown}: ${cause}. ${fix}`);
  }
}

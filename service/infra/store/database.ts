import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Dialect, Kysely, Migrator, sql } from "kysely";
import { codeOf, messageOf, UserError } from "../../core/errors.ts";
import { MIGRATIONS } from "./migrations/index.ts";
import { tlsAdvice } from "./postgres-tls.ts";
import type { Tables } from "./schema.ts";
import { sqliteDialect } from "./sqlite.ts";
import { restoreText, storingAnyValue } from "./values.ts";

export type Database = Kysely<Tables>;

export interface DatabaseOptions {
  data?: string;
  /** A URL. By default the database is a file in `data`. */
  database?: string;
  /** Fail if there is no database, for commands where creating an empty one would look like success. */
  mustExist?: boolean;
  /** Leave an older format as it is, since an older service may be using it. */
  keepsFormat?: boolean;
  /** Is told if the URL asks for TLS that verifies less than it seems to. */
  warn?(text: string): void;
}

export const DATABASE_FILE = "highwater.db";

export function isPostgres(url: string | undefined): url is string {
  return url !== undefined && /^postgres(?:ql)?:\/\//.test(url);
}

function notFound(shown: string): UserError {
  return new UserError(`Found no database at ${shown}. Give the service's --data folder, or its --database.`);
}

export function sqliteFile({ data = "", database: url, mustExist }: DatabaseOptions): string {
  const file = url ? /^(?:sqlite|file):(?:\/\/)?(.+)$/.exec(url)?.[1] : join(data, DATABASE_FILE);
  if (!file) throw new UserError("The database URL is of an unknown kind. Give postgres://... or sqlite:PATH.");
  if (mustExist && !existsSync(file)) throw notFound(file);
  return file;
}

/** `shown` has no password. */
async function connect(options: DatabaseOptions): Promise<{ shown: string; dialect(): Dialect }> {
  const url = options.database;
  if (isPostgres(url)) {
    const { postgresDialect, withoutCredentials } = await import("./postgres.ts");
    return { shown: withoutCredentials(url), dialect: () => postgresDialect(url, options.warn) };
  }
  const file = sqliteFile(options);
  return { shown: file, dialect: () => sqliteDialect(file) };
}

/** Opens the database, and brings it up to this release's format. */
export async function openDatabase(options: DatabaseOptions): Promise<Database> {
  const { shown, dialect } = await connect(options);
  let database: Database | undefined;
  try {
    database = new Kysely<Tables>({ dialect: storingAnyValue(dialect()), plugins: [restoreText] });
    if (options.mustExist && !(await database.introspection.getTables()).some(({ name }) => name === "segments")) {
      throw notFound(shown);
    }
    if (options.keepsFormat) return database;
    const provider = { getMigrations: async () => MIGRATIONS };
    const { error } = await new Migrator({ db: database, provider }).migrateToLatest();
    if (error) throw error;
    return database;
  } catch (error) {
    await database?.destroy();
    if (error instanceof UserError) throw error;
    const cause = messageOf(error) || (codeOf(error) ?? "");
    const fix = cause.includes("previously executed migration")
      ? "A newer release wrote it: run that release, or restore a backup."
      : isPostgres(options.database)
        ? (tlsAdvice(error) ?? "Check the URL, that the server runs, and that the user may create tables.")
        : "Check the path or URL and its permissions, or restore a backup.";
    throw new UserError(`Cannot open the database ${shown}: ${cause}. ${fix}`);
  }
}

/** Throws unless the database answers. */
export async function pingDatabase(database: Database): Promise<void> {
  await sql`select 1`.execute(database);
}

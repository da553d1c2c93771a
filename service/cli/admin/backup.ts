import { closeSync, copyFileSync, existsSync, fsyncSync, mkdtempSync, openSync, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { codeOf, messageOf, UserError } from "../../core/errors.ts";
import { DATABASE_FILE, type DatabaseOptions, isPostgres, sqliteFile } from "../../infra/store/database.ts";
import { snapshot } from "../../infra/store/sqlite.ts";
import { printLines } from "../../infra/terminal.ts";

function flush(path: string): void {
  const file = openSync(path, "r");
  fsyncSync(file);
  closeSync(file);
}

/** Writes a folder that `serve --data` can start from. It is created atomically, and only its owner can read it. */
export async function backup(given: string, options: DatabaseOptions): Promise<number> {
  if (isPostgres(options.database)) throw new UserError("Back PostgreSQL up with pg_dump, and keep the secret too.");
  if (!options.data && !options.database) throw new UserError("Give the service's --data folder, or its --database.");
  const file = sqliteFile({ ...options, mustExist: true });
  const folder = resolve(given);
  if (existsSync(folder)) throw new UserError(`${folder} exists. Give the name of a new folder.`);
  const secret = options.data && join(options.data, "secret");
  const hasSecret = secret && existsSync(secret);
  let draft: string | undefined;
  try {
    draft = mkdtempSync(`${folder}.partial-`);
    snapshot(file, join(draft, DATABASE_FILE));
    flush(join(draft, DATABASE_FILE));
    if (hasSecret) {
      copyFileSync(secret, join(draft, "secret"));
      flush(join(draft, "secret"));
    }
    renameSync(draft, folder);
  } catch (error) {
    if (draft) rmSync(draft, { recursive: true, force: true });
    const cause = codeOf(error) || messageOf(error);
    throw new UserError(`Cannot back ${file} up to ${folder} (${cause}). Check the paths, and that there is room.`);
  }
  printLines([
    hasSecret
      ? `Wrote the database and the secret to ${folder}.`
      : `Wrote the database to ${folder}. The secret is not in the data folder: keep a copy of it too.`,
  ]);
  return 0;
}

import { sql } from "kysely";
import { codeOf, messageOf, UserError } from "../../core/errors.ts";
import { counted } from "../../core/format/text.ts";
import { copyTables } from "../../infra/store/copy.ts";
import { type Database, type DatabaseOptions, isPostgres, openDatabase } from "../../infra/store/database.ts";
import { printLines } from "../../infra/terminal.ts";

/** Whatever a running service wrote after the copy would be lost. */
async function takeSoleUse(source: Database): Promise<void> {
  try {
    await sql`pragma busy_timeout = 500`.execute(source);
    await sql`pragma locking_mode = exclusive`.execute(source);
    await source.transaction().execute(async () => {});
  } catch (error) {
    if (!codeOf(error)?.startsWith("SQLITE_BUSY")) throw error;
    throw new UserError("The SQLite database is in use. Stop the service first.");
  }
}

export async function moveDatabase({
  data,
  from,
  to,
}: DatabaseOptions & { from?: string; to: string }): Promise<number> {
  if (!isPostgres(to)) throw new UserError("--to takes a postgres://... URL.");
  if (isPostgres(from) || !(from || data))
    throw new UserError("Give the service's --data folder, or --from sqlite:PATH.");
  const source = await openDatabase({ data, database: from, mustExist: true });
  let target: Database | undefined;
  try {
    await takeSoleUse(source);
    target = await openDatabase({ database: to });
    const counts = await copyTables(source, target).catch((error) => {
      throw error instanceof UserError ? error : new UserError(`Nothing was moved: ${messageOf(error)}.`);
    });
    printLines([
      ...[...counts].map(([table, count]) => `${table}: ${counted(count, "row")}`),
      "Start the service with --database and the same secret. The SQLite file is kept.",
    ]);
    return 0;
  } finally {
    await Promise.all([source.destroy(), target?.destroy()]);
  }
}

import { messageOf, UserError } from "../../core/errors.ts";
import { counted } from "../../core/format/text.ts";
import { copyTables, lockExclusively } from "../../infra/store/copy.ts";
import { type Database, type DatabaseOptions, isPostgres, openDatabase } from "../../infra/store/database.ts";
import { printLines } from "../../infra/terminal.ts";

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
    await lockExclusively(source);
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

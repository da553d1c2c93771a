import { codeOf } from "../errors.ts";
import type { Database } from "./database.ts";

/** PostgreSQL's deadlock and serialization failure. It has undone the transaction, so that another can go on. */
const GAVE_WAY = ["40P01", "40001"];
const TRIES = 4;

/** `work` may run again, so it must change nothing but the database. */
export async function inTransaction<T>(database: Database, work: (transaction: Database) => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await database.transaction().execute(work);
    } catch (error) {
      if (tries === TRIES || !GAVE_WAY.includes(codeOf(error) ?? "")) throw error;
    }
  }
}

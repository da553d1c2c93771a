import { codeOf } from "../../core/errors.ts";
import type { Database } from "./database.ts";

/**
 * PostgreSQL's codes for a deadlock and a serialization failure. It has rolled the transaction back, so a retry is
 * safe.
 */
const RETRYABLE_CODES = ["40P01", "40001"];
const TRIES = 4;

/** `work` may run again, so it must change nothing but the database. */
export async function inTransaction<T>(database: Database, work: (transaction: Database) => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await database.transaction().execute(work);
    } catch (error) {
      if (tries === TRIES || !RETRYABLE_CODES.includes(codeOf(error) ?? "")) throw error;
    }
  }
}

import type { Migration } from "kysely";
import * as ledger from "./001-ledger.ts";

/** Released migrations never change. A new format is a new file. */
export const MIGRATIONS: Record<string, Migration> = {
  "001-ledger": ledger,
};

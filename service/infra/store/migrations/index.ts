import type { Migration } from "kysely";
import * as ledger from "./001-ledger.ts";
import * as refusedDowngrades from "./002-refused-downgrades.ts";
import * as hostsAndTokens from "./003-hosts-and-tokens.ts";
import * as jobsAndNotes from "./004-jobs-and-notes.ts";
import * as decisions from "./005-decisions.ts";
import * as notesByTime from "./006-notes-by-time.ts";
import * as longKeys from "./007-long-keys.ts";
import * as pinChanges from "./008-pin-changes.ts";
import * as typedTables from "./009-typed-tables.ts";

/** Released migrations never change. A new format is a new file. */
export const MIGRATIONS: Record<string, Migration> = {
  "001-ledger": ledger,
  "002-refused-downgrades": refusedDowngrades,
  "003-hosts-and-tokens": hostsAndTokens,
  "004-jobs-and-notes": jobsAndNotes,
  "005-decisions": decisions,
  "006-notes-by-time": notesByTime,
  "007-long-keys": longKeys,
  "008-pin-changes": pinChanges,
  "009-typed-tables": typedTables,
};

import type { Database } from "./database.ts";
import { Notes } from "./notes.ts";

/** Its key is a repository's name. */
export const WATCH_JOB = "watch";

/** How far the watcher has read one branch's ledger. */
export interface WatchProgress {
  /** Steps up to here are history, or have had their alerts. */
  alerted: number;
  /** When the history had been read. */
  began?: number;
  /** What the table of pins was last made from. */
  pins?: { position: number; policy: string };
  tip?: string;
  /** When the last step landed. */
  time?: number;
}

export function progressNotes(database: Database, repository: string): Notes<WatchProgress> {
  return new Notes(database, repository, "watch");
}

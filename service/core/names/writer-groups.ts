// A writer has a record for each repository, email and pusher, and one more from history, which names no pusher.

import { groupBy } from "../group-by.ts";
import type { Writer } from "../policy/types.ts";
import { isPushedByAuthor } from "../policy/writers.ts";

export interface WriterRecord extends Writer {
  repository: string;
  automation: boolean;
  /** Whether the gate has answered a push of it. */
  hasPushed: boolean;
  /** Its pusher has only merged its pull requests. */
  onlyMerged: boolean;
}

function authorOf({ name, email, pusher = "" }: Writer): string {
  return (name.trim() || email.trim() || pusher).toLowerCase();
}

/** Whether the pusher is someone else, who only passed the commits on. `people` are accounts known to be people's. */
function isRelayed(record: WriterRecord, people: Set<string>): boolean {
  const { pusher, key, onlyMerged } = record;
  if (pusher === undefined || isPushedByAuthor(record)) return false;
  // Some hosts report a deploy key as the person who added it.
  return onlyMerged || (people.has(pusher) && key === undefined);
}

/** A person with a key on each machine is one writer. Clusters with a key each are not. */
function credentialsOf(record: WriterRecord): string {
  const isPerson = !record.automation && isPushedByAuthor(record);
  return JSON.stringify([record.pusher, isPerson ? undefined : record.key]);
}

/** The only group that has the record's email and repository, or else its email. */
function groupWithEmail<T extends WriterRecord>(groups: T[][], record: T): T[] | undefined {
  const hasEmail = (it: T): boolean => it.email.toLowerCase() === record.email.toLowerCase();
  const here = groups.filter((group) => group.some((it) => hasEmail(it) && it.repository === record.repository));
  const found = here.length > 0 ? here : groups.filter((group) => group.some(hasEmail));
  return found.length === 1 ? found[0] : undefined;
}

/** Each group starts with the records that name the writer best. */
function groupsOfAuthor<T extends WriterRecord>(records: T[], people: Set<string>): T[][] {
  const own = records.filter((it) => (it.pusher ?? it.key) !== undefined && !isRelayed(it, people));
  // Where the host names no pusher, only their emails tell clusters apart.
  const unnamed = records.filter((it) => (it.pusher ?? it.key) === undefined && it.hasPushed);
  const groups = [...groupBy(own, credentialsOf).values()];
  for (const record of unnamed) {
    const group = groupWithEmail(groups, record);
    if (group) group.push(record);
    else groups.push([record]);
  }
  const unplaced: T[] = [];
  for (const record of records.filter((it) => !own.includes(it) && !unnamed.includes(it))) {
    const group = groupWithEmail(groups, record) ?? (groups.length === 1 ? groups[0] : undefined);
    (group ?? unplaced).push(record);
  }
  return unplaced.length > 0 ? [...groups, unplaced] : groups;
}

/**
 * Gathers the records of each writer, for lists. Verdicts never depend on it. Records that could be any of several
 * writers' of one name make a group of their own.
 */
export function groupWriters<T extends WriterRecord>(records: T[]): T[][] {
  const people = new Set(records.flatMap((it) => (!it.automation && isPushedByAuthor(it) && it.pusher) || []));
  return [...groupBy(records, authorOf).values()].flatMap((own) => groupsOfAuthor(own, people));
}

import type { Database } from "./database.ts";
import { insertIfAbsent, upsert } from "./rows.ts";
import type { Tables } from "./schema.ts";

/** How far the watcher has read one branch's ledger. */
export interface WatchProgress {
  /** Steps up to this position need no more alerts: they are older than the watch, or have had theirs. */
  alerted: number;
  /** When watching began, after the history was first read. */
  began?: number;
  /** What the table of pins was last made from. */
  pins?: { position: number; policy: string; generation: number };
  tip?: string;
  /** When the last step landed. */
  time?: number;
  /** Set while the policy no longer guards the branch. */
  unguardedSince?: number;
  /** The host no longer has the branch. Only `markDeleted` saves this. */
  isDeleted?: boolean;
}

/** In the order of the branches' names. */
export async function watchProgress(
  database: Database,
  repositories: string[],
): Promise<(WatchProgress & { repository: string; branch: string })[]> {
  const query = database.selectFrom("watch_progress").selectAll().where("repository", "in", repositories);
  return (await query.orderBy("branch").execute()).map((row) => {
    const { repository, branch, alerted, pins_position: position, pins_policy: policy } = row;
    const pins =
      position === null || policy === null ? undefined : { position, policy, generation: row.pins_generation ?? 0 };
    const rest = { began: row.began ?? undefined, tip: row.tip ?? undefined, time: row.tip_time ?? undefined };
    const ending = { unguardedSince: row.unguarded_since ?? undefined, isDeleted: row.is_deleted === 1 };
    return { repository, branch, alerted, pins, ...rest, ...ending };
  });
}

/** The policies that each repository's table of pins was made under. */
export function watchedPolicies(database: Database): Promise<{ repository: string; policy: string }[]> {
  const rows = database.selectFrom("watch_progress").select(["repository", "pins_policy as policy"]).distinct();
  return rows.where("pins_policy", "is not", null).$narrowType<{ policy: string }>().execute();
}

function columnsOf({
  alerted,
  began,
  pins,
  tip,
  time,
  unguardedSince,
}: WatchProgress): Omit<Tables["watch_progress"], "repository" | "branch" | "is_deleted"> {
  return {
    alerted,
    began: began ?? null,
    pins_position: pins?.position ?? null,
    pins_policy: pins?.policy ?? null,
    pins_generation: pins?.generation ?? null,
    tip: tip ?? null,
    tip_time: time ?? null,
    unguarded_since: unguardedSince ?? null,
  };
}

export function saveWatchProgress(
  database: Database,
  repository: string,
  branch: string,
  progress: WatchProgress,
): Promise<void> {
  return upsert(database, "watch_progress", { repository, branch }, columnsOf(progress));
}

/** Starts watching a branch after `position`, unless it is watched already. */
export function startWatchAt(database: Database, repository: string, branch: string, position: number): Promise<void> {
  const row = { repository, branch, is_deleted: 0, ...columnsOf({ alerted: position }) };
  return insertIfAbsent(database, "watch_progress", row);
}

export async function markDeleted(
  database: Database,
  repository: string,
  branch: string,
  isDeleted: boolean,
): Promise<void> {
  await database
    .updateTable("watch_progress")
    .set({ is_deleted: Number(isDeleted) })
    .where((where) => where.and({ repository, branch }))
    .execute();
}

import type { Action } from "../../core/actions/types.ts";
import { slices } from "../batches.ts";
import type { Database } from "./database.ts";
import { inScope, type Viewer } from "./paging.ts";
import { NO_END } from "./pin-store.ts";
import { upsert } from "./rows.ts";

const IDS_AT_ONCE = 500;

/** One repository's locks, moved holds and allowances. They are read for each push, so every replica has them at once. */
export class ActionStore {
  constructor(
    private readonly database: Database,
    private readonly repository: string,
  ) {}

  /** Those that count at `time` or later. */
  async since(time: number): Promise<Action[]> {
    const rows = await this.database
      .selectFrom("actions")
      .select("details")
      .where("repository", "=", this.repository)
      .where("expires", ">", time)
      .orderBy("id")
      .execute();
    return rows.map(({ details }) => JSON.parse(details));
  }

  /** Replaces an action with the same id. */
  async save(actions: Action[]): Promise<void> {
    for (const action of actions) {
      const { id, kind, until = NO_END } = action;
      const columns = { kind, expires: kind === "hold" ? NO_END : until, details: JSON.stringify(action) };
      await upsert(this.database, "actions", { repository: this.repository, id }, columns);
    }
  }

  async remove(ids: string[]): Promise<void> {
    for (const some of slices(ids, IDS_AT_ONCE)) {
      await this.database
        .deleteFrom("actions")
        .where("repository", "=", this.repository)
        .where("id", "in", some)
        .execute();
    }
  }
}

/** The locks and allowances in force, oldest first. */
export async function standingActions(
  viewer: Viewer,
  repository?: string,
): Promise<(Action & { repository: string })[]> {
  const rows = await viewer.database
    .selectFrom("actions")
    .select(["repository", "details"])
    .where(inScope(viewer))
    .where((where) => where.and({ repository }))
    .where("kind", "!=", "hold")
    .where("expires", ">", Date.now())
    .execute();
  return rows
    .map((row) => ({ ...JSON.parse(row.details), repository: row.repository }))
    .sort((a, b) => a.time - b.time);
}

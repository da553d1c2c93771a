import { setImmediate as nextTurn } from "node:timers/promises";
import type { RawBuilder } from "kysely";
import { sql } from "kysely";
import { type DerivedStep, READER_VERSION } from "../../core/ledger/stored-step.ts";
import type { Database } from "./database.ts";
import { selectRows } from "./rows.ts";
import type { Tables } from "./schema.ts";

/** A segment's place in its ledger: it holds the steps after `start`, up to and including `end`. */
export interface SegmentRange {
  ordinal: number;
  start: number;
  end: number;
}

const DELETED_AT_ONCE = 50;

/** In a query on `segments`: a column of the `pin_changes` row that is in use. */
export function activePinChanges<T>(column: keyof Tables["pin_changes"]): RawBuilder<T> {
  return sql<T>`(select ${sql.ref(column)} from pin_changes
    where pin_changes.repository = segments.repository and pin_changes.branch = segments.branch
      and pin_changes.ordinal = segments.ordinal
      and generation <= coalesce((select generation from rereads where rereads.repository = segments.repository), 0)
    order by generation desc limit 1)`;
}

/**
 * Replaces one repository's pin changes while they are in use. New rows are written under the next generation, which
 * nobody reads yet, and one update then activates them all.
 */
export class RereadStore {
  constructor(
    private readonly database: Database,
    private readonly repository: string,
  ) {}

  async generation(): Promise<number> {
    const [row] = await selectRows(this.database, "rereads", { repository: this.repository });
    return row?.generation ?? 0;
  }

  /** The branches with pin changes from an earlier reader, or that were read with other `pins` than these. */
  async outdatedBranches(customPinsId: string): Promise<string[]> {
    const all = this.database.selectFrom("pin_changes").select("branch").where("repository", "=", this.repository);
    // Every push asks this. Unlike one condition with `or`, each of these is a range of an index.
    const rows = await all
      .where("reader_version", "<", READER_VERSION)
      .union(all.where("custom_pins", "<", customPinsId))
      .union(all.where("custom_pins", ">", customPinsId))
      .execute();
    return rows.map(({ branch }) => branch);
  }

  async outdatedSegments(branch: string, customPinsId: string): Promise<SegmentRange[]> {
    const rows = await this.database
      .selectFrom("segments")
      .select(["ordinal", "origin_position", "length", activePinChanges<number>("reader_version").as("version")])
      .select(activePinChanges<string>("custom_pins").as("readWith"))
      .where((where) => where.and({ repository: this.repository, branch }))
      .orderBy("ordinal")
      .execute();
    let end = rows[0]?.origin_position ?? 0;
    return rows.flatMap(({ ordinal, length, version, readWith }) => {
      end += length;
      return version < READER_VERSION || readWith !== customPinsId ? [{ ordinal, start: end - length, end }] : [];
    });
  }

  /**
   * Returns true to one caller, and then false until `pins` changes again, or the reread has made no progress for
   * `pause` milliseconds.
   */
  async claim(now: number, pause: number, customPinsId: string): Promise<boolean> {
    const row = await this.database
      .insertInto("rereads")
      .values({ repository: this.repository, generation: 0, time: now, custom_pins: customPinsId })
      .onConflict((conflict) =>
        conflict
          .column("repository")
          .doUpdateSet({ time: now, custom_pins: customPinsId })
          // A time far in the future came from a wrong clock, and must not block rereads until then.
          .where((where) =>
            where.or([
              where("rereads.time", "<", now - pause),
              where("rereads.time", ">", now + pause),
              where("rereads.custom_pins", "<>", customPinsId),
            ]),
          ),
      )
      .returning("repository")
      .executeTakeFirst();
    return row !== undefined;
  }

  /** Whether a reread with these `pins` was claimed, or made progress, after `time`. */
  async isActiveSince(time: number, customPinsId: string): Promise<boolean> {
    const [row] = await selectRows(this.database, "rereads", { repository: this.repository });
    return row !== undefined && row.custom_pins === customPinsId && row.time > time;
  }

  /** Whether a reread with other `pins` has been claimed since. */
  async isSuperseded(customPinsId: string): Promise<boolean> {
    const [row] = await selectRows(this.database, "rereads", { repository: this.repository });
    return row !== undefined && row.custom_pins !== customPinsId;
  }

  /** Writes segments' pin changes under `generation`. Rows from a later `READER_VERSION` are not overwritten. */
  async stage(
    branch: string,
    generation: number,
    customPinsId: string,
    segments: { ordinal: number; steps: DerivedStep[] }[],
  ): Promise<void> {
    const { database, repository } = this;
    const common = { repository, branch, generation, reader_version: READER_VERSION, custom_pins: customPinsId };
    await database
      .insertInto("pin_changes")
      .values(segments.map(({ ordinal, steps }) => ({ ...common, ordinal, derived: JSON.stringify(steps) })))
      .onConflict((conflict) =>
        conflict
          .columns(["repository", "branch", "ordinal", "generation"])
          .doUpdateSet(({ ref }) => ({
            reader_version: READER_VERSION,
            custom_pins: customPinsId,
            derived: ref("excluded.derived"),
          }))
          .where("pin_changes.reader_version", "<=", READER_VERSION),
      )
      .execute();
    await database.updateTable("rereads").set({ time: Date.now() }).where("repository", "=", repository).execute();
  }

  /** Deletes what a reread with other `pins` had written when it was cut off, so that it is never activated. */
  async deleteStaged(customPinsId: string): Promise<void> {
    await this.database
      .deleteFrom("pin_changes")
      .where("repository", "=", this.repository)
      .where("generation", ">", await this.generation())
      .where("custom_pins", "<>", customPinsId)
      .execute();
  }

  async activateNext(customPinsId: string): Promise<void> {
    await this.database
      .insertInto("rereads")
      .values({ repository: this.repository, generation: 1, time: Date.now(), custom_pins: customPinsId })
      .onConflict((conflict) => conflict.column("repository").doUpdateSet({ generation: sql`rereads.generation + 1` }))
      .execute();
  }

  /** Deletes the rows that an active one has replaced, a few at a time, so that pushes get their turn. */
  async deleteReplaced(): Promise<void> {
    const { database, repository } = this;
    const generation = await this.generation();
    const query = sql`delete from pin_changes where repository = ${repository} and (branch, ordinal, generation) in (
      select branch, ordinal, generation from pin_changes as replaced
      where repository = ${repository} and generation < ${generation} and exists (
        select 1 from pin_changes as later
        where later.repository = replaced.repository and later.branch = replaced.branch and later.ordinal = replaced.ordinal
          and later.generation > replaced.generation and later.generation <= ${generation})
      limit ${DELETED_AT_ONCE})`;
    while ((await query.execute(database)).numAffectedRows) await nextTurn();
  }
}

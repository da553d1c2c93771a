import type { Attribution } from "../../core/ledger/attribution.ts";
import type { Step } from "../../core/ledger/step.ts";
import {
  type DerivedStep,
  joinStep,
  type ObservedStep,
  READER_VERSION,
  splitStep,
} from "../../core/ledger/stored-step.ts";
import { ActionStore } from "./action-store.ts";
import type { Database } from "./database.ts";
import { activePinChanges, RereadStore } from "./reread-store.ts";
import { deleteRows, upsert } from "./rows.ts";
import type { Tables } from "./schema.ts";
import { TopicStore } from "./topic-store.ts";
import { inTransaction } from "./transaction.ts";

/** The database has lost segments that were read from it earlier, as after a restore or a failover. */
export class LedgerLost extends Error {}

/** The point of another branch's ledger that a branch starts from. */
export interface BranchOrigin {
  branch: string;
  position: number;
}

/** The steps of one push, or a part of the history. */
export interface Segment {
  /** The decision on the push that brought these steps, if there was one. */
  id?: string;
  origin?: BranchOrigin;
  steps: Step[];
  /** By default, this release's. */
  readerVersion?: number;
  /** The `customPinsId` that the steps were read with. By default, none. */
  customPinsId?: string;
}

export interface AcceptedPush extends Segment {
  id: string;
  branch: string;
  base: string | undefined;
  tip: string;
  pusher: string | undefined;
  time: number;
}

type OriginColumns = Pick<Tables["segments"], "origin_branch" | "origin_position">;

function originColumns({ origin }: Segment): OriginColumns {
  return { origin_branch: origin?.branch ?? null, origin_position: origin?.position ?? null };
}

function originOf({ origin_branch: branch, origin_position: position }: OriginColumns): BranchOrigin | undefined {
  return branch === null || position === null ? undefined : { branch, position };
}

function joinSteps(observed: ObservedStep[], derived: DerivedStep[]): Step[] {
  return observed.map((step, index) => {
    const part = derived[index];
    if (!part) throw new Error(`the database lacks the pin changes of ${step.commit}`);
    return joinStep(step, part);
  });
}

/** One repository's stored ledgers, and the pushes that may yet land on them. */
export class LedgerStore {
  readonly rereads: RereadStore;
  readonly actions: ActionStore;

  constructor(
    private readonly database: Database,
    private readonly repository: string,
  ) {
    this.rereads = new RereadStore(database, repository);
    this.actions = new ActionStore(database, repository);
  }

  topics(generation: number): TopicStore {
    return new TopicStore(this.database, this.repository, generation);
  }

  async branches(): Promise<string[]> {
    const rows = await this.database
      .selectFrom("segments")
      .select("branch")
      .where("repository", "=", this.repository)
      .where("ordinal", "=", 0)
      .orderBy("branch")
      .execute();
    return rows.map(({ branch }) => branch);
  }

  async segments(branch: string, from: number, limit: number): Promise<Segment[]> {
    const rows = await this.database
      .selectFrom("segments")
      .select(["origin_branch", "origin_position", "observed", activePinChanges<string>("derived").as("derived")])
      .where("repository", "=", this.repository)
      .where("branch", "=", branch)
      .where("ordinal", ">=", from)
      .orderBy("ordinal")
      .limit(limit)
      .execute();
    return rows.map((row) => ({
      origin: originOf(row),
      steps: joinSteps(JSON.parse(row.observed), JSON.parse(row.derived) ?? []),
    }));
  }

  async originOf(branch: string): Promise<BranchOrigin | undefined> {
    const row = await this.database
      .selectFrom("segments")
      .select(["origin_branch", "origin_position"])
      .where((where) => where.and({ repository: this.repository, branch, ordinal: 0 }))
      .executeTakeFirst();
    return row && originOf(row);
  }

  /** Counts a branch's segments and their steps, from this ordinal on. */
  async extentFrom(branch: string, ordinal: number): Promise<{ segments: number; steps: number }> {
    const { segments, steps } = await this.database
      .selectFrom("segments")
      .select(({ fn }) => [fn.countAll<number>().as("segments"), fn.sum<number | null>("length").as("steps")])
      .where((where) => where.and({ repository: this.repository, branch }))
      .where("ordinal", ">=", ordinal)
      .executeTakeFirstOrThrow();
    return { segments, steps: steps ?? 0 };
  }

  /** Whether the branch has at least this many segments. */
  async hasSegments(branch: string, count: number): Promise<boolean> {
    const last = this.database
      .selectFrom("segments")
      .select("ordinal")
      .where((where) => where.and({ repository: this.repository, branch, ordinal: count - 1 }));
    return count === 0 || (await last.executeTakeFirst()) !== undefined;
  }

  /**
   * Returns false if another replica took that ordinal first. Marks each push accepted on `base` as landed or not, and
   * spends the allowances that the steps used.
   */
  async append(branch: string, ordinal: number, base: string | undefined, segment: Segment): Promise<boolean> {
    const { repository } = this;
    const parts = segment.steps.map(splitStep);
    const observed = JSON.stringify(parts.map((it) => it.observed));
    const derived = JSON.stringify(parts.map((it) => it.derived));
    return inTransaction(this.database, async (transaction) => {
      if (!(await new LedgerStore(transaction, repository).hasSegments(branch, ordinal)))
        throw new LedgerLost(`the ledger of ${branch} has shrunk`);
      const { numInsertedOrUpdatedRows } = await transaction
        .insertInto("segments")
        .values({ repository, branch, ordinal, ...originColumns(segment), length: parts.length, observed })
        .onConflict((conflict) => conflict.doNothing())
        .executeTakeFirstOrThrow();
      if (!numInsertedOrUpdatedRows) return false;
      await transaction
        .insertInto("pin_changes")
        .values({
          repository,
          branch,
          ordinal,
          generation: 0,
          reader_version: segment.readerVersion ?? READER_VERSION,
          custom_pins: segment.customPinsId ?? "",
          derived,
        })
        .execute();
      await new ActionStore(transaction, repository).remove(segment.steps.flatMap(({ spends = [] }) => spends));
      const resolved = await transaction
        .deleteFrom("accepted_pushes")
        .where((where) => where.and({ repository, branch, base: base ?? "" }))
        .returning("id")
        .execute();
      for (const { id } of resolved) {
        await transaction
          .updateTable("decisions")
          .set({ landed: Number(id === segment.id) })
          .where("id", "=", id)
          .execute();
      }
      return true;
    });
  }

  async accept(push: AcceptedPush): Promise<void> {
    const { id, branch, base = "", tip, pusher = null, time } = push;
    const steps = {
      steps: JSON.stringify(push.steps),
      reader_version: READER_VERSION,
      custom_pins: push.customPinsId ?? "",
    };
    await this.database
      .insertInto("accepted_pushes")
      .values({ id, repository: this.repository, branch, base, tip, pusher, time, ...originColumns(push), ...steps })
      .execute();
  }

  /** The latest first. */
  async acceptedOn(branch: string, base: string | undefined): Promise<AcceptedPush[]> {
    const rows = await this.database
      .selectFrom("accepted_pushes")
      .selectAll()
      .where((where) => where.and({ repository: this.repository, branch, base: base ?? "" }))
      .orderBy("time", "desc")
      .limit(100)
      .execute();
    return rows.map((row) => {
      const { id, tip, pusher, time, reader_version: readerVersion, custom_pins: customPinsId } = row;
      const segment = { origin: originOf(row), steps: JSON.parse(row.steps), readerVersion, customPinsId };
      return { id, branch, base, tip, pusher: pusher ?? undefined, time, ...segment };
    });
  }

  /** Starts the wait for `allowAfter`, unless it has started. */
  async recordRefused(branch: string, keys: string[], since: number): Promise<void> {
    for (const key of [...new Set(keys)].sort()) {
      await this.database
        .insertInto("refused_downgrades")
        .values({ repository: this.repository, branch, key, since })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    }
  }

  async refusedSince(branch: string): Promise<Map<string, number>> {
    const rows = await this.database
      .selectFrom("refused_downgrades")
      .select(["key", "since"])
      .where((where) => where.and({ repository: this.repository, branch }))
      .execute();
    return new Map(rows.map(({ key, since }) => [key, since]));
  }

  /** Looked up by commit id, which cannot be forged for other content. */
  async attribution(commit: string): Promise<Attribution | undefined> {
    const row = await this.database
      .selectFrom("attributions")
      .select("writers")
      .where((where) => where.and({ repository: this.repository, commit_id: commit }))
      .executeTakeFirst();
    return row && JSON.parse(row.writers);
  }

  saveAttribution(commit: string, attribution: Attribution): Promise<void> {
    const key = { repository: this.repository, commit_id: commit };
    return upsert(this.database, "attributions", key, { writers: JSON.stringify(attribution), time: Date.now() });
  }

  deleteAttribution(commit: string): Promise<void> {
    return deleteRows(this.database, "attributions", { repository: this.repository, commit_id: commit });
  }
}

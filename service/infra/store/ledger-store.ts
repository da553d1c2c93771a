import type { Step } from "../../core/ledger/step.ts";
import type { Writer } from "../../core/policy/types.ts";
import type { Database } from "./database.ts";
import { inTransaction } from "./database.ts";
import { Notes } from "./notes.ts";

/** The database has less than was read from it, as after a restore or a failover. */
export class LedgerLost extends Error {}

/** The point of another branch's ledger that a branch starts from. */
export interface BranchOrigin {
  branch: string;
  position: number;
}

export interface Segment {
  /** The decision on the push that brought these steps, if there was one. */
  id?: string;
  origin?: BranchOrigin;
  steps: Step[];
}

export interface AcceptedPush extends Segment {
  id: string;
  branch: string;
  base: string | undefined;
  tip: string;
  pusher: string | undefined;
  time: number;
}

/** Whom each change of one of the service's own commits is for. */
export type Attribution = { file: string; key: string; writer: Writer }[];

interface SegmentColumns {
  origin_branch: string | null;
  origin_position: number | null;
  steps: string;
}

function toColumns({ origin, steps }: Segment): SegmentColumns {
  return {
    origin_branch: origin?.branch ?? null,
    origin_position: origin?.position ?? null,
    steps: JSON.stringify(steps),
  };
}

function fromColumns({ origin_branch: branch, origin_position: position, steps }: SegmentColumns): Segment {
  return { origin: branch === null || position === null ? undefined : { branch, position }, steps: JSON.parse(steps) };
}

/** One repository's stored ledgers, and the pushes that may yet land on them. */
export class LedgerStore {
  constructor(
    private readonly database: Database,
    private readonly repository: string,
  ) {}

  /** By commit id, which nobody can give to other content. */
  get attributions(): Notes<Attribution> {
    return new Notes(this.database, this.repository, "landing-commit");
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
      .select(["origin_branch", "origin_position", "steps"])
      .where("repository", "=", this.repository)
      .where("branch", "=", branch)
      .where("ordinal", ">=", from)
      .orderBy("ordinal")
      .limit(limit)
      .execute();
    return rows.map(fromColumns);
  }

  /** False when another service took that ordinal first. Pushes accepted on `base` have now landed or lost. */
  async append(branch: string, ordinal: number, base: string | undefined, segment: Segment): Promise<boolean> {
    const { repository } = this;
    return inTransaction(this.database, async (transaction) => {
      const previous = transaction
        .selectFrom("segments")
        .select("ordinal")
        .where((where) => where.and({ repository, branch, ordinal: ordinal - 1 }));
      if (ordinal > 0 && !(await previous.executeTakeFirst()))
        throw new LedgerLost(`the ledger of ${branch} has shrunk`);
      const { numInsertedOrUpdatedRows } = await transaction
        .insertInto("segments")
        .values({ repository, branch, ordinal, ...toColumns(segment) })
        .onConflict((conflict) => conflict.doNothing())
        .executeTakeFirstOrThrow();
      if (!numInsertedOrUpdatedRows) return false;
      const settled = await transaction
        .deleteFrom("accepted_pushes")
        .where("repository", "=", repository)
        .where("branch", "=", branch)
        .where("base", "=", base ?? "")
        .returning("id")
        .execute();
      for (const { id } of settled) {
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
    await this.database
      .insertInto("accepted_pushes")
      .values({ id, repository: this.repository, branch, base, tip, pusher, time, ...toColumns(push) })
      .execute();
  }

  async noteRefused(branch: string, keys: string[], since: number): Promise<void> {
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
      .where("repository", "=", this.repository)
      .where("branch", "=", branch)
      .execute();
    return new Map(rows.map(({ key, since }) => [key, since]));
  }

  /** The latest first. */
  async acceptedOn(branch: string, base: string | undefined): Promise<AcceptedPush[]> {
    const rows = await this.database
      .selectFrom("accepted_pushes")
      .selectAll()
      .where("repository", "=", this.repository)
      .where("branch", "=", branch)
      .where("base", "=", base ?? "")
      .orderBy("time", "desc")
      .limit(100)
      .execute();
    return rows.map((row) => {
      const { id, tip, pusher, time } = row;
      return { id, branch, base, tip, pusher: pusher ?? undefined, time, ...fromColumns(row) };
    });
  }
}

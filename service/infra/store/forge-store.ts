import { sql } from "kysely";
import type { RollbackSubject } from "../../core/ledger/declaration.ts";
import type { Allowed } from "../../core/ledger/step.ts";
import type { Writer } from "../../core/policy/types.ts";
import type { BatchResult } from "./autocommit-store.ts";
import type { Database } from "./database.ts";
import { deleteRows, insertIfAbsent, selectRows, upsert } from "./rows.ts";
import type { Tables } from "./schema.ts";

/** A push, as a forge reports it. An id is empty where the branch does not exist. */
export interface ForgePush {
  before: string;
  after: string;
  pusher: string | undefined;
  time: number;
}

export interface MergeGroup {
  head: string;
  base: string;
  /** The queue's branch that holds it. */
  ref: string;
  pusher?: string;
  /** It has left the queue. Its pusher is still needed when the push that lands it is judged. */
  hasLeft?: boolean;
}

/** A rollback that a pull request declared. A squash may drop the message, and a label is in no commit. */
export interface DeclaredChange {
  file: string;
  key: string;
  value: string;
  /** It has this, `subjects` or `allowed`. */
  reason?: string;
  subjects?: RollbackSubject[];
  labelled?: true;
  allowed?: Allowed;
  by: string | undefined;
}

/** What a pull request's check judged. */
export interface Proposal {
  /** A hash of each value that it sets. */
  outcomes: string[];
  /** Its writer, if that is a person and it passed. */
  person?: Writer;
  /** Where a hook may judge the merge: what the hook calls the pull request, and whose it was judged to be. */
  hook?: { id: string; writer: Writer };
}

/** The last time that the rollback label was added, as a webhook told it. `time` is the forge's. */
export interface DeliveredLabel {
  by: string;
  time: number;
  /** Unknown for one that an earlier release stored. */
  head: string | undefined;
}

/** The last check of a pull request or a merge group. */
export interface StoredCheck {
  /** The pull request's number, or the group's head. */
  subject: string;
  head: string;
  base: string;
  /** The inputs that it was judged on. While they stay the same, the result is reused until `retryAt`. */
  inputs: string;
  retryAt?: number;
  /** A hash of what was reported. Empty when it is not known what the forge shows. */
  result: string;
  declarations: DeclaredChange[];
  proposal?: Proposal;
}

/** One of the service's own commits, on its way to a guarded branch. */
export interface SentCommit {
  commit: string;
  batch: BatchResult;
  /** Its `effectOf`. */
  effect: string;
  pull?: number;
  /** The forge has been asked to merge it. */
  isMerging?: boolean;
  /** The commit on the branch that it became. */
  landedAs?: string;
}

/** What was salvaged from one head of a pull request. */
export interface SalvagedPull {
  addresses: string[];
  /** For its check. */
  sentences: string[];
}

/** What the last reconcile left for the next. */
export interface ReconcileProgress {
  /** The branches that it saw. Any other is new, even if no webhook reported its push. */
  branches?: string[];
  /** The commit up to which each branch has been looked at for intake. */
  intakeTips?: [string, string][];
  /** How often in a row salvage and intake have failed, and when to try them again. */
  failures: number;
  retryAt: number;
}

const DAY_MS = 24 * 60 * 60_000;

function checkOf({ repository: _, retry_at, declarations, proposal, ...row }: Tables["checks"]): StoredCheck {
  const judged = { declarations: JSON.parse(declarations), proposal: proposal ? JSON.parse(proposal) : undefined };
  return { ...row, retryAt: retry_at ?? undefined, ...judged };
}

/**
 * What is kept of one repository on a forge. Webhooks can come twice and in any order, so what they report is ordered
 * by the forge's own clock. For everything else, the last write wins.
 */
export class ForgeStore {
  private readonly own: { repository: string };

  constructor(
    private readonly database: Database,
    repository: string,
  ) {
    this.own = { repository };
  }

  async progress(): Promise<ReconcileProgress> {
    const [row] = await selectRows(this.database, "forge_repositories", this.own);
    return {
      branches: row?.branches ? JSON.parse(row.branches) : undefined,
      intakeTips: row?.intake_tips ? JSON.parse(row.intake_tips) : undefined,
      failures: row?.failures ?? 0,
      retryAt: row?.retry_at ?? 0,
    };
  }

  /** Changes only what is given. */
  saveProgress({ branches, intakeTips, failures, retryAt }: Partial<ReconcileProgress>): Promise<void> {
    const json = { branches: JSON.stringify(branches), intake_tips: JSON.stringify(intakeTips) };
    return upsert(this.database, "forge_repositories", this.own, { ...json, failures, retry_at: retryAt });
  }

  /** The pushes that webhooks reported, oldest first. */
  async pushes(branch?: string): Promise<(ForgePush & { branch: string })[]> {
    const rows = await selectRows(this.database, "forge_pushes", { ...this.own, branch }, ["time", "old_tip"]);
    return rows.map(({ branch, old_tip, tip, pusher, time }) => {
      return { branch, before: old_tip, after: tip, pusher: pusher ?? undefined, time };
    });
  }

  /** A repeated webhook leaves the time as it is. */
  async savePush(branch: string, { before, after, pusher, time }: ForgePush): Promise<void> {
    const columns = { tip: after, pusher: pusher ?? null, time };
    await this.database
      .insertInto("forge_pushes")
      .values({ ...this.own, branch, old_tip: before, ...columns })
      .onConflict((conflict) =>
        conflict
          .columns(["repository", "branch", "old_tip"])
          .doUpdateSet(columns)
          .where("forge_pushes.tip", "!=", after),
      )
      .execute();
  }

  deletePush(branch: string, before: string): Promise<void> {
    return deleteRows(this.database, "forge_pushes", { ...this.own, branch, old_tip: before });
  }

  /**
   * `sender` brought this head into the pull request, and `pusher` pushed it to its branch. Each is undefined until it
   * has been looked up, and empty if it is unknown.
   */
  async pullHead(pull: number, head: string): Promise<{ sender?: string; pusher?: string }> {
    const [row] = await selectRows(this.database, "pull_heads", { ...this.own, pull, head });
    return { sender: row?.sender ?? undefined, pusher: row?.pusher ?? undefined };
  }

  /** `time` is the forge's. The later one stays. */
  async saveSender(pull: number, head: string, sender: string, time: number): Promise<void> {
    const columns = { sender, sender_time: time };
    await this.database
      .insertInto("pull_heads")
      .values({ ...this.own, pull, head, ...columns })
      .onConflict((conflict) =>
        conflict
          .columns(["repository", "pull", "head"])
          .doUpdateSet(columns)
          .where(sql<boolean>`coalesce(pull_heads.sender_time, 0) <= ${time}`),
      )
      .execute();
  }

  savePusher(pull: number, head: string, pusher: string): Promise<void> {
    return upsert(this.database, "pull_heads", { ...this.own, pull, head }, { pusher });
  }

  /** The heads that webhooks reported for a pull request, newest first. */
  async deliveredHeads(pull: number): Promise<{ after: string; time: number }[]> {
    const rows = await selectRows(this.database, "pull_heads", { ...this.own, pull });
    return rows
      .flatMap(({ head, sender_time }) => (sender_time ? [{ after: head, time: sender_time }] : []))
      .sort((a, b) => b.time - a.time);
  }

  async label(pull: number): Promise<DeliveredLabel | undefined> {
    const [row] = await selectRows(this.database, "pull_labels", { ...this.own, pull });
    return row && { by: row.labeller, time: row.time, head: row.head ?? undefined };
  }

  /** The later one stays. */
  async saveLabel(pull: number, { by, time, head }: DeliveredLabel): Promise<void> {
    const columns = { labeller: by, time, head: head ?? null };
    await this.database
      .insertInto("pull_labels")
      .values({ ...this.own, pull, ...columns })
      .onConflict((conflict) =>
        conflict.columns(["repository", "pull"]).doUpdateSet(columns).where("pull_labels.time", "<=", time),
      )
      .execute();
  }

  /** For a forge whose webhooks do not say which label changed. `time` is the forge's. */
  saveLabelChange(pull: number, head: string, sender: string, time: number): Promise<void> {
    return insertIfAbsent(this.database, "label_changes", { ...this.own, pull, sender, time, head });
  }

  /** The pull request's head when `sender` first changed its labels between these times. */
  async headAtLabelChange(pull: number, sender: string, from: number, to: number): Promise<string | undefined> {
    const rows = await selectRows(this.database, "label_changes", { ...this.own, pull, sender }, ["time"]);
    return rows.find(({ time }) => time >= from && time <= to)?.head;
  }

  async groups(): Promise<MergeGroup[]> {
    const rows = await selectRows(this.database, "merge_groups", this.own, ["time", "head"]);
    return rows.map(({ head, base, ref, pusher, has_left }) => {
      return { head, base, ref, pusher: pusher ?? undefined, hasLeft: has_left === 1 };
    });
  }

  /** Inserts or updates a group. It never clears `pusher` or `hasLeft`. */
  async saveGroup({ head, base, ref, pusher, hasLeft }: MergeGroup): Promise<void> {
    const columns = { base, ref, pusher, time: Date.now() };
    await this.database
      .insertInto("merge_groups")
      .values({ ...this.own, head, ...columns, has_left: hasLeft ? 1 : 0 })
      .onConflict((conflict) =>
        conflict.columns(["repository", "head"]).doUpdateSet({ ...columns, has_left: hasLeft ? 1 : undefined }),
      )
      .execute();
  }

  async checks(): Promise<StoredCheck[]> {
    return (await selectRows(this.database, "checks", this.own, ["subject"])).map(checkOf);
  }

  async check(subject: string): Promise<StoredCheck | undefined> {
    return (await selectRows(this.database, "checks", { ...this.own, subject })).map(checkOf)[0];
  }

  saveCheck({ subject, retryAt, declarations, proposal, ...columns }: StoredCheck): Promise<void> {
    const judged = { declarations: JSON.stringify(declarations), proposal: proposal ? JSON.stringify(proposal) : null };
    const rest = { retry_at: retryAt ?? null, ...judged };
    return upsert(this.database, "checks", { ...this.own, subject }, { ...columns, ...rest });
  }

  /** For a pull request that is closed, or a group that is gone. */
  async deleteSubject(subject: string, pull: number | undefined): Promise<void> {
    if (pull !== undefined) {
      await deleteRows(this.database, "pull_labels", { ...this.own, pull });
      await deleteRows(this.database, "label_changes", { ...this.own, pull });
      await deleteRows(this.database, "pull_heads", { ...this.own, pull });
    }
    await deleteRows(this.database, "checks", { ...this.own, subject });
  }

  requestRerun(head: string): Promise<void> {
    return insertIfAbsent(this.database, "check_reruns", { ...this.own, head });
  }

  /** Clears the stored results of heads with a rerun request, so that each is judged and reported again. */
  async applyReruns(): Promise<void> {
    for (const { head } of await selectRows(this.database, "check_reruns", this.own)) {
      await this.database
        .updateTable("checks")
        .set({ inputs: "", result: "" })
        .where((where) => where.and({ ...this.own, head }))
        .execute();
      await deleteRows(this.database, "check_reruns", { ...this.own, head });
    }
  }

  /** In the order of their last write. */
  async sentCommits(): Promise<SentCommit[]> {
    const rows = await selectRows(this.database, "sent_commits", this.own, ["sequence", "commit_id"]);
    return rows.map((row) => ({
      commit: row.commit_id,
      batch: JSON.parse(row.batch),
      effect: row.effect,
      pull: row.pull ?? undefined,
      isMerging: row.is_merging === 1,
      landedAs: row.landed_as ?? undefined,
    }));
  }

  async saveSentCommit({ commit, batch, effect, pull, isMerging, landedAs }: SentCommit): Promise<void> {
    const last = await this.database
      .selectFrom("sent_commits")
      .select(({ fn }) => fn.max("sequence").as("sequence"))
      .where("repository", "=", this.own.repository)
      .executeTakeFirst();
    const progress = { pull: pull ?? null, is_merging: isMerging ? 1 : 0, landed_as: landedAs ?? null };
    const columns = { sequence: (last?.sequence ?? 0) + 1, batch: JSON.stringify(batch), effect, ...progress };
    await upsert(this.database, "sent_commits", { ...this.own, commit_id: commit }, columns);
  }

  deleteSentCommit(commit: string): Promise<void> {
    return deleteRows(this.database, "sent_commits", { ...this.own, commit_id: commit });
  }

  async salvaged(head: string, base: string): Promise<SalvagedPull | undefined> {
    const [row] = await selectRows(this.database, "salvaged_pulls", { ...this.own, head, base });
    return row && { addresses: JSON.parse(row.addresses), sentences: JSON.parse(row.sentences) };
  }

  saveSalvaged(head: string, base: string, { addresses, sentences }: SalvagedPull): Promise<void> {
    const columns = { addresses: JSON.stringify(addresses), sentences: JSON.stringify(sentences), time: Date.now() };
    return upsert(this.database, "salvaged_pulls", { ...this.own, head, base }, columns);
  }

  async deleteExpired(now: number): Promise<void> {
    const days = [
      ["forge_pushes", 1],
      ["merge_groups", 1],
      ["salvaged_pulls", 90],
    ] as const;
    for (const [table, kept] of days) {
      await this.database
        .deleteFrom(table)
        .where("repository", "=", this.own.repository)
        .where("time", "<", now - kept * DAY_MS)
        .execute();
    }
  }
}

import { randomUUID } from "node:crypto";
import { type RawBuilder, sql } from "kysely";
import { changeBetween, type PassingChange } from "../../core/judge/finding.ts";
import type { ChangeDeclaration } from "../../core/ledger/step.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import type { Writer } from "../../core/policy/types.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import { placeMatches } from "./change-search.ts";
import type { Database } from "./database.ts";
import { inScope, isNotForgotten, mapPage, type Page, type RepositoryFilter, readPage, type Viewer } from "./paging.ts";
import { type PlaceFilter, placeColumnsOf, searchLines } from "./place-search.ts";
import { deleteRows, selectRows, upsert } from "./rows.ts";
import type { Tables } from "./schema.ts";
import { inTransaction } from "./transaction.ts";
import { type WriterSearch, writerLabelMatches } from "./writer-search.ts";
import { saveWriter } from "./writer-store.ts";

/** A new value for one pin, with what its writer said to declare it a rollback. */
export interface PinUpdate extends ChangeDeclaration {
  before: PlacedPin;
  after: PlacedPin;
  /** Why the rules refused it. It is kept so that the updates in its group are left out too. */
  refusal?: string;
  /** The finding that it waits out, as it was last judged. */
  waitsFor?: string;
  /** The length of the target's ledger when it was pushed. Salvage and earlier releases leave it out. */
  pushedAt?: number;
}

/** The updates of one push, which wait to land on a guarded branch. */
export interface QueuedUpdates {
  id: string;
  way: "salvage" | "intake";
  branch: string;
  /** For intake, the branch that was pushed to. */
  from?: string;
  /** The commit of `branch` that the updates were made against. */
  base: string;
  writer: Writer;
  /** When it was pushed, which may be long before the service heard of it. It follows an intake branch's order. */
  time: number;
  /** When its batch is due, or when its wait for a rule ends. */
  due: number;
  updates: PinUpdate[];
}

/** A push to an intake branch. A stored one was accepted and is not yet read. It may have failed to land. */
export interface IntakePush {
  branch: string;
  old?: string;
  tip: string;
  pusher?: string;
  key?: string;
  time: number;
}

/** How far an intake branch has been read. */
export interface IntakeProgress {
  /** The tip, pusher and time of the latest push in the branch's order. */
  tip: string;
  pusher?: string;
  time: number;
  /** The last pushes that were read, in whatever order. */
  read: Pick<IntakePush, "old" | "tip">[];
}

/** What reading one push to an intake branch changes. */
export interface IntakeResult {
  progress: IntakeProgress;
  queued: QueuedUpdates[];
  /** The ids of queued updates that must not land after all. */
  withdrawn: string[];
  /** Who pushed, if the push offered anything. No decision counts it for them. */
  pushedBy?: { writer: Writer; automation: boolean; time: number };
}

// Earlier releases stored only the tip.
function progressOf(text: string): IntakeProgress {
  return text.startsWith("{") ? JSON.parse(text) : { tip: text, time: 0, read: [] };
}

function progressText(progress: IntakeProgress): string {
  return progress.read.length > 0 ? JSON.stringify(progress) : progress.tip;
}

export type BatchChange = PassingChange & { writer: string; way: QueuedUpdates["way"] };

/** The outcome of one batch. */
export interface BatchRecord {
  branch: string;
  /** Absent when nothing could land. */
  commit?: string;
  time: number;
  landed: BatchChange[];
  leftOut: (BatchChange & { reason: string })[];
}

/** What to store once a batch has landed. */
export interface BatchResult {
  record: BatchRecord;
  /** The ids of the queued updates that are finished. */
  done: string[];
  /** What is left of the others, which wait for a rule. */
  kept: QueuedUpdates[];
}

export interface LandingFilter extends RepositoryFilter, PlaceFilter, WriterSearch {}

export function updateAsChange({ before, after }: PinUpdate): PassingChange {
  return { ...changeBetween(before, after), file: before.file, line: before.line, pin: before.key };
}

function queuedOf(row: Tables["queued_updates"]): QueuedUpdates {
  const { id, branch, base, time, due } = row;
  const parsed = { writer: JSON.parse(row.writer), updates: JSON.parse(row.updates) };
  return {
    id,
    way: row.way as QueuedUpdates["way"],
    branch,
    from: row.intake_branch ?? undefined,
    base,
    time,
    due,
    ...parsed,
  };
}

function batchOf({ branch, commit_id, time, landed, left_out }: Tables["batches"]): BatchRecord {
  return { branch, commit: commit_id ?? undefined, time, landed: JSON.parse(landed), leftOut: JSON.parse(left_out) };
}

/** What salvage and intake keep of one repository. */
export class AutoCommitStore {
  constructor(
    private readonly database: Database,
    private readonly repository: string,
  ) {}

  /** Oldest first. */
  async queued(): Promise<QueuedUpdates[]> {
    return (await selectRows(this.database, "queued_updates", { repository: this.repository }, ["saved", "id"])).map(
      queuedOf,
    );
  }

  enqueue({ id, from, writer, updates, ...columns }: QueuedUpdates): Promise<void> {
    const json = { writer: JSON.stringify(writer), updates: JSON.stringify(updates) };
    const key = { repository: this.repository, id };
    const waiting = updates.filter(({ refusal }) => !refusal).map(updateAsChange);
    const places = placeColumnsOf(this.repository, columns.branch, waiting);
    const labels = searchLines([writerLabel(writer)]);
    const row = { ...columns, ...json, ...places, labels, intake_branch: from ?? null, saved: Date.now() };
    return upsert(this.database, "queued_updates", key, row);
  }

  dequeue(id: string): Promise<void> {
    return deleteRows(this.database, "queued_updates", { repository: this.repository, id });
  }

  /** Oldest first. */
  async intakePushes(): Promise<IntakePush[]> {
    const rows = await selectRows(this.database, "intake_pushes", { repository: this.repository }, [
      "time",
      "branch",
      "tip",
    ]);
    return rows.map(({ branch, old_tip, tip, pusher, key, time }) => {
      return { branch, old: old_tip || undefined, tip, pusher: pusher ?? undefined, key: key ?? undefined, time };
    });
  }

  saveIntakePush({ branch, old = "", tip, pusher, key, time }: IntakePush): Promise<void> {
    const place = { repository: this.repository, branch, old_tip: old, tip };
    return upsert(this.database, "intake_pushes", place, { pusher: pusher ?? null, key: key ?? null, time });
  }

  deleteIntakePush({ branch, old = "", tip }: IntakePush): Promise<void> {
    return deleteRows(this.database, "intake_pushes", { repository: this.repository, branch, old_tip: old, tip });
  }

  async intakeProgress(branch: string): Promise<IntakeProgress | undefined> {
    const [row] = await selectRows(this.database, "intake_tips", { repository: this.repository, branch });
    return row && progressOf(row.tip);
  }

  /** Stores all of the result. If the branch's progress is no longer `seen`, it stores nothing and returns false. */
  saveIntakeResult(branch: string, seen: IntakeProgress | undefined, result: IntakeResult): Promise<boolean> {
    const key = { repository: this.repository, branch };
    const tip = progressText(result.progress);
    return inTransaction(this.database, async (transaction) => {
      const saved = await transaction
        .insertInto("intake_tips")
        .values({ ...key, tip })
        .onConflict((conflict) =>
          conflict
            .columns(["repository", "branch"])
            .doUpdateSet({ tip })
            .where("intake_tips.tip", "=", seen ? progressText(seen) : ""),
        )
        .returning("branch")
        .execute();
      if (saved.length === 0) return false;
      const store = new AutoCommitStore(transaction, this.repository);
      for (const id of result.withdrawn) await store.dequeue(id);
      for (const queued of result.queued) await store.enqueue(queued);
      if (result.pushedBy) {
        const { writer, automation, time } = result.pushedBy;
        await saveWriter(transaction, this.repository, writer, {
          automation,
          lastPush: time,
          accepted: 1,
          merged: false,
        });
      }
      return true;
    });
  }

  /** A commit is recorded once, however often it is saved. */
  saveBatch({ branch, commit, time, landed, leftOut }: BatchRecord): Promise<void> {
    const key = { repository: this.repository, id: commit ?? randomUUID() };
    const changes = { landed: JSON.stringify(landed), left_out: JSON.stringify(leftOut) };
    const all = [...landed, ...leftOut];
    const searched = {
      ...placeColumnsOf(this.repository, branch, all),
      labels: searchLines(all.map((it) => it.writer)),
    };
    return upsert(this.database, "batches", key, { branch, commit_id: commit ?? null, time, ...changes, ...searched });
  }

  /** The first batches on a branch from `time` on. */
  async batchesFrom(branch: string, time: number, limit: number): Promise<BatchRecord[]> {
    const rows = await this.database
      .selectFrom("batches")
      .selectAll()
      .where((where) => where.and({ repository: this.repository, branch }))
      .where("time", ">=", time)
      .orderBy("time")
      .limit(limit)
      .execute();
    return rows.map(batchOf);
  }
}

/** Of every repository. */
export async function allQueuedUpdates(database: Database): Promise<QueuedUpdates[]> {
  return (await database.selectFrom("queued_updates").selectAll().where(isNotForgotten()).execute()).map(queuedOf);
}

async function matching(viewer: Viewer, { repository, place, writer }: LandingFilter): Promise<RawBuilder<boolean>> {
  const conditions = [inScope(viewer)];
  if (repository !== undefined) conditions.push(sql`repository = ${repository}`);
  if (place) conditions.push(await placeMatches(viewer, place));
  if (writer) conditions.push(await writerLabelMatches(viewer, writer));
  return sql`${sql.join(conditions, sql` and `)}`;
}

/** The latest push first. */
export async function selectQueuedUpdates(
  viewer: Viewer,
  filter: LandingFilter,
): Promise<Page<QueuedUpdates & { repository: string }>> {
  const query = viewer.database
    .selectFrom("queued_updates")
    .selectAll()
    .where(await matching(viewer, filter));
  const page = await readPage(query, { time: "number", id: "string" }, "desc", filter);
  return mapPage(page, (row) => ({ ...queuedOf(row), repository: row.repository }));
}

/** The newest first. */
export async function selectBatches(
  viewer: Viewer,
  filter: LandingFilter,
): Promise<Page<BatchRecord & { repository: string }>> {
  const query = viewer.database
    .selectFrom("batches")
    .selectAll()
    .where(await matching(viewer, filter));
  return mapPage(await readPage(query, { time: "number", id: "string" }, "desc", filter), (row) => ({
    ...batchOf(row),
    repository: row.repository,
  }));
}

/** `owner` is a repository's name, or `@HOST` for all the repositories of a host. */
export async function findPushUrl(database: Database, owner: string): Promise<string | undefined> {
  return (await selectRows(database, "push_urls", { owner }))[0]?.url;
}

/** Null deletes it. */
export function savePushUrl(database: Database, owner: string, url: string | null): Promise<void> {
  return url === null
    ? deleteRows(database, "push_urls", { owner })
    : upsert(database, "push_urls", { owner }, { url });
}

import { writerLabel } from "../../core/policy/writers.ts";
import {
  afterCursor,
  DEFAULT_PAGE_SIZE,
  inScope,
  isoTime,
  type Page,
  type PageRequest,
  pageOf,
  type Viewer,
} from "../../infra/store/paging.ts";
import {
  type BatchChange,
  type BatchRecord,
  landingNotes,
  type QueuedUpdates,
  updateAsChange,
} from "../autocommit/updates.ts";
import { type ChangeView, withPinIds } from "./decisions.ts";

export interface LandingView {
  repository: string;
  branch: string;
  /** Null when nothing of the batch could land. */
  commit: string | null;
  time: string;
  landed: (BatchChange & { pinId: string })[];
  leftOut: (BatchChange & { pinId: string; reason: string })[];
}

/** One push's changes that wait to land. */
export interface WaitingView {
  repository: string;
  branch: string;
  way: QueuedUpdates["way"];
  from: string | null;
  writer: string;
  time: string;
  due: string;
  changes: ChangeView[];
}

type Filter = PageRequest & { repository?: string };

async function listNotes<V, T>(
  viewer: Viewer,
  kind: string,
  filter: Filter,
  view: (repository: string, value: V) => T,
): Promise<Page<T>> {
  const { repository, cursor, limit = DEFAULT_PAGE_SIZE } = filter;
  const rows = await viewer.database
    .selectFrom("notes")
    .selectAll()
    .where(inScope(viewer))
    .where((where) => where.and({ kind, repository }))
    .where(afterCursor(cursor, { time: "number", key: "string" }, "<"))
    .orderBy("time", "desc")
    .orderBy("key", "desc")
    .limit(limit + 1)
    .execute();
  return pageOf(
    rows,
    limit,
    ({ time, key }) => [time, key],
    (row) => view(row.repository, JSON.parse(row.value)),
  );
}

export function listLandings(viewer: Viewer, filter: Filter = {}): Promise<Page<LandingView>> {
  return listNotes(
    viewer,
    "landing-record",
    filter,
    (repository, { branch, commit, time, landed, leftOut }: BatchRecord) => ({
      repository,
      branch,
      commit: commit ?? null,
      time: isoTime(time),
      landed: withPinIds(repository, branch, landed),
      leftOut: withPinIds(repository, branch, leftOut),
    }),
  );
}

export async function listWaiting(viewer: Viewer, filter: Filter = {}): Promise<Page<WaitingView>> {
  const page = await listOffers(viewer, filter);
  // A batch runs from its first offer, which may be on another page.
  for (const repository of new Set(page.items.map((it) => it.repository))) {
    const offers = [...(await landingNotes(viewer.database, repository).offers.all()).values()];
    for (const item of page.items.filter((it) => it.repository === repository && it.way === "intake")) {
      const batch = offers.filter(({ way, branch }) => way === "intake" && branch === item.branch);
      item.due = isoTime(batch.reduce((first, { due }) => Math.min(first, due), Date.parse(item.due)));
    }
  }
  return page;
}

function listOffers(viewer: Viewer, filter: Filter): Promise<Page<WaitingView>> {
  return listNotes(
    viewer,
    "landing-offer",
    filter,
    (repository, { branch, way, from, writer, time, due, updates: wishes }: QueuedUpdates) => ({
      repository,
      branch,
      way,
      from: from ?? null,
      writer: writerLabel(writer),
      time: isoTime(time),
      due: isoTime(due),
      changes: withPinIds(repository, branch, wishes.filter(({ refusal }) => !refusal).map(updateAsChange)),
    }),
  );
}

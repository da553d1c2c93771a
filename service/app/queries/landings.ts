import { isoTime } from "../../core/format/values.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import {
  AutoCommitStore,
  type QueuedUpdates,
  selectBatches,
  selectQueuedUpdates,
} from "../../infra/store/autocommit-store.ts";
import { mapPage, type Page, type RepositoryFilter, type Viewer } from "../../infra/store/paging.ts";
import { updateAsChange } from "../autocommit/updates.ts";
import { withPinIds } from "./decisions.ts";
import type { LandingView, WaitingView } from "./schemas/landings.ts";

export async function listLandings(viewer: Viewer, filter: RepositoryFilter = {}): Promise<Page<LandingView>> {
  return mapPage(await selectBatches(viewer, filter), ({ repository, branch, commit, time, landed, leftOut }) => ({
    repository,
    branch,
    commit: commit ?? null,
    time: isoTime(time),
    landed: withPinIds(repository, branch, landed),
    leftOut: withPinIds(repository, branch, leftOut),
  }));
}

export async function listWaiting(viewer: Viewer, filter: RepositoryFilter = {}): Promise<Page<WaitingView>> {
  const page = await selectQueuedUpdates(viewer, filter);
  // An intake batch is due when its first push is, which may be on another page.
  const queues = new Map<string, QueuedUpdates[]>();
  for (const repository of new Set(page.items.map((it) => it.repository))) {
    queues.set(repository, await new AutoCommitStore(viewer.database, repository).queued());
  }
  return mapPage(page, ({ repository, branch, way, from, writer, time, due, updates }) => {
    const queue = way === "intake" ? (queues.get(repository) ?? []) : [];
    const batch = queue.filter((it) => it.way === "intake" && it.branch === branch);
    return {
      repository,
      branch,
      way,
      from: from ?? null,
      writer: writerLabel(writer),
      time: isoTime(time),
      due: isoTime(batch.reduce((first, it) => Math.min(first, it.due), due)),
      changes: withPinIds(repository, branch, updates.filter(({ refusal }) => !refusal).map(updateAsChange)),
    };
  });
}

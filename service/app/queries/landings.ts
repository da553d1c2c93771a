import { retold } from "../../core/decisions/retold.ts";
import { isoTime } from "../../core/format/values.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import {
  AutoCommitStore,
  type LandingFilter,
  type QueuedUpdates,
  selectBatches,
  selectQueuedUpdates,
  updateAsChange,
} from "../../infra/store/autocommit-store.ts";
import { mapPage, type Page, type Viewer } from "../../infra/store/paging.ts";
import { firstOffers, offerKey } from "../autocommit/repeats.ts";
import { withPinIds } from "./decisions.ts";
import { namesFor, type Unnamed } from "./repository-names.ts";
import type { LandingView, WaitingView } from "./schemas/landings.ts";

export async function listLandings(viewer: Viewer, filter: LandingFilter = {}): Promise<Page<LandingView>> {
  const names = await namesFor(viewer);
  return mapPage(await selectBatches(viewer, filter), ({ repository, branch, commit, time, landed, leftOut }) =>
    names.show({
      repository,
      branch,
      commit: commit ?? null,
      time: isoTime(time),
      landed: withPinIds(repository, branch, landed),
      leftOut: withPinIds(repository, branch, leftOut).map((it) => ({ ...it, reason: retold(it.reason) })),
    }),
  );
}

/** A change that its writer has offered several times is listed with the first of those pushes. */
export async function listWaiting(viewer: Viewer, filter: LandingFilter = {}): Promise<Page<WaitingView>> {
  const { items, next } = await selectQueuedUpdates(viewer, filter);
  // The pushes that an item depends on may be on another page.
  const views = new Map<string, (queued: QueuedUpdates) => Unnamed<WaitingView>>();
  for (const repository of new Set(items.map((it) => it.repository))) {
    views.set(repository, waitingViews(repository, await new AutoCommitStore(viewer.database, repository).queued()));
  }
  const all = items.flatMap((it) => views.get(it.repository)?.(it) ?? []);
  const names = await namesFor(viewer);
  return { items: all.filter(({ changes }) => changes.length > 0).map((it) => names.show(it)), next };
}

function waitingViews(repository: string, queue: QueuedUpdates[]): (queued: QueuedUpdates) => Unnamed<WaitingView> {
  const first = firstOffers(queue);
  return (queued) => {
    const { id, branch, way, from, writer, time, due, updates } = queued;
    // An intake batch is due when its first push is.
    const batch = way === "intake" ? queue.filter((it) => it.way === "intake" && it.branch === branch) : [];
    const changes = updates
      .filter((update) => !update.refusal && first.get(offerKey(queued, update))?.id === id)
      .map((update) => ({ ...updateAsChange(update), waitsFor: update.waitsFor && retold(update.waitsFor) }));
    return {
      repository,
      branch,
      way,
      from: from ?? null,
      writer: writerLabel(writer),
      // A retry takes the place of its earlier tries, and is due when the first was.
      time: isoTime(way === "salvage" ? Math.min(time, due) : time),
      due: isoTime(batch.reduce((earliest, it) => Math.min(earliest, it.due), due)),
      changes: withPinIds(repository, branch, changes),
    };
  };
}

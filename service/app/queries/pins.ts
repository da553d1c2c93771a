import { actionsOn } from "../../core/actions/types.ts";
import { isoTime } from "../../core/format/values.ts";
import { isLockedBy } from "../../core/rules/lock.ts";
import { ActionStore } from "../../infra/store/action-store.ts";
import { mapPage, type Page, type Viewer } from "../../infra/store/paging.ts";
import {
  findPinRow,
  type HoldRow,
  NO_END,
  type PinFilter,
  type PinRow,
  selectPins,
} from "../../infra/store/pin-store.ts";
import { storedState } from "../gate/repo-state.ts";
import { storedProvenance } from "../gate/stored-provenance.ts";
import type { Repositories } from "../history/repositories.ts";
import { lockViewOf } from "./actions.ts";
import { type Names, namesFor } from "./repository-names.ts";
import type { PinView, PinWithTimeline } from "./schemas/pins.ts";
import { timelineOf } from "./timeline.ts";

export function pinViewOf(row: PinRow, names: Names): PinView {
  const { id, repository, branch, file, line, kind, image, tag, digest, floor, writer } = row;
  const holds = (JSON.parse(row.holds) as HoldRow[])
    .filter(({ until }) => until > Date.now())
    .map(({ since, until, reason = null, ...hold }) => ({
      ...hold,
      reason,
      since: isoTime(since),
      until: until === NO_END ? null : isoTime(until),
    }));
  return names.show({
    id,
    repository,
    branch,
    file,
    line,
    kind,
    image,
    imageId: row.image_id || null,
    tag,
    digest,
    floor,
    belowFloor: row.below_floor === 1,
    holds,
    changed: isoTime(row.changed),
    writer,
  });
}

export async function listPins(viewer: Viewer, filter: PinFilter = {}): Promise<Page<PinView>> {
  const names = await namesFor(viewer);
  return mapPage(await selectPins(viewer, filter), (row) => pinViewOf(row, names));
}

/** A pin with its last `limit` versions. An id from before a move gives the pin where it is now. */
export async function findPin(
  repositories: Repositories,
  viewer: Viewer,
  id: string,
  limit = 200,
): Promise<PinWithTimeline | undefined> {
  const row = await findPinRow(viewer, id);
  if (!row) return undefined;
  const { repository, branch } = row;
  const { policy, ledger, latest, provenance } = await repositories.use(repository, async (handle) => {
    const state = await storedState(viewer.database, handle);
    const ledger = state.ledgers.get(branch);
    // The row may be a moment older than a move.
    const latest = ledger?.follow(row);
    return { ...state, ledger, latest, ...(await storedProvenance(handle, state, latest ? [latest.pin] : [])) };
  });
  if (!ledger || !latest) return undefined;
  const names = await namesFor(viewer);
  const locks = actionsOn(branch, await new ActionStore(viewer.database, repository).since(Date.now()))
    .locks.filter((lock) => isLockedBy(lock, latest))
    .map((lock) => names.show(lockViewOf(repository, lock)));
  return {
    ...pinViewOf(row, names),
    locks,
    timeline: names.retell(repository, await timelineOf(viewer, { row, latest, ledger, policy, provenance }, limit)),
  };
}

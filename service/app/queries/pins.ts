import { isoTime } from "../../core/format/values.ts";
import { isPlaceholder, type PinEvent } from "../../core/ledger/ledger.ts";
import { workOutState } from "../../core/pin-state/pin-state.ts";
import { pinStatusOf } from "../../core/pin-state/status.ts";
import { directionOf, setsValue, valueChangeOf } from "../../core/pin-state/value-change.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import { mapPage, type Page, type Viewer } from "../../infra/store/paging.ts";
import {
  findPinRow,
  type HoldRow,
  NO_END,
  type PinFilter,
  type PinRow,
  selectPins,
} from "../../infra/store/pin-store.ts";
import { takingTurns } from "../../infra/turns.ts";
import { storedState } from "../gate/repo-state.ts";
import { storedProvenance } from "../gate/stored-provenance.ts";
import type { Repositories } from "../history/repositories.ts";
import { listDecisions } from "./decisions.ts";
import type { PinView, PinWithTimeline } from "./schemas/pins.ts";

function viewOf(row: PinRow): PinView {
  const { id, repository, branch, file, line, kind, image, tag, digest, floor, writer } = row;
  const holds = (JSON.parse(row.holds) as HoldRow[])
    .filter(({ until }) => until > Date.now())
    .map(({ since, until, reason = null, ...hold }) => ({
      ...hold,
      reason,
      since: isoTime(since),
      until: until === NO_END ? null : isoTime(until),
    }));
  return {
    id,
    repository,
    branch,
    file,
    line,
    kind,
    image,
    tag,
    digest,
    floor,
    belowFloor: row.below_floor === 1,
    holds,
    changed: isoTime(row.changed),
    writer,
  };
}

export async function listPins(viewer: Viewer, filter: PinFilter = {}): Promise<Page<PinView>> {
  return mapPage(await selectPins(viewer, filter), viewOf);
}

/** A pin with its last `limit` versions, and the attempts that were refused meanwhile. */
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
    const latest = ledger?.latest(row);
    return { ...state, ledger, latest, ...(await storedProvenance(handle, state, latest ? [latest.pin] : [])) };
  });
  if (!ledger || !latest) return undefined;

  const events: PinEvent[] = [];
  for (let event: PinEvent | undefined = latest; event; event = event.previous)
    if (setsValue(event)) events.push(event);
  const shown = events.slice(0, limit).reverse();
  const state = await takingTurns(workOutState(policy, latest, provenance));
  const versions = shown.map((event, index) => {
    const change = valueChangeOf(policy, event, provenance);
    const { from, to, automation } = change;
    const { commit, writer } = event.step;
    // It was set no later than the next version.
    const { time } = (isPlaceholder(event) ? (shown[index + 1] ?? latest) : event).step;
    const direction = from ? directionOf(change) : null;
    return {
      time: isoTime(time),
      tag: to.tag,
      digest: to.digest,
      commit,
      writer: writerLabel(writer),
      automation,
      direction,
      declared: state.declaredReason(event) ?? null,
      holdEndedBy: state.endedHolds?.get(event)?.by ?? null,
    };
  });
  const { items } = await listDecisions(viewer, {
    repository,
    branch,
    verdict: "refuse",
    place: id,
    since: shown[0]?.step.time,
    limit,
  });
  const refused = items.reverse().flatMap(({ id: decision, time, lastTime, count, writer, findings, landed }) => {
    const own = findings.filter(({ pinId, level }) => pinId === id && level === "refuse");
    if (!own[0] || landed) return [];
    return [
      {
        decision,
        time,
        lastTime,
        count,
        tag: own[0].to,
        digest: own[0].digest ?? "",
        writer: writer.label,
        rules: [...new Set(own.map(({ rule }) => rule))],
      },
    ];
  });

  const { compare } = pinStatusOf(ledger, policy, latest, Date.now(), provenance);
  const digests = new Map([...refused, ...versions].map(({ tag, digest }) => [tag, digest]));
  const isBelow = (low: string, high: string): boolean =>
    compare({ tag: low, digest: digests.get(low) ?? "" }, { tag: high, digest: digests.get(high) ?? "" }) === "up";
  const tags: string[] = [];
  // The order is partial, so each tag goes just below the first that is above it.
  for (const tag of new Set([...versions, ...refused].map((it) => it.tag))) {
    // Most tags are the highest so far. Skipping the search for them keeps it from delaying pushes.
    const isHighest = isBelow(tags.at(-1) ?? tag, tag);
    const above = isHighest ? -1 : tags.findIndex((other) => isBelow(tag, other));
    tags.splice(above < 0 ? tags.length : above, 0, tag);
  }
  return { ...viewOf(row), timeline: { versions, earlier: events.length - shown.length, refused, tags } };
}

import type { RuleId } from "../../core/judge/finding.ts";
import type { PinEvent } from "../../core/ledger/ledger.ts";
import { pinStatusOf } from "../../core/pin-state/status.ts";
import { setsValue, valueChangeOf } from "../../core/pin-state/value-change.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import type { Direction } from "../../core/tags/types.ts";
import {
  afterCursor,
  columnContains,
  DEFAULT_PAGE_SIZE,
  inScope,
  isoTime,
  type Page,
  type PageRequest,
  pageOf,
  type Viewer,
} from "../../infra/store/paging.ts";
import type { Tables } from "../../infra/store/schema.ts";
import { type HoldRow, NO_END } from "../alerts/pin-table.ts";
import type { Gate } from "../gate/gate.ts";
import { storedState } from "../gate/repo-state.ts";
import { listDecisions } from "./decisions.ts";

export interface PinView {
  id: string;
  repository: string;
  branch: string;
  file: string;
  /** Its line when it last changed. */
  line: number;
  image: string;
  tag: string;
  digest: string;
  floor: string | null;
  belowFloor: boolean;
  /** `until` is null where no clock ends the hold. */
  holds: { value: string; since: string; until: string | null; commit: string; by: string; reason: string | null }[];
  changed: string;
  writer: string;
}

export interface PinFilter extends PageRequest {
  repository?: string;
  branch?: string;
  /** Part of the image's name or the file's path. */
  place?: string;
  state?: "held" | "below-floor";
}

export interface Timeline {
  /** Oldest first. */
  versions: {
    time: string;
    tag: string;
    digest: string;
    commit: string;
    writer: string;
    automation: boolean;
    direction: Direction | null;
    declared: string | null;
  }[];
  /** How many earlier versions are left out. */
  earlier: number;
  refused: {
    decision: string;
    time: string;
    lastTime: string;
    count: number;
    tag: string;
    writer: string;
    rules: RuleId[];
  }[];
  /** Every tag above, lowest first where they have an order, else as they first appeared. */
  tags: string[];
}

function viewOf(row: Tables["pins"]): PinView {
  const { id, repository, branch, file, line, image, tag, digest, floor, writer } = row;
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

const ORDER = { repository: "string", branch: "string", file: "string", line: "number", id: "string" } as const;

export async function listPins(viewer: Viewer, filter: PinFilter = {}): Promise<Page<PinView>> {
  const { repository, branch, place, state, cursor, limit = DEFAULT_PAGE_SIZE } = filter;
  const columns = Object.keys(ORDER) as (keyof typeof ORDER)[];
  let query = viewer.database
    .selectFrom("pins")
    .selectAll()
    .where(inScope(viewer))
    .where((where) => where.and({ repository, branch }))
    .where(afterCursor(cursor, ORDER, ">"));
  if (place) query = query.where((where) => where.or([columnContains("image", place), columnContains("file", place)]));
  if (state === "held") query = query.where("held_until", ">", Date.now());
  if (state === "below-floor") query = query.where("below_floor", "=", 1);
  for (const column of columns) query = query.orderBy(column);
  return pageOf(await query.limit(limit + 1).execute(), limit, (row) => columns.map((column) => row[column]), viewOf);
}

/** A pin with its last `limit` versions, and the attempts that were refused meanwhile. */
export async function findPin(
  gate: Gate,
  viewer: Viewer,
  id: string,
  limit = 200,
): Promise<(PinView & { timeline: Timeline }) | undefined> {
  const row = await viewer.database
    .selectFrom("pins")
    .selectAll()
    .where("id", "=", id)
    .where(inScope(viewer))
    .executeTakeFirst();
  if (!row) return undefined;
  const { repository, branch } = row;
  const { policy, ledgers } = await gate.repositories.use(repository, (guarded) =>
    storedState(viewer.database, guarded),
  );
  const ledger = ledgers.get(branch);
  const latest = ledger?.latest(row);
  if (!ledger || !latest) return undefined;

  const events: PinEvent[] = [];
  for (let event: PinEvent | undefined = latest; event; event = event.previous)
    if (setsValue(event)) events.push(event);
  const shown = events.slice(0, limit).reverse();
  const versions = shown.map((event) => {
    const { from, to, order, automation } = valueChangeOf(policy, event);
    const { time, commit, writer } = event.step;
    const direction = from ? order.compare(from.tag, to.tag) : null;
    return {
      time: isoTime(time),
      tag: to.tag,
      digest: to.digest,
      commit,
      writer: writerLabel(writer),
      automation,
      direction,
      declared: event.declared ?? null,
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
        writer: writer.label,
        rules: [...new Set(own.map(({ rule }) => rule))],
      },
    ];
  });

  const { order } = pinStatusOf(ledger, policy, latest, Date.now());
  const tags: string[] = [];
  // The order is partial, so each tag goes just below the first that is above it.
  for (const tag of new Set([...versions, ...refused].map((it) => it.tag))) {
    // Most tags top all before them, which saves a search that would hold up pushes.
    const isHighest = order.compare(tags.at(-1) ?? tag, tag) === "up";
    const above = isHighest ? -1 : tags.findIndex((other) => order.compare(tag, other) === "up");
    tags.splice(above < 0 ? tags.length : above, 0, tag);
  }
  return { ...viewOf(row), timeline: { versions, earlier: events.length - shown.length, refused, tags } };
}

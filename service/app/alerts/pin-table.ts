import { setImmediate as nextTurn } from "node:timers/promises";
import type { BranchActions } from "../../core/actions/types.ts";
import type { Provenance } from "../../core/evidence/types.ts";
import type { PinAddress } from "../../core/ledger/entry.ts";
import type { Ledger, LedgerEntry, PinEvent } from "../../core/ledger/ledger.ts";
import { eventTime, formerPlaces, versionSetter } from "../../core/ledger/pin-history.ts";
import { orderText } from "../../core/pin-state/drift.ts";
import { workOutState } from "../../core/pin-state/pin-state.ts";
import { type PinStatus, pinStatusOf } from "../../core/pin-state/status.ts";
import { sidesOf } from "../../core/pins/changes.ts";
import { kindOf } from "../../core/pins/kind.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { pinValue } from "../../core/pins/value.ts";
import { isJudged } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import type { Work } from "../../core/work.ts";
import { slices } from "../../infra/batches.ts";
import type { Lease } from "../../infra/jobs/jobs.ts";
import type { Database } from "../../infra/store/database.ts";
import { pinId } from "../../infra/store/ids.ts";
import { imageColumnsOf } from "../../infra/store/image-store.ts";
import {
  type FormerPinRow,
  type HoldRow,
  heldPins,
  NO_END,
  type PinRow,
  pinAddresses,
  replacePins,
} from "../../infra/store/pin-store.ts";
import type { WatchProgress } from "../../infra/store/watch-store.ts";
import { takingTurns } from "../../infra/turns.ts";

const ROWS_AT_ONCE = 50;

export interface WatchedBranch {
  database: Database;
  repository: string;
  branch: string;
  ledger: Ledger;
  policy: Policy;
  provenance: Provenance;
  actions: BranchActions;
  lease: Lease;
}

/** What a table of pins was worked out under. */
export interface Basis {
  policy: string;
  generation: number;
}

/** How far the table has come, unless it must be built again. */
export function tableOn({ policy, generation }: Basis, { pins }: WatchProgress): WatchProgress["pins"] {
  return pins?.policy === policy && pins.generation === generation ? pins : undefined;
}

/** The pins whose rows are about to be written. */
export function pinsToShow(ledger: Ledger | undefined, reached: WatchProgress, basis: Basis): PlacedPin[] {
  const table = tableOn(basis, reached);
  const events = table ? ledger?.entriesAfter(table.position).flatMap(({ events }) => events) : ledger?.latestEvents();
  return (events ?? []).flatMap(({ deleted, pin }) => (deleted ? [] : pin));
}

/** The holds that can still refuse something. A hold on the current tag, or on a lower one, cannot. */
export function activeHolds({ holds, compare, event: { pin } }: PinStatus): HoldRow[] {
  return holds
    .filter(({ kind, value }) =>
      kind === "value"
        ? value !== pinValue(pin)
        : value !== pin.tag && compare(pin, { tag: value, digest: "" }) !== "down",
    )
    .map(({ value, until, event: { step }, rollback: { by, reason } }) => ({
      value,
      since: step.time,
      until: Math.min(until, NO_END),
      commit: step.commit,
      by,
      reason,
    }));
}

function rowOf(watched: WatchedBranch, event: PinEvent): PinRow {
  const { repository, branch, ledger, policy, provenance, actions } = watched;
  const status = pinStatusOf(ledger, policy, event, Date.now(), provenance, actions);
  const { file, key, image, tag, digest } = event.pin;
  const setter = versionSetter(event);
  const holds = activeHolds(status);
  return {
    id: pinId(repository, branch, file, key),
    repository,
    branch,
    file,
    key,
    line: ledger.lineOf(event),
    kind: kindOf(event.pin),
    image,
    ...imageColumnsOf(kindOf(event.pin), image),
    tag,
    tag_order: orderText(status.settings.order, event.pin, ledger.selectorFor(event.pin.marker)),
    digest,
    floor: status.floor?.pin.tag ?? null,
    below_floor: Number(status.isBelowFloor),
    held_until: holds.length > 0 ? holds.reduce((latest, { until }) => Math.max(latest, until), 0) : null,
    holds: JSON.stringify(holds),
    changed: eventTime(setter),
    writer: writerLabel(setter.step.writer),
  };
}

function* rowsOf(watched: WatchedBranch, places: PinAddress[]): Work<{ rows: PinRow[]; former: FormerPinRow[] }> {
  const { repository, branch, ledger, policy, provenance } = watched;
  const rows: PinRow[] = [];
  const former: FormerPinRow[] = [];
  for (const event of places.flatMap((place) => ledger.latest(place) ?? [])) {
    if (event.deleted || !(event.pin.tag || event.pin.digest) || !isJudged(policy, event.pin)) continue;
    yield* workOutState(policy, event, provenance);
    const row = rowOf(watched, event);
    rows.push(row);
    for (const { pin, entry } of formerPlaces(event)) {
      const id = pinId(repository, branch, pin.file, pin.key);
      former.push({ pin_id: row.id, id, repository, branch, position: entry.position });
    }
    yield;
  }
  return { rows, former };
}

/** The pins that these entries did not change, but may have put on another line or under another order. */
function touchedPins(ledger: Ledger, entries: LedgerEntry[]): PlacedPin[] {
  const files = new Set(entries.flatMap(({ step }) => step.shifts ?? []).map(({ file }) => file));
  const policies = new Set(entries.flatMap(({ step }) => step.imagePolicies ?? []).map(({ name }) => name));
  if (files.size + policies.size === 0) return [];
  const isTouched = ({ file, marker }: PlacedPin): boolean =>
    files.has(file) || policies.has(marker?.split(":")[1] ?? "");
  return ledger.latestEvents().flatMap(({ deleted, pin }) => (!deleted && isTouched(pin) ? pin : []));
}

/** Keeps a row for each pin, so that lists need no ledger in memory. Without `entries`, it rebuilds every row. */
export async function updatePinTable(watched: WatchedBranch, entries: LedgerEntry[] | undefined): Promise<void> {
  const { database, ledger } = watched;
  const places = entries
    ? [...entries.flatMap(({ step }) => step.changes.flatMap(sidesOf)), ...touchedPins(ledger, entries)]
    : [...(await pinAddresses(database, watched)), ...ledger.latestEvents().map(({ pin }) => pin)];
  // An ImagePolicy can end a hold on a pin that did not change.
  if (entries?.some(({ step }) => step.imagePolicies)) places.push(...(await heldPins(database, watched, 0)));
  await writeRows(watched, places);
}

/** Writes the rows of the pins whose holds an operator has moved since this time. */
export function showMovedHolds(watched: WatchedBranch, since: number): Promise<void> {
  return writeRows(
    watched,
    [...watched.actions.holdMoves.values()].filter(({ time }) => time >= since),
  );
}

async function writeRows(watched: WatchedBranch, places: PinAddress[]): Promise<void> {
  const { database, repository, branch } = watched;
  const byId = [...new Map(places.map((place) => [pinId(repository, branch, place.file, place.key), place]))];

  for (const part of slices(byId, ROWS_AT_ONCE)) {
    const { rows, former } = await takingTurns(
      rowsOf(
        watched,
        part.map(([, place]) => place),
      ),
    );
    await watched.lease.confirm();
    await replacePins(
      database,
      part.map(([id]) => id),
      rows,
      former,
    );
    await nextTurn();
  }
}

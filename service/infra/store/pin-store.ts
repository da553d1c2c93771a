import { slices } from "../batches.ts";
import type { Database } from "./database.ts";
import { isId } from "./ids.ts";
import { inScope, type Page, type RepositoryFilter, readPage, type Viewer } from "./paging.ts";
import { pinMatches } from "./pin-search.ts";
import type { PlaceFilter } from "./place-search.ts";
import { deleteRows } from "./rows.ts";
import type { Tables } from "./schema.ts";
import { inTransaction } from "./transaction.ts";

export type PinRow = Tables["pins"];
export type FormerPinRow = Tables["former_pins"];

export const PLACE_ORDER = {
  repository: "string",
  branch: "string",
  file: "string",
  line: "number",
  id: "string",
} as const;

const FORMER_AT_ONCE = 500;

/** Stands for "never expires", since an integer column cannot hold Infinity. */
export const NO_END = Number.MAX_SAFE_INTEGER;

/** An item of a row's `holds`. */
export interface HoldRow {
  value: string;
  since: number;
  until: number;
  commit: string;
  by: string;
  reason?: string;
}

export interface PinFilter extends RepositoryFilter, PlaceFilter {
  branch?: string;
  kind?: PinRow["kind"];
  state?: "held" | "below-floor";
}

interface OnBranch {
  repository: string;
  branch: string;
}

export function pinAddresses(
  database: Database,
  { repository, branch }: OnBranch,
): Promise<Pick<PinRow, "file" | "key">[]> {
  return database
    .selectFrom("pins")
    .select(["file", "key"])
    .where((where) => where.and({ repository, branch }))
    .execute();
}

/** The pins with a hold that ends after `time`. */
export function heldPins(database: Database, { repository, branch }: OnBranch, time: number): Promise<PinRow[]> {
  return database
    .selectFrom("pins")
    .selectAll()
    .where("held_until", ">", time)
    .where((where) => where.and({ repository, branch }))
    .execute();
}

/** Deletes the rows with these ids, and inserts `rows` with their former ids. */
export function replacePins(database: Database, ids: string[], rows: PinRow[], former: FormerPinRow[]): Promise<void> {
  return inTransaction(database, async (transaction) => {
    await transaction.deleteFrom("pins").where("id", "in", ids).execute();
    if (rows.length > 0) await transaction.insertInto("pins").values(rows).execute();
    await transaction.deleteFrom("former_pins").where("pin_id", "in", ids).execute();
    for (const part of slices(former, FORMER_AT_ONCE))
      await transaction.insertInto("former_pins").values(part).execute();
  });
}

export async function deletePins(database: Database, { repository, branch }: OnBranch): Promise<void> {
  await deleteRows(database, "former_pins", { repository, branch });
  await deleteRows(database, "pins", { repository, branch });
}

export function pinCounts(database: Database, repositories: string[]): Promise<(OnBranch & { count: number })[]> {
  return database
    .selectFrom("pins")
    .select(({ fn }) => ["repository", "branch", fn.countAll<number>().as("count")])
    .where("repository", "in", repositories)
    .groupBy(["repository", "branch"])
    .execute();
}

/** The pin at the place with this id, or else the one that last moved away from there. */
export async function findPinRow(viewer: Viewer, id: string): Promise<PinRow | undefined> {
  const { database } = viewer;
  const pins = database.selectFrom("pins").selectAll().where(inScope(viewer));
  const moved = database.selectFrom("former_pins").select("pin_id").where("id", "=", id).orderBy("position", "desc");
  return (
    (await pins.where("id", "=", id).executeTakeFirst()) ?? pins.where("id", "=", moved.limit(1)).executeTakeFirst()
  );
}

/** Every id that the pin which `id` leads to has had, its present one first. Only `id`, if it leads to none. */
export async function allPinIds(viewer: Viewer, id: string): Promise<string[]> {
  const pin = await findPinRow(viewer, id);
  if (!pin) return [id];
  const query = viewer.database.selectFrom("former_pins").select("id").where("pin_id", "=", pin.id);
  return [pin.id, ...(await query.orderBy("position", "desc").execute()).map((it) => it.id)];
}

export async function selectPins(viewer: Viewer, filter: PinFilter): Promise<Page<PinRow>> {
  const { repository, branch, place, kind, state } = filter;
  let query = viewer.database
    .selectFrom("pins")
    .selectAll()
    .where(inScope(viewer))
    .where((where) => where.and({ repository, branch, kind }));
  const byId = place && isId(place) ? await findPinRow(viewer, place) : undefined;
  if (place) query = query.where(await pinMatches(viewer, byId?.id ?? place));
  if (state === "held") query = query.where("held_until", ">", Date.now());
  if (state === "below-floor") query = query.where("below_floor", "=", 1);
  return readPage(query, PLACE_ORDER, "asc", filter);
}

import type { RawBuilder } from "kysely";
import { isId } from "./ids.ts";
import { lowerCaseContains, type Viewer } from "./paging.ts";
import { allPinIds } from "./pin-store.ts";
import { placeCondition } from "./place-search.ts";

/** Each costs a search of every row. */
const MAX_PLACES = 50;

/** The `place` filter of a table that has `PlaceColumns`. A pin's id also finds what it had before it moved. */
export async function placeMatches(viewer: Viewer, text: string): Promise<RawBuilder<boolean>> {
  const pinIds = isId(text) ? new Set([text, ...(await allPinIds(viewer, text)).slice(0, MAX_PLACES)]) : [];
  return placeCondition(viewer, text, [...pinIds], lowerCaseContains);
}

import { type RawBuilder, sql } from "kysely";
import { isId } from "./ids.ts";
import { columnContains, type Viewer } from "./paging.ts";
import { placeCondition } from "./place-search.ts";
import type { PlaceColumns } from "./tables/places.ts";

const END = "\n";
const OF_A_PIN: Record<keyof PlaceColumns, RawBuilder<string>> = {
  places: sql`file || ${END} || image || ${END}`,
  versions: sql`'/' || image || ':' || tag || '@' || digest || ${END} || '/' || image || '@' || digest`,
  pin_ids: sql`id`,
};

/** The `place` filter of the table of pins. */
export function pinMatches(viewer: Viewer, text: string): Promise<RawBuilder<boolean>> {
  const pinIds = isId(text) ? [text] : [];
  return placeCondition(viewer, text, pinIds, (column, part) => columnContains(OF_A_PIN[column], part));
}

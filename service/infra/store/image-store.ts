// The table of pins, read by image.

import { type SelectQueryBuilder, sql } from "kysely";
import type { VersionInUse } from "../../core/pin-state/drift.ts";
import { withoutHub } from "../../core/pins/image.ts";
import type { PinKind } from "../../core/pins/kind.ts";
import { idOf } from "./ids.ts";
import { inScope, lowerCaseContains, type Page, type RepositoryFilter, readPage, type Viewer } from "./paging.ts";
import { type PinRow, PLACE_ORDER } from "./pin-store.ts";
import type { Tables } from "./schema.ts";

/** PostgreSQL refuses an index entry over 2,700 bytes. */
const INDEXED_LENGTH = 500;

/** Which pins are compared. */
export interface ImageScope extends RepositoryFilter {
  branch?: string;
}

export interface ImageFilter extends ImageScope {
  /** Part of its name. */
  image?: string;
  kind?: PinKind;
  /** Only images whose places differ, or only those whose places agree. */
  drift?: boolean;
}

export interface VersionRow extends VersionInUse {
  image_id: string;
  image: string;
  kind: PinKind;
  count: number;
}

/** Pins with no name are of no image. */
export function imageColumnsOf(kind: PinKind, image: string): Pick<PinRow, "image_id" | "image_name"> {
  const name = withoutHub(image);
  return { image_id: name && idOf(kind, name), image_name: name.slice(0, INDEXED_LENGTH) };
}

function pinsIn(viewer: Viewer, { repository, branch }: ImageScope): SelectQueryBuilder<Tables, "pins", object> {
  return viewer.database
    .selectFrom("pins")
    .where(inScope(viewer))
    .where((where) => where.and({ repository, branch }));
}

export function selectImageIds(viewer: Viewer, filter: ImageFilter): Promise<Page<{ image_id: string }>> {
  const { image, kind, drift } = filter;
  let query = pinsIn(viewer, filter)
    .select(["image_name", "image_id"])
    .where("image_name", ">", "")
    .groupBy(["image_name", "image_id"]);
  if (kind) query = query.where("kind", "=", kind);
  if (image) query = query.where(lowerCaseContains("image_name", withoutHub(image)));
  // A tag is the same version with its digest as without.
  const differs = sql<boolean>`(count(distinct tag) > 1 or count(distinct nullif(digest, '')) > 1)`;
  if (drift !== undefined) query = query.having(drift ? differs : sql<boolean>`not ${differs}`);
  return readPage(query, { image_name: "string", image_id: "string" }, "asc", filter);
}

/** The most used first. */
export function selectVersions(viewer: Viewer, scope: ImageScope, ids: string[]): Promise<VersionRow[]> {
  return pinsIn(viewer, scope)
    .select(["image_id", "kind", "tag", "digest", "tag_order as order"])
    .select(({ fn }) => [fn.min<string>("image").as("image"), fn.countAll<number>().as("count")])
    .where("image_id", "in", ids)
    .groupBy(["image_id", "kind", "tag", "digest", "tag_order"])
    .orderBy("count", "desc")
    .orderBy("tag")
    .orderBy("digest")
    .execute();
}

/** The first `each` pins of each of these versions. It may also return some of the images' other versions. */
export function firstPlaces(
  viewer: Viewer,
  scope: ImageScope,
  versions: VersionRow[],
  each: number,
): Promise<PinRow[]> {
  const order = sql.join(Object.keys(PLACE_ORDER).map((name) => sql.ref(name)));
  const numbered = pinsIn(viewer, scope)
    .select("id")
    .select(sql<number>`row_number() over (partition by image_id, tag, digest, tag_order order by ${order})`.as("nth"))
    .where("image_id", "in", [...new Set(versions.map((it) => it.image_id))])
    .where("tag", "in", [...new Set(versions.map(({ tag }) => tag))]);
  const ids = viewer.database.selectFrom(numbered.as("numbered")).select("id").where("nth", "<=", each);
  return viewer.database.selectFrom("pins").selectAll().where("id", "in", ids).orderBy(order).execute();
}

export function selectPlaces(viewer: Viewer, id: string, filter: ImageScope & { tag?: string }): Promise<Page<PinRow>> {
  const query = pinsIn(viewer, filter)
    .selectAll()
    .where((where) => where.and({ image_id: id, tag: filter.tag }));
  return readPage(query, PLACE_ORDER, "asc", filter);
}

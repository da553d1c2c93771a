import { groupBy } from "../../core/group-by.ts";
import { rankVersions, type Standing } from "../../core/pin-state/drift.ts";
import {
  firstPlaces,
  type ImageFilter,
  type ImageScope,
  selectImageIds,
  selectPlaces,
  selectVersions,
  type VersionRow,
} from "../../infra/store/image-store.ts";
import { mapPage, type Page, type Viewer } from "../../infra/store/paging.ts";
import type { PinRow } from "../../infra/store/pin-store.ts";
import { takingTurns } from "../../infra/turns.ts";
import { pinViewOf } from "./pins.ts";
import { namesFor } from "./repository-names.ts";
import type { ImageView, ImageWithPlaces } from "./schemas/images.ts";

const VERSIONS_SHOWN = { inList: 8, alone: 40 };
const PLACES_SHOWN = 4;

type Ranked = VersionRow & Standing;

function versionKey({ image_id, tag, digest, order }: Omit<VersionRow, "image" | "kind" | "count">): string {
  return JSON.stringify([image_id, tag, digest, order]);
}

function versionKeyOfPin(row: PinRow): string {
  return versionKey({ ...row, order: row.tag_order });
}

function placesIn(versions: Ranked[]): number {
  return versions.reduce((sum, { count }) => sum + count, 0);
}

/** Each image's versions, in the order of `ids`. */
async function rankedVersions(viewer: Viewer, scope: ImageScope, ids: string[]): Promise<Ranked[][]> {
  const rows = groupBy(ids.length > 0 ? await selectVersions(viewer, scope, ids) : [], (it) => it.image_id);
  const images: Ranked[][] = [];
  for (const id of ids) images.push(await takingTurns(rankVersions(rows.get(id) ?? [])));
  return images;
}

/** Pins of one version may have different orders. They are shown apart only if that makes them stand differently. */
function alike(versions: Ranked[]): Ranked[][] {
  return [...groupBy(versions, (it) => JSON.stringify([it.tag, it.digest, it.standing, it.behind])).values()];
}

async function imageViews(viewer: Viewer, scope: ImageScope, images: Ranked[][], most: number): Promise<ImageView[]> {
  const names = await namesFor(viewer);
  const grouped = images.map(alike);
  const shown = grouped.flatMap((groups) => groups.slice(0, most).flat());
  const pins = groupBy(shown.length > 0 ? await firstPlaces(viewer, scope, shown, PLACES_SHOWN) : [], versionKeyOfPin);
  const versionView = (group: Ranked[]): ImageView["versions"] => {
    const places = group.flatMap((it) => pins.get(versionKey(it)) ?? []).slice(0, PLACES_SHOWN);
    return group.slice(0, 1).map(({ tag, digest, standing, behind }) => {
      return {
        tag,
        digest,
        standing,
        behind,
        placeCount: placesIn(group),
        places: places.map((it) => pinViewOf(it, names)),
      };
    });
  };
  return grouped.flatMap((groups) => {
    const all = groups.flat();
    if (!all[0]) return [];
    const { image_id: id, kind, image } = all[0];
    const counts = { placeCount: placesIn(all), behindCount: placesIn(all.filter(({ behind }) => behind !== null)) };
    return {
      id,
      kind,
      image,
      ...counts,
      versionCount: groups.length,
      versions: groups.slice(0, most).flatMap(versionView),
    };
  });
}

/** By name. Only the places that the viewer may see and that the filter names are compared. */
export async function listImages(viewer: Viewer, filter: ImageFilter = {}): Promise<Page<ImageView>> {
  const { items: ids, next } = mapPage(await selectImageIds(viewer, filter), (it) => it.image_id);
  const images = await rankedVersions(viewer, filter, ids);
  return { items: await imageViews(viewer, filter, images, VERSIONS_SHOWN.inList), next };
}

/** An image, with one page of its places. `tag` narrows only that page. */
export async function findImage(
  viewer: Viewer,
  id: string,
  filter: ImageScope & { tag?: string } = {},
): Promise<ImageWithPlaces | undefined> {
  if (!id) return undefined;
  const images = await rankedVersions(viewer, filter, [id]);
  const [image] = await imageViews(viewer, filter, images, VERSIONS_SHOWN.alone);
  if (!image) return undefined;
  const versions = new Map(images.flat().map((it) => [versionKey(it), it]));
  const names = await namesFor(viewer);
  const places = mapPage(await selectPlaces(viewer, id, filter), (row) => {
    // The pin may have changed since its image's versions were read.
    const { standing = "unordered", behind = null } = versions.get(versionKeyOfPin(row)) ?? {};
    return { ...pinViewOf(row, names), standing, behind };
  });
  return { ...image, places };
}

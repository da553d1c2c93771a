// The `place` filter of every list: an image, a file, a version or a pin's id.

import { type RawBuilder, sql } from "kysely";
import type { PassingChange } from "../../core/judge/finding.ts";
import { pinId } from "./ids.ts";
import { anyOf, inScope, type Viewer } from "./paging.ts";
import type { PlaceColumns } from "./tables/places.ts";

export interface PlaceFilter {
  /** Part of an image's name or a file's path, a version with or without its image, or a pin's id. */
  place?: string;
}

type Contains = (column: keyof PlaceColumns, text: string) => RawBuilder<boolean>;
type Searchable = Omit<PassingChange, "pin"> & { pin?: string };

/** As long as git's short ids. Anything shorter is more likely a word. */
const HASH = /^[0-9a-f]{7,}$/i;

export function searchLines(items: string[]): string {
  return `\n${[...new Set(items)].join("\n")}\n`.toLowerCase();
}

export function placeColumnsOf(repository: string, branch: string, changes: Searchable[]): PlaceColumns {
  const version = (image: string, tag: string, digest = ""): string[] =>
    digest ? [`/${image}:${tag}@${digest}`, `/${image}@${digest}`] : [`/${image}:${tag}@`];
  return {
    places: searchLines(changes.flatMap(({ file, image }) => [file, image])),
    versions: searchLines(
      changes.flatMap((it) => [...version(it.image, it.from, it.fromDigest), ...version(it.image, it.to, it.digest)]),
    ),
    pin_ids: searchLines(changes.map(({ file, pin = "" }) => pinId(repository, branch, file, pin))),
  };
}

/** What to look for in `versions`. A tag must be whole, and a digest may be cut short. */
function versionTexts(text: string): string[] {
  if (HASH.test(text)) return [text];
  if (text.includes("@")) return text.startsWith("@") ? [text] : [`/${text}`, `:${text}`];
  if (text.includes(":")) return [`/${text}@`, `@${text}`];
  return [`:${text}@`];
}

/** A bare word such as "nginx" may be an image's whole name too, but is as likely meant as a part. */
async function isFullImageName(viewer: Viewer, text: string): Promise<boolean> {
  if (!text.includes("/")) return false;
  const pins = viewer.database.selectFrom("pins").select("id").where(inScope(viewer));
  return !!(await pins.where(sql<boolean>`lower(image) = lower(${text})`).limit(1).executeTakeFirst());
}

/** `pinIds` are those of the pin that `text` is an id of, if any. */
export async function placeCondition(
  viewer: Viewer,
  text: string,
  pinIds: string[],
  contains: Contains,
): Promise<RawBuilder<boolean>> {
  return anyOf([
    contains("places", (await isFullImageName(viewer, text)) ? `${text}\n` : text),
    ...versionTexts(text).map((it) => contains("versions", it)),
    ...pinIds.map((id) => contains("pin_ids", id)),
  ]);
}

// The filters that several lists share. Links name things by their ids, and these fields show what people call them.

import { namesFor, storedName } from "../../../app/queries/repository-names.ts";
import type { ChangeView } from "../../../app/queries/schemas/common.ts";
import { listWriters } from "../../../app/queries/writers.ts";
import { imageText } from "../../../core/format/values.ts";
import { AmbiguousName } from "../../../core/names/repository-index.ts";
import { isId } from "../../../infra/store/ids.ts";
import type { Viewer } from "../../../infra/store/paging.ts";
import { findPinRow } from "../../../infra/store/pin-store.ts";
import type { Choice, Field } from "../parts/blocks.ts";
import { PageError } from "./page.ts";

/** With more repositories than this, a name is typed. */
const MAX_CHOICES = 500;

type Placed = Pick<ChangeView, "pinId" | "kind" | "image" | "file">;

/**
 * The field that lists the repositories, and the query with the name that its repository is stored under. A name that
 * fits none ends the request, since an empty list would look as if nothing had happened.
 */
export async function repositoryFilter<Query extends { repository?: string }>(
  viewer: Viewer,
  given: Query,
  orForgotten = false,
): Promise<{ query: Query; repositoryField: Field; repositoryName?: string }> {
  const names = await namesFor(viewer);
  const repository = given.repository && (await repositoryOnPage(viewer, given.repository, orForgotten));
  const listed = new Set([...names.present.all.map(({ name }) => name), ...(repository ? [repository] : [])]);
  const choiceOf = (value: string): Choice => ({ value, label: names.shortName(value) });
  const choices =
    listed.size > MAX_CHOICES
      ? undefined
      : [...listed].map(choiceOf).sort((a, b) => a.label.localeCompare(b.label, "en"));
  return {
    query: { ...given, repository },
    repositoryField: { name: "repository", label: "Repository", choices },
    repositoryName: repository && names.shortName(repository),
  };
}

async function repositoryOnPage(viewer: Viewer, text: string, orForgotten: boolean): Promise<string> {
  const found = await storedName(viewer, text, orForgotten).catch((error) => {
    throw error instanceof AmbiguousName ? new PageError(400, "Which repository?", error.message) : error;
  });
  if (found !== undefined) return found;
  const causes = "It may be mistyped, forgotten, or outside your access.";
  throw new PageError(404, "No such repository", `Found no repository named "${text}". ${causes}`);
}

/** `listed` may name a pin that has no row, since it is gone or never landed. */
export async function placeField(viewer: Viewer, text: string | undefined, listed: Placed[] = []): Promise<Field> {
  const isOfPin = text !== undefined && isId(text);
  const pin = isOfPin && ((await findPinRow(viewer, text)) ?? listed.find(({ pinId }) => pinId === text));
  if (!pin) return { name: "place", label: "Image or file", hint: "web:1.2.0" };
  // The box is narrow, and names start alike.
  const choices = [{ value: text, label: pin.image.split("/").at(-1) || pin.file }];
  return { name: "place", label: "Pin", choices, note: `Only ${imageText(pin.image, pin.kind)} in ${pin.file}.` };
}

export async function writerField(viewer: Viewer, text: string | undefined): Promise<Field> {
  const field = { name: "writer", label: "Writer" };
  const ids = text?.split(",") ?? [];
  if (text === undefined || !ids.every(isId)) return field;
  // The first is the one that names a writer of several records best.
  const [row] = (await listWriters(viewer, { writer: ids[0], limit: 1 })).items;
  return row && row.id === ids[0] ? { ...field, choices: [{ value: text, label: row.label }] } : field;
}

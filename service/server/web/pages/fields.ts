// The filters that several lists share. Links name things by their ids, and these fields show what people call them.

import { repositoryCalled } from "../../../app/queries/repository-names.ts";
import type { ChangeView } from "../../../app/queries/schemas/common.ts";
import { UserError } from "../../../core/errors.ts";
import { imageText } from "../../../core/format/values.ts";
import { groupBy } from "../../../core/group-by.ts";
import { isId } from "../../../infra/store/ids.ts";
import type { Viewer } from "../../../infra/store/paging.ts";
import { findPinRow } from "../../../infra/store/pin-store.ts";
import { type RepositoryNames, visibleRepositories } from "../../../infra/store/repository-store.ts";
import { selectWriters } from "../../../infra/store/writer-store.ts";
import type { Choice, Field } from "../parts/blocks.ts";
import { PageError } from "./page.ts";

/** With more repositories than this, a name is typed. */
const MAX_CHOICES = 500;

type Placed = Pick<ChangeView, "pinId" | "kind" | "image" | "file">;

/** The field that lists the repositories, and the query with the name that its repository is stored under. */
export async function repositoryFilter<Query extends { repository?: string }>(
  viewer: Viewer,
  given: Query,
): Promise<{ query: Query; repositoryField: Field }> {
  const all = await visibleRepositories(viewer);
  const text = given.repository;
  const found = text === undefined ? undefined : repositoryOnPage(all, text);
  const unknown = text === undefined || found ? [] : [{ value: text, label: `${text} (unknown)` }];
  const choices = all.length > MAX_CHOICES ? undefined : [...choicesOf(all), ...unknown];
  return {
    query: { ...given, repository: found?.name ?? text },
    repositoryField: { name: "repository", label: "Repository", choices },
  };
}

function repositoryOnPage(all: RepositoryNames[], text: string): RepositoryNames | undefined {
  try {
    return repositoryCalled(all, text);
  } catch (error) {
    throw error instanceof UserError ? new PageError(400, "Which repository?", error.message) : error;
  }
}

function choicesOf(all: RepositoryNames[]): Choice[] {
  return [...groupBy(all, ({ name, title }) => title ?? name)]
    .flatMap(([title, own]) =>
      own.map(({ name }) => ({ value: name, label: own.length > 1 ? `${title} (${name})` : title })),
    )
    .sort((a, b) => a.label.localeCompare(b.label, "en"));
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
  if (text === undefined || !isId(text)) return field;
  const [row] = (await selectWriters(viewer, { writer: text, limit: 1 })).items;
  return row?.id === text ? { ...field, choices: [{ value: text, label: row.label }] } : field;
}

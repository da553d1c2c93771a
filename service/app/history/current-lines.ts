import { placePins } from "../../core/pins/changes.ts";
import type { CustomPin } from "../../core/pins/types.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { filesAt } from "./files-at.ts";

/** The line of the pin with this key, if the file has it. */
export type LineOf = (file: string, key: string) => number | undefined;

/** Finds the lines of these files' pins in a commit. It needs no ledger, which may lack the commit or be an excerpt. */
export async function currentLines(
  repository: Repository,
  commit: string,
  files: string[],
  customPins: CustomPin[],
): Promise<LineOf> {
  if (files.length === 0) return () => undefined;
  const wanted = new Set(files);
  const lines = new Map<string, Map<string, number>>();
  for await (const { path, filePins } of filesAt(repository, commit, customPins, (it) => wanted.has(it))) {
    lines.set(path, new Map(placePins(path, filePins).map(({ key, line }) => [key, line])));
  }
  return (file, key) => lines.get(file)?.get(key);
}

export async function withCurrentLines<T extends { file: string; line: number; pin?: string }>(
  repository: Repository,
  commit: string,
  places: T[],
  customPins: CustomPin[],
): Promise<T[]> {
  const lineOf = await currentLines(
    repository,
    commit,
    places.map(({ file }) => file),
    customPins,
  );
  return places.map((place) => ({ ...place, line: lineOf(place.file, place.pin ?? "") ?? place.line }));
}

import { placePins } from "../../core/pins/changes.ts";
import type { CustomPin } from "../../core/pins/types.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { FileReader } from "./file-reader.ts";

/** The line of the pin with this key, if the file has it. */
export type LineOf = (file: string, key: string) => number | undefined;

/** How many files are in memory at once. */
const BATCH = 500;

/** Finds the lines of these files' pins in a commit. A ledger has only the line of each pin's last change. */
export async function currentLines(
  repository: Repository,
  commit: string,
  files: string[],
  customPins: CustomPin[],
): Promise<LineOf> {
  const wanted = new Set(files);
  const paths = wanted.size === 0 ? [] : (await repository.files(commit)).filter(({ path }) => wanted.has(path));
  const reader = new FileReader(repository, { final: true, customPins }, Number.POSITIVE_INFINITY);
  const lines = new Map<string, Map<string, number>>();
  for (let start = 0; start < paths.length; start += BATCH) {
    for (const { path, after } of (await reader.changes([paths.slice(start, start + BATCH)])).flat()) {
      if (after) lines.set(path, new Map(placePins(path, after.filePins).map(({ key, line }) => [key, line])));
    }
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

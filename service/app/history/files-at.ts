import type { CustomPin, FilePins } from "../../core/pins/types.ts";
import { slices } from "../../infra/batches.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { FileReader } from "./file-reader.ts";

/** How many files are in memory at once. */
const BATCH = 500;

/** Reads the wanted files of a commit as the gate does. Types of file that it never reads are left out. */
export async function* filesAt(
  repository: Repository,
  commit: string,
  customPins: CustomPin[],
  isWanted: (path: string) => boolean,
): AsyncGenerator<{ path: string; text?: string; filePins: FilePins }> {
  const paths = (await repository.files(commit)).filter(({ path }) => isWanted(path));
  const reader = new FileReader(repository, { final: true, customPins }, Number.POSITIVE_INFINITY);
  for (const batch of slices(paths, BATCH)) {
    for (const { path, after } of (await reader.changes([batch])).flat()) {
      if (after) yield { path, text: after.text, filePins: after.filePins };
    }
  }
}

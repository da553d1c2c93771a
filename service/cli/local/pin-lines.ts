import { currentLines } from "../../app/history/current-lines.ts";
import type { PinStatus } from "../../core/pin-state/status.ts";
import type { CustomPin } from "../../core/pins/types.ts";
import type { Repository } from "../../infra/git/repository.ts";

export interface PinStatusAtLine extends PinStatus {
  /** The pin's current line. `event` has its line as of its last change. */
  line: number;
}

/** Adds each pin's line in `commit`, and sorts by file and line. */
export async function withLines(
  repository: Repository,
  commit: string,
  statuses: PinStatus[],
  customPins: CustomPin[],
): Promise<PinStatusAtLine[]> {
  const files = statuses.map(({ event }) => event.pin.file);
  const lineOf = await currentLines(repository, commit, files, customPins);
  return statuses
    .map((it) => ({ ...it, line: lineOf(it.event.pin.file, it.event.pin.key) ?? it.event.pin.line }))
    .sort((a, b) => {
      const [first, second] = [a.event.pin.file, b.event.pin.file];
      return first === second ? a.line - b.line : first < second ? -1 : 1;
    });
}

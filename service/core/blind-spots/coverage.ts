import { groupBy } from "../group-by.ts";
import type { Step } from "../ledger/step.ts";
import type { CustomPin } from "../pins/types.ts";
import { pinValue } from "../pins/value.ts";
import { isJudged, kindModeOf } from "../policy/settings.ts";
import type { Policy } from "../policy/types.ts";
import { globsFor } from "./path-globs.ts";
import type { UnseenChange } from "./unseen.ts";

/** How much of the version changes in some commits the gate sees. */
export interface Coverage {
  commits: number;
  /** The branch has earlier commits, which were not looked at. */
  isPartial: boolean;
  /** No automation changed a version, so the counts are of all writers' changes. */
  isOfAllWriters: boolean;
  guarded: number;
  /** Those of `guarded` whose kind only warns. */
  warned: number;
  unguarded: number;
  /** Edits that could not be compared, since the file is too large or missing. */
  unread: number;
  /** The most frequent first. */
  spots: BlindSpot[];
}

/** Unguarded values that one entry would guard. */
export interface BlindSpot {
  count: number;
  files: string[];
  example: UnseenChange;
  /** Absent if no entry finds the value. */
  entry?: CustomPin;
}

export function guardedChanges(policy: Policy, steps: Step[]): Pick<Coverage, "guarded" | "warned"> {
  const pins = steps.flatMap(({ changes }) =>
    changes.flatMap(({ before, after }) =>
      before && after && pinValue(before) !== pinValue(after) && isJudged(policy, after) ? [after] : [],
    ),
  );
  return { guarded: pins.length, warned: pins.filter((pin) => kindModeOf(policy, pin) === "warn").length };
}

/** Joins the spots that have the same key or pattern, and those of one file that have no entry. */
export function mergeSpots(spots: BlindSpot[]): BlindSpot[] {
  const byCount = (a: BlindSpot, b: BlindSpot): number => b.count - a.count;
  const groups = groupBy(spots.toSorted(byCount), ({ entry, files }) =>
    JSON.stringify(entry ? [entry.key, entry.pattern, entry.kind] : files),
  );
  const merged = [...groups.values()].flatMap((group) => {
    const [first] = group;
    if (!first) return [];
    const files = [...new Set(group.flatMap((spot) => spot.files))];
    const count = group.reduce((sum, spot) => sum + spot.count, 0);
    return [{ count, files, example: first.example, entry: first.entry && { ...first.entry, paths: globsFor(files) } }];
  });
  return merged.sort(byCount);
}

import { imageName, imageOwner } from "../pins/image.ts";
import { kindOf } from "../pins/kind.ts";
import type { PlacedPin } from "../pins/types.ts";
import { matchesGlobs } from "./glob.ts";
import type { EarlierStage, PinSettings } from "./types.ts";

/** The stage that this pin comes after. The pins of that stage itself come after none. */
export function earlierStageOf({ after }: PinSettings, { file }: Pick<PlacedPin, "file">): EarlierStage | undefined {
  return after && !isInStage(after, file) ? after : undefined;
}

export function isInStage({ paths }: EarlierStage, file: string): boolean {
  return matchesGlobs(paths, "path", file);
}

/** Whether two pins in different stages deploy one thing. Each stage may have a registry of its own. */
export function isCounterpart(a: PlacedPin, b: PlacedPin): boolean {
  if (kindOf(a) !== kindOf(b)) return false;
  if (a.image || b.image)
    return imageName(a.image) === imageName(b.image) && imageOwner(a.image) === imageOwner(b.image);
  // With no name, only the place tells: `prod/web/values.yaml` goes with `staging/web/values.yaml`.
  const [own, other] = [a.file.split("/"), b.file.split("/")];
  return a.key === b.key && own.length === other.length && own.filter((part, at) => part !== other[at]).length === 1;
}

/** A tag or a digest that only one side has does not tell two values apart. */
export function isSameVersion(a: PlacedPin, b: PlacedPin): boolean {
  if (a.digest && b.digest) return a.digest === b.digest;
  return a.tag === b.tag && a.tag !== "";
}

import { imageName, imageOwner } from "../pins/image.ts";
import { kindOf } from "../pins/kind.ts";
import type { PlacedPin } from "../pins/types.ts";
import { matchesGlobs } from "./glob.ts";
import { alternativesOf, type GlobKind, isExclusion, tokensOf } from "./glob-syntax.ts";
import type { EarlierStage, PinSelection, PinSettings, Policy } from "./types.ts";

/** The stage that this pin comes after. The pins of that stage itself come after none. */
export function earlierStageOf({ after }: PinSettings, { file }: PlacedPin): EarlierStage | undefined {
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

interface Stage extends PinSelection {
  after: EarlierStage;
  /** Its place in `overrides`. Absent for the top level. */
  index?: number;
}

/** Stages that each come after the next, and the last after the first. No new value could enter them. */
export function stageLoop({ after, overrides }: Policy): Stage[] | undefined {
  const stages = [{ after }, ...overrides.map((it, index) => ({ ...it, index }))].filter(
    (it): it is Stage => !!it.after,
  );
  const cleared = new Set<Stage>();
  const search = (path: Stage[], stage: Stage): Stage[] | undefined => {
    if (path.includes(stage)) return path.slice(path.indexOf(stage));
    if (cleared.has(stage)) return undefined;
    for (const other of stages) {
      const loop = comesAfter(stage, other) && search([...path, stage], other);
      if (loop) return loop;
    }
    cleared.add(stage);
    return undefined;
  };
  return stages.reduce<Stage[] | undefined>((loop, stage) => loop ?? search([], stage), undefined);
}

/** Whether the earlier stage of `stage` has pins that `other` makes wait. */
function comesAfter(stage: Stage, other: Stage): boolean {
  if (stage === other)
    return (
      !!stage.paths &&
      examplesOf(stage.paths).every((path) => asFileOrFolder(path).some((file) => isInStage(stage.after, file)))
    );
  if (stage.images && other.images && sharedExamples(stage.images, other.images, "image").length === 0) return false;
  return sharedExamples(stage.after.paths, other.paths ?? ["**"], "path").some((file) => !isInStage(other.after, file));
}

function sharedExamples(a: string[], b: string[], kind: GlobKind): string[] {
  return examplesOf([...a, ...b])
    .flatMap(asFileOrFolder)
    .filter((name) => matchesGlobs(a, kind, name) && matchesGlobs(b, kind, name));
}

function asFileOrFolder(path: string): string[] {
  return [path, `${path}/x/x`];
}

/** A name that each glob matches. The policy is checked without the repository's files. */
function examplesOf(globs: string[]): string[] {
  const plain = (token: string): string => (/^[*?]/.test(token) ? "x" : token.replace(/^\[(.).*\]$|^\\(.)/, "$1$2"));
  return globs
    .filter((glob) => !isExclusion(glob))
    .flatMap((glob) => alternativesOf(glob) ?? [])
    .map((glob) =>
      tokensOf(glob.replace(/^\.?\/|\/$/g, ""))
        .map(plain)
        .join(""),
    );
}

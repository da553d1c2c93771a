import { alternativesOf, isExclusion, tokensOf } from "./glob-syntax.ts";
import { settingsFor } from "./settings.ts";
import { earlierStageOf, isInStage } from "./stages.ts";
import type { EarlierStage, PinSelection, Policy } from "./types.ts";

// A policy is checked without the repository's files, so this tries a made-up name for each glob.

/** Bounds the work for a policy with long lists. */
const EXAMPLES_PER_LIST = 5;

interface Stage extends PinSelection {
  after: EarlierStage;
  /** Its place in `overrides`. Absent for the top level. */
  index?: number;
}

/** Stages that each come after the next, and the last after the first. No new value could enter them. */
export function stageLoop(policy: Policy): Stage[] | undefined {
  const entries = [{ after: policy.after }, ...policy.overrides.map((it, index) => ({ ...it, index }))];
  const stages = entries.filter((it): it is Stage => !!it.after);
  const isOwnEarlierStage = ({ paths, after }: Stage): boolean =>
    !!paths && examplesOf(paths).every((path) => asFileOrFolder(path).some((file) => isInStage(after, file)));
  const alone = stages.find(isOwnEarlierStage);
  if (alone) return [alone];
  const files = stages
    .flatMap(({ paths = [], after }) => [paths, after.paths].flatMap(examplesOf))
    .flatMap(asFileOrFolder);
  for (const image of ["", ...examplesOf(stages.flatMap(({ images = [] }) => images))]) {
    const waiting = files.map((file) => ({ file, after: earlierStageOf(settingsFor(policy, file, image), { file }) }));
    const loop = loopIn(stages, (stage) => {
      const next = new Set(waiting.filter(({ file }) => isInStage(stage.after, file)).map(({ after }) => after));
      return stages.filter(({ after }) => next.has(after));
    });
    if (loop) return loop;
  }
  return undefined;
}

function loopIn(stages: Stage[], before: (stage: Stage) => Stage[]): Stage[] | undefined {
  const cleared = new Set<Stage>();
  const search = (path: Stage[], candidates: Stage[]): Stage[] | undefined => {
    for (const stage of candidates) {
      if (path.includes(stage)) return path.slice(path.indexOf(stage));
      const loop = !cleared.has(stage) && search([...path, stage], before(stage));
      if (loop) return loop;
      cleared.add(stage);
    }
    return undefined;
  };
  return search([], stages);
}

function asFileOrFolder(path: string): string[] {
  return [path, `${path}/x/x`];
}

/** A name that each glob matches. */
function examplesOf(globs: string[]): string[] {
  const plain = (token: string): string => (/^[*?]/.test(token) ? "x" : token.replace(/^\[(.).*\]$|^\\(.)/, "$1$2"));
  return globs
    .filter((glob) => !isExclusion(glob))
    .flatMap((glob) => alternativesOf(glob) ?? [])
    .slice(0, EXAMPLES_PER_LIST)
    .map((glob) =>
      tokensOf(glob.replace(/^\.?\/|\/$/g, ""))
        .map(plain)
        .join(""),
    );
}

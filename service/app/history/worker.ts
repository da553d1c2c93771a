import { type EditResult, editPins, type PinEdit } from "../../core/pins/files/edit.ts";
import type { CustomPin } from "../../core/pins/types.ts";
import { type MissingIds, MissingObjects, Repository } from "../../infra/git/repository.ts";
import type { ReadOptions } from "./file-reader.ts";
import type { MainlineCommit } from "./mainline.ts";
import { readSteps } from "./read-steps.ts";

export interface StepTask {
  gitDir: string;
  comparisons: MainlineCommit[];
  options: ReadOptions;
  /** The same for all parts of one history. */
  series?: string;
}

/** Steps travel as JSON, which is quicker than cloning and keeps no slice of a file's text alive. */
export type StepResult = { batches: string[] } | { lack: MissingIds };

/** Less than the time after which an idle thread ends, so that it sees its git end first. */
const NEXT_PART_MS = 500;

/** Kept open for a history's next part, to reuse git's caches. Starting git from a large process is also slow. */
let kept: { series: string; repository: Repository; timer: NodeJS.Timeout } | undefined;

function open({ gitDir, series }: StepTask): Repository {
  const earlier = kept;
  kept = undefined;
  clearTimeout(earlier?.timer);
  if (earlier && earlier.series === series) return earlier.repository;
  earlier?.repository.close();
  return new Repository(gitDir);
}

export default async function readInWorker(task: StepTask): Promise<StepResult> {
  const { comparisons, options, series } = task;
  const repository = open(task);
  try {
    const batches: string[] = [];
    const source = { repository, options, budget: Number.POSITIVE_INFINITY };
    await readSteps(source, comparisons, (steps) => batches.push(JSON.stringify(steps)));
    return { batches };
  } catch (error) {
    if (error instanceof MissingObjects) return { lack: error.lack };
    throw error;
  } finally {
    if (series) kept = { series, repository, timer: setTimeout(() => repository.close(), NEXT_PART_MS) };
    else repository.close();
  }
}

export function editInWorker(task: {
  path: string;
  bytes: Uint8Array;
  groups: PinEdit[][];
  customPins: CustomPin[];
}): EditResult {
  return editPins(task.path, task.bytes, task.groups, task.customPins);
}

import { type Lack, MissingObjects } from "../git/missing.ts";
import { Repository } from "../git/repository.ts";
import type { Gaps } from "./file-reader.ts";
import type { Hop } from "./mainline.ts";
import { readSteps } from "./read-steps.ts";

export interface StepTask {
  gitDir: string;
  hops: Hop[];
  gaps: Gaps;
}

/** Steps travel as JSON, which is quicker than cloning and keeps no slice of a file's text alive. */
export type StepResult = { json: string } | { lack: Lack };

export default async function readInWorker({ gitDir, hops, gaps }: StepTask): Promise<StepResult> {
  const repository = new Repository(gitDir);
  try {
    return { json: JSON.stringify(await readSteps(repository, hops, gaps, Number.POSITIVE_INFINITY)) };
  } catch (error) {
    if (error instanceof MissingObjects) return { lack: error.lack };
    throw error;
  } finally {
    repository.close();
  }
}

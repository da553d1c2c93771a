import type { Repository } from "../git/repository.ts";
import { pinChanges } from "../pins/changes.ts";
import { POLICY_FILE } from "../policy/parse.ts";
import { markDeclared } from "./declared-changes.ts";
import { FileReader, type Gaps, holdsVersions } from "./file-reader.ts";
import { imagePolicyEdits } from "./image-policies.ts";
import type { Hop } from "./mainline.ts";
import type { Step } from "./step.ts";

/** Commits whose blobs are in memory together. */
const BATCH = 100;

/**
 * Reads what each hop did. A step depends on its two commits alone, so any part of a history can be read on any
 * thread, and gives the same steps as reading it push by push.
 */
export async function readSteps(repository: Repository, hops: Hop[], gaps: Gaps, budget: number): Promise<Step[]> {
  const files = new FileReader(repository, gaps, budget);
  const commits = await repository.commits(hops.map(({ commit }) => commit));
  const diffs = await repository.diffs(hops);
  const steps: Step[] = [];
  for (let start = 0; start < hops.length; start += BATCH) {
    const batch = await files.changes(diffs.slice(start, start + BATCH));
    for (const [offset, fileChanges] of batch.entries()) {
      const [hop, commit, diff] = [hops[start + offset], commits[start + offset], diffs[start + offset]];
      if (!hop || !commit || !diff) throw new Error("git gave fewer answers than it was asked for");
      const step: Step = {
        commit: commit.id,
        writer: commit.author,
        time: commit.time,
        changes: pinChanges(fileChanges),
      };
      if (step.changes.length > 0) await markDeclared({ repository, files }, hop, commit, step.changes);
      const unreadable = fileChanges.flatMap(({ path, before, after }) =>
        after?.reading.problem && holdsVersions(before?.reading)
          ? [{ file: path, problem: after.reading.problem }]
          : [],
      );
      if (unreadable.length > 0) step.unreadable = unreadable;
      const imagePolicies = imagePolicyEdits(fileChanges);
      if (imagePolicies.length > 0) step.imagePolicies = imagePolicies;
      const policyFile = diff.find(({ path }) => path === POLICY_FILE);
      if (policyFile) step.policy = await files.policy(policyFile.after);
      steps.push(step);
    }
  }
  return steps;
}

import { imagePolicyEdits } from "../../core/ledger/image-policies.ts";
import { lineShifts } from "../../core/ledger/line-shifts.ts";
import type { Step } from "../../core/ledger/step.ts";
import { pinChanges } from "../../core/pins/changes.ts";
import { brokenFile, isEmptied, replacedByLinks } from "../../core/pins/files/unreadable.ts";
import type { FileChange } from "../../core/pins/types.ts";
import { customPinsFor } from "../../core/policy/custom-pins.ts";
import { POLICY_FILE } from "../../core/policy/types.ts";
import { allEnded, oneAhead, slices } from "../../infra/batches.ts";
import type { Commit } from "../../infra/git/commit.ts";
import type { ChangedPath } from "../../infra/git/diff-reader.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { type CommitReaders, markDeclared } from "./declared-changes.ts";
import { type FileBatch, FileReader, type ReadOptions } from "./file-reader.ts";
import { Lacks } from "./lacks.ts";
import type { MainlineCommit } from "./mainline.ts";
import { withOverlays } from "./overlay-changes.ts";

interface StepSource {
  repository: Repository;
  options: ReadOptions;
  /** Bytes that may be parsed on this thread. */
  budget: number;
}

/** How many commits have their blobs in memory at once. */
const BATCH = 100;

/**
 * Reads a step for each mainline commit, and gives them to `onSteps` in batches. A step depends only on its two commits
 * and `customPins`, so any part of a history can be read on any thread, with the same result as reading it push by
 * push. Where objects are missing, it goes on to the end, and then throws `MissingObjects` for all of them.
 */
export async function readSteps(
  { repository, options, budget }: StepSource,
  comparisons: MainlineCommit[],
  onSteps: (steps: Step[]) => void,
): Promise<void> {
  const files = new FileReader(repository, options, budget, comparisons.length <= BATCH);
  const lacks = new Lacks();
  // While one batch is parsed, git fetches the blobs of the next and compares the trees of the one after.
  const compared = oneAhead(slices(comparisons, BATCH), async (batch) => {
    const ids = batch.map(({ commit }) => commit);
    const [commits, diffs = []] = await allEnded([repository.commits(ids), lacks.attempt(repository.diffs(batch))]);
    return { batch, commits, diffs };
  });
  let latest: FileBatch | undefined;
  const loaded = oneAhead(compared, async (part) => {
    latest = await lacks.attempt(files.load(part.diffs, latest?.slots));
    return { ...part, fetched: latest };
  });
  for await (const { batch, commits, diffs, fetched } of loaded) {
    const pending = (fetched ? files.read(fetched) : []).map((changes, index) => {
      const [comparison, commit, diff] = [batch[index], commits[index], diffs[index]];
      if (!comparison || !commit || !diff) throw new Error("git gave fewer answers than it was asked for");
      return lacks.attempt(stepOf({ repository, files }, comparison, commit, diff, changes));
    });
    onSteps((await allEnded(pending)).filter((step) => step !== undefined));
  }
  lacks.throwIfAny();
}

async function stepOf(
  sources: CommitReaders,
  comparison: MainlineCommit,
  commit: Commit,
  diff: ChangedPath[],
  fileChanges: FileChange[],
): Promise<Step> {
  const { files } = sources;
  const { changes, unchecked } = await withOverlays(files, comparison, fileChanges, pinChanges(fileChanges));
  const step: Step = { commit: commit.id, writer: commit.author, time: commit.time, changes };
  if (step.changes.length > 0) await markDeclared(sources, comparison, commit, step);
  if (comparison.forced) step.forced = true;
  const isNamed = ({ path }: FileChange): boolean => customPinsFor(files.options.customPins, path).length > 0;
  const links = diff.flatMap(({ path, link }) => (link ? [path] : []));
  const broken = fileChanges.flatMap((file) => brokenFile(file, isNamed(file)) ?? []);
  const unreadable = [...broken, ...replacedByLinks(fileChanges, links), ...unchecked];
  if (unreadable.length > 0) step.unreadable = unreadable;
  const emptied = fileChanges.filter(isEmptied).map(({ path }) => path);
  if (emptied.length > 0) step.emptied = emptied;
  const shifts = lineShifts(fileChanges, changes);
  if (shifts.length > 0) step.shifts = shifts;
  const imagePolicies = imagePolicyEdits(fileChanges);
  if (imagePolicies.length > 0) step.imagePolicies = imagePolicies;
  const policyFile = diff.find(({ path }) => path === POLICY_FILE);
  if (policyFile) step.policy = await files.policy(policyFile);
  return step;
}

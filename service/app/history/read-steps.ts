import { imagePolicyEdits } from "../../core/ledger/image-policies.ts";
import type { Step } from "../../core/ledger/step.ts";
import { pinChanges } from "../../core/pins/changes.ts";
import { brokenFile, isEmptied, replacedByLinks } from "../../core/pins/files/unreadable.ts";
import type { FileChange } from "../../core/pins/types.ts";
import { customPinsFor } from "../../core/policy/custom-pins.ts";
import { POLICY_FILE } from "../../core/policy/types.ts";
import type { Commit } from "../../infra/git/commit.ts";
import type { ChangedPath } from "../../infra/git/diff-reader.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { type CommitReaders, markDeclared } from "./declared-changes.ts";
import { type FileBatch, FileReader, type ReadOptions } from "./file-reader.ts";
import { Lacks } from "./lacks.ts";
import type { MainlineCommit } from "./mainline.ts";
import { withOverlays } from "./overlay-changes.ts";

/** How many commits have their blobs in memory at once. */
const BATCH = 100;

/**
 * Reads a step for each mainline commit. A step depends only on its two commits and `customPins`, so any part of a
 * history can be read on any thread, with the same result as reading it push by push. Where objects are missing, it
 * goes on to the end, and then throws `MissingObjects` for all of them.
 */
export async function readSteps(
  repository: Repository,
  comparisons: MainlineCommit[],
  options: ReadOptions,
  budget: number,
): Promise<Step[]> {
  const files = new FileReader(repository, options, budget, comparisons.length <= BATCH);
  const lacks = new Lacks();
  const inFlight: Promise<unknown>[] = [];
  const ahead = <T>(work: Promise<T>): Promise<T> => {
    inFlight.push(work.catch(() => {}));
    return work;
  };
  const diffsFrom = (start: number): Promise<ChangedPath[][] | undefined> =>
    ahead(lacks.attempt(repository.diffs(comparisons.slice(start, start + BATCH))));
  const load = (diffs?: ChangedPath[][], earlier?: FileBatch): Promise<FileBatch | undefined> =>
    ahead(lacks.attempt(files.load(diffs ?? [], earlier?.slots)));
  const steps: Step[] = [];
  try {
    // While one batch is parsed, git fetches the blobs of the next and compares the trees of the one after.
    let [comparing, following] = [diffsFrom(0), diffsFrom(BATCH)];
    const commits = await repository.commits(comparisons.map(({ commit }) => commit));
    let loading = load(await comparing);
    for (let start = 0; start < comparisons.length; start += BATCH) {
      const diffs = await comparing;
      [comparing, following] = [following, diffsFrom(start + 2 * BATCH)];
      const batch = await loading;
      loading = load(await comparing, batch);
      const pendingSteps = (batch ? files.read(batch) : []).map((changes, offset) => {
        const [comparison, commit, diff] = [comparisons[start + offset], commits[start + offset], diffs?.[offset]];
        if (!comparison || !commit || !diff) throw new Error("git gave fewer answers than it was asked for");
        return lacks.attempt(stepOf({ repository, files }, comparison, commit, diff, changes));
      });
      for (const result of await Promise.allSettled(pendingSteps)) {
        if (result.status === "rejected") throw result.reason;
        if (result.value) steps.push(result.value);
      }
    }
  } finally {
    // A request still in flight could restart git after the caller has closed it.
    await Promise.all(inFlight);
  }
  lacks.throwIfAny();
  return steps;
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
  const imagePolicies = imagePolicyEdits(fileChanges);
  if (imagePolicies.length > 0) step.imagePolicies = imagePolicies;
  const policyFile = diff.find(({ path }) => path === POLICY_FILE);
  if (policyFile) step.policy = await files.policy(policyFile);
  return step;
}

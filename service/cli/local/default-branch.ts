import { type FactSources, policyCopiesSource } from "../../app/gate/prepare-judge.ts";
import type { NamedTip } from "../../app/history/mainline.ts";
import { POLICY_FILE } from "../../core/policy/types.ts";
import { findCommitId, firstParents, fullRefName, isBareRepository, resolveCommit } from "../../infra/git/revisions.ts";
import type { BranchTip, LocalRepository } from "./local-repository.ts";

/** The branch that is judged, if it has a name, and the default one, if that is known. */
export interface CheckedBranches {
  baseName: string | undefined;
  main: NamedTip | undefined;
}

const USUAL_NAMES = ["main", "master"];

/** `main` for `refs/heads/main` and for `refs/remotes/origin/main`. Undefined for a tag or a commit id. */
async function branchNameOf(gitDir: string, revision: string): Promise<string | undefined> {
  return /^refs\/(?:heads|remotes\/[^/]+)\/(.+)$/.exec((await fullRefName(gitDir, revision)) ?? "")?.[1];
}

async function branchAt(gitDir: string, ref: string): Promise<NamedTip | undefined> {
  const tip = await findCommitId(gitDir, ref);
  const name = tip && (await branchNameOf(gitDir, ref));
  return tip && name ? { name, tip } : undefined;
}

/** A clone's own HEAD does not count: it is only what is checked out, which may be the very branch that is judged. */
async function findDefaultBranch(gitDir: string, given?: string): Promise<NamedTip | undefined> {
  if (given !== undefined)
    return { tip: await resolveCommit(gitDir, given), name: (await branchNameOf(gitDir, given)) ?? given };
  const named = await branchAt(gitDir, (await isBareRepository(gitDir)) ? "HEAD" : "refs/remotes/origin/HEAD");
  if (named) return named;
  const found: NamedTip[] = [];
  for (const name of USUAL_NAMES) {
    const branch =
      (await branchAt(gitDir, `refs/remotes/origin/${name}`)) ?? (await branchAt(gitDir, `refs/heads/${name}`));
    if (branch) found.push(branch);
  }
  return found.length === 1 ? found[0] : undefined;
}

export async function findBranches(gitDir: string, revision: string, givenDefault?: string): Promise<CheckedBranches> {
  const [baseName, main] = await Promise.all([branchNameOf(gitDir, revision), findDefaultBranch(gitDir, givenDefault)]);
  return { baseName, main };
}

/** Where nothing has a name, as in a CI job's detached checkout, the commit is taken to be on `main`. */
export function branchTipOf(tip: string, { baseName, main }: CheckedBranches): BranchTip {
  return { tip, branch: baseName ?? (main ? undefined : "main"), defaultBranch: main };
}

/** Each commit up to `tip` that changed the policy file and that `base` lacks, with the file's blob. */
async function policyEdits(
  { repository, gitDir }: LocalRepository,
  tip: string,
  base?: string,
): Promise<Map<string, string | undefined>> {
  const commits = await firstParents(gitDir, tip, { base, path: POLICY_FILE });
  const files = await repository.objects(commits.map((commit) => `${commit}:${POLICY_FILE}`));
  return new Map(commits.map((commit, index) => [commit, files[index]?.id]));
}

function blobsOf(edits: Map<string, string | undefined>): Set<string> {
  return new Set([...edits.values()].filter((blob) => blob !== undefined));
}

/**
 * For `check`, which judges a branch by its own policy file. A copy does choose the rules there, so the only copies
 * are the default branch's present file, and those that `head` merges from it. None may be older than what `base` has.
 */
export function checkFactSources(
  local: LocalRepository,
  base: string,
  head: string,
  { baseName, main }: CheckedBranches,
): FactSources {
  const { gitDir } = local;
  return {
    policyCopies: policyCopiesSource(async () => {
      if (!main) return undefined;
      // A base with no name counts as the default branch if that has stood on it.
      const isDefault =
        baseName === undefined ? (await firstParents(gitDir, main.tip)).includes(base) : baseName === main.name;
      if (isDefault) return new Set();
      const newer = [...(await policyEdits(local, main.tip, base))];
      const unmerged = new Set(await firstParents(gitDir, main.tip, { base: head, path: POLICY_FILE }));
      return blobsOf(new Map(newer.filter(([commit], index) => index === newer.length - 1 || !unmerged.has(commit))));
    }),
  };
}

/** For `replay`. The history that a branch shares with the default branch was pushed there, so it copies nothing. */
export async function replayFactSources(
  local: LocalRepository,
  { baseName, main }: CheckedBranches,
): Promise<FactSources> {
  if (!main || baseName === main.name) return {};
  const edits = await policyEdits(local, main.tip);
  const copies = policyCopiesSource(async () => blobsOf(edits));
  return {
    policyCopies: (steps, target) =>
      copies(
        steps.filter(({ commit }) => !edits.has(commit)),
        target,
      ),
  };
}

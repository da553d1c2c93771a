import { type FactSources, policyCopiesSource } from "../../app/gate/prepare-judge.ts";
import { POLICY_FILE } from "../../core/policy/types.ts";
import { findCommitId, firstParents, fullRefName, isBareRepository, resolveCommit } from "../../infra/git/revisions.ts";
import type { LocalRepository } from "./local-repository.ts";

/** The default branch of the repository that a clone or a bare repository stands for. */
export interface DefaultBranch {
  name: string;
  tip: string;
}

/** A clone's own HEAD is only what is checked out, which may be the very branch that is being judged. */
const IN_A_CLONE = ["refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master"];
const USUAL = ["refs/heads/main", "refs/heads/master"];

/** `main` for `refs/heads/main` and for `refs/remotes/origin/main`. Undefined for a tag or a commit id. */
export async function branchNameOf(gitDir: string, revision: string): Promise<string | undefined> {
  return /^refs\/(?:heads|remotes\/[^/]+)\/(.+)$/.exec((await fullRefName(gitDir, revision)) ?? "")?.[1];
}

export async function findDefaultBranch(gitDir: string, given?: string): Promise<DefaultBranch | undefined> {
  if (given !== undefined)
    return { tip: await resolveCommit(gitDir, given), name: (await branchNameOf(gitDir, given)) ?? given };
  for (const ref of [...((await isBareRepository(gitDir)) ? ["HEAD"] : IN_A_CLONE), ...USUAL]) {
    const [tip, name] = [await findCommitId(gitDir, ref), await branchNameOf(gitDir, ref)];
    if (tip && name) return { name, tip };
  }
  return undefined;
}

/** Each commit of a branch that changed the policy file, with the file's blob. */
async function policyEdits(
  { repository, gitDir }: LocalRepository,
  tip: string,
): Promise<Map<string, string | undefined>> {
  const commits = await firstParents(gitDir, tip, { path: POLICY_FILE });
  const files = await repository.objects(commits.map((commit) => `${commit}:${POLICY_FILE}`));
  return new Map(commits.map((commit, index) => [commit, files[index]?.id]));
}

function blobsOf(edits: Map<string, string | undefined>): Set<string> {
  return new Set([...edits.values()].filter((blob) => blob !== undefined));
}

/** For `check`. A base with no name counts as the default branch if that has stood on it. */
export function checkFactSources(
  local: LocalRepository,
  base: { name: string | undefined; tip: string },
  main: DefaultBranch | undefined,
): FactSources {
  if (!main) return {};
  return {
    policyCopies: policyCopiesSource(async () => {
      const isDefault =
        base.name === undefined
          ? (await firstParents(local.gitDir, main.tip)).includes(base.tip)
          : base.name === main.name;
      return isDefault ? new Set() : blobsOf(await policyEdits(local, main.tip));
    }),
  };
}

/** For `replay`. The history that a branch shares with the default branch was pushed there, so it copies nothing. */
export async function replayFactSources(
  local: LocalRepository,
  revision: string,
  main: DefaultBranch | undefined,
): Promise<FactSources> {
  if (!main || (await branchNameOf(local.gitDir, revision)) === main.name) return {};
  const edits = await policyEdits(local, main.tip);
  const copies = policyCopiesSource(async () => blobsOf(edits));
  return { policyCopies: (steps) => copies(steps.filter(({ commit }) => !edits.has(commit))) };
}

import { isShallow } from "./locate.ts";
import { MissingObjects } from "./missing.ts";
import type { Repository } from "./repository.ts";
import { GitError, git } from "./run.ts";

/** Whether `commit` is `tip` or one of its ancestors. */
export async function contains(gitDir: string, tip: string, commit: string): Promise<boolean> {
  try {
    await git(gitDir, ["merge-base", "--is-ancestor", commit, tip]);
    return true;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    if (error.status === 1) return false;
    throw new MissingObjects({ ancestry: [tip] });
  }
}

/** Whether a shallow clone cuts off some of these commits' history. It may be shallow on other branches only. */
export async function isCutOff(repository: Repository, tips: string[]): Promise<boolean> {
  if (!(await isShallow(repository.gitDir))) return false;
  const roots = await git(repository.gitDir, ["rev-list", "--max-parents=0", ...tips, "--"]);
  return (await repository.commits(roots.split("\n").filter(Boolean))).some(({ parents }) => parents.length > 0);
}

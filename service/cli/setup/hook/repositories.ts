import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { codeOf, UserError } from "../../../core/errors.ts";
import { POLICY_FILE } from "../../../core/policy/types.ts";
import { findGitDir } from "../../../infra/git/revisions.ts";
import { askGit, GitError, git } from "../../../infra/git/run.ts";
import type { HookConfig } from "./config.ts";
import { betterGitFor, FIND_REPLICA, isVirtualPath } from "./gitaly-advice.ts";
import type { HostedRepository } from "./layout.ts";

/** In a git directory: what the hook remembers of the service's last reply. */
export const BRANCHES_FILE = "highwater-branches";
const MAX_FOLDER_DEPTH = 8;

export function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : resolve(path);
}

/** Returns the git directory of the repository at `path`. Throws if `path` is only a folder inside one. */
export async function exactGitDir(path: string): Promise<string> {
  if (isVirtualPath(path)) {
    throw new UserError(
      `${path} does not exist. With Gitaly Cluster, give the project's replica path, which this prints: ${FIND_REPLICA}`,
    );
  }
  if (isGitDir(path)) await requireReadable(resolve(path));
  const gitDir = await findGitDir(path);
  if ([path, join(path, ".git")].some((it) => realPath(it) === realPath(gitDir))) return realPath(gitDir);
  throw new UserError(`${path} is not a git repository, but lies inside ${gitDir}. Give the repository itself.`);
}

function isGitDir(path: string): boolean {
  return ["HEAD", "objects", "refs"].every((name) => existsSync(join(path, name)));
}

/** A git that is too old for a repository, as for reftable, answers every question about it with "no". */
async function requireReadable(gitDir: string): Promise<void> {
  try {
    await git(gitDir, ["rev-parse", "--git-dir"]);
  } catch (error) {
    if (!(error instanceof GitError || error instanceof UserError)) throw error;
    const cause = (error instanceof GitError ? error.stderr : error.message).trim().replace(/\s+/g, " ");
    throw new UserError(`Cannot read ${gitDir} with git (${cause}). ${betterGitFor(gitDir)}`);
  }
}

/** The bare repositories under a folder, without wikis. */
export function repositoriesUnder(root: string): HostedRepository[] {
  if (isGitDir(root)) throw new UserError(`${root} is one repository. With --all, give the folder that holds them.`);
  const walk = (folder: string, depth: number): string[] => {
    if (isGitDir(folder)) return /\.(wiki|design)\.git$|\/\.git$/.test(folder) ? [] : [folder];
    return depth < MAX_FOLDER_DEPTH ? foldersIn(folder).flatMap((inner) => walk(inner, depth + 1)) : [];
  };
  return walk(root, 0).map((gitDir) => ({ gitDir, title: relative(root, gitDir).replace(/\.git$/, "") }));
}

function foldersIn(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
    return entries.map(({ name }) => join(folder, name)).sort();
  } catch (error) {
    throw new UserError(`Cannot read the folder ${folder} (${codeOf(error)}). Check the path, and run as its owner.`);
  }
}

/** Whether a hook with this scope guards the repository. */
export async function isInScope(gitDir: string, scope: HookConfig["scope"]): Promise<boolean> {
  return scope !== "opt-in" || hasPolicyFile(gitDir);
}

async function hasPolicyFile(gitDir: string): Promise<boolean> {
  for (const branch of ["HEAD", "refs/heads/main", "refs/heads/master"]) {
    if (await askGit(gitDir, ["rev-parse", "--verify", "--quiet", `${branch}^{commit}`])) {
      return (await askGit(gitDir, ["cat-file", "-t", `${branch}:${POLICY_FILE}`])) === "blob";
    }
  }
  await requireReadable(gitDir);
  return false;
}

/** The lines of `BRANCHES_FILE` that matter here. */
export function lastHeard(gitDir: string): { wasGuarded: boolean; hasBase: boolean } {
  const path = join(gitDir, BRANCHES_FILE);
  const [policy = "", , , , base, scope] = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
  return { wasGuarded: /^[0-9a-f]{40}/.test(policy) || scope === "every", hasBase: base === "yes" };
}

/** With core.hooksPath, git would never run the hook, and the repository would only seem guarded. */
export async function hooksPathObstacle(gitDir: string): Promise<string | undefined> {
  const configured = await askGit(gitDir, ["config", "--type=path", "core.hooksPath"]);
  const hooks = join(gitDir, "hooks");
  if (configured === undefined || realPath(resolve(gitDir, configured)) === realPath(hooks)) return undefined;
  return `core.hooksPath is "${configured}", so git would not run a hook in ${hooks}. Set it to that folder for this repository, and put the hooks that you still need there.`;
}

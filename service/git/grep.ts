import { GitError, git } from "./run.ts";

/** The files of a commit, among `pathspecs`, in which every one of these extended patterns matches some line. */
export async function filesMatching(
  gitDir: string,
  commit: string,
  patterns: string[],
  pathspecs: string[],
): Promise<string[]> {
  const args = ["grep", "-l", "-z", "-E", "--no-color", "--all-match", ...patterns.flatMap((it) => ["-e", it])];
  try {
    const names = (await git(gitDir, [...args, commit, "--", ...pathspecs])).split("\0");
    return names.filter(Boolean).map((name) => name.slice(`${commit}:`.length));
  } catch (error) {
    if (error instanceof GitError && error.status === 1) return [];
    throw error;
  }
}

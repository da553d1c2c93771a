import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "../../core/errors.ts";
import { Repository } from "./repository.ts";
import { GitError, git } from "./run.ts";

export type Merge = { kind: "merged"; commit: string } | { kind: "conflict"; files: string[] } | { kind: "unrelated" };

const USAGE_ERROR = 129;
const SHOWN_CONFLICTS = 5;
const IDENTITY = {
  GIT_AUTHOR_NAME: "Highwater",
  GIT_AUTHOR_EMAIL: "highwater@localhost",
  GIT_COMMITTER_NAME: "Highwater",
  GIT_COMMITTER_EMAIL: "highwater@localhost",
};

/** Runs `work` on a temporary bare repository that can read every object of `gitDir`, and keeps its own apart. */
export async function withScratch<T>(gitDir: string, work: (scratch: Repository) => Promise<T>): Promise<T> {
  const objects = await git(gitDir, ["rev-parse", "--path-format=absolute", "--git-path", "objects"]);
  const format = (await git(gitDir, ["rev-parse", "--show-object-format"])).trim();
  const path = await mkdtemp(join(tmpdir(), "highwater-merge-"));
  const scratch = new Repository(path);
  try {
    await git(undefined, ["init", "--quiet", "--bare", "--template=", `--object-format=${format}`, path]);
    await mkdir(join(path, "objects", "info"), { recursive: true });
    await writeFile(join(path, "objects", "info", "alternates"), objects);
    return await work(scratch);
  } finally {
    scratch.close();
    await rm(path, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Writes a merge of two commit ids into `gitDir`, with `base` as its first parent. It moves no ref. */
export async function merge(gitDir: string, base: string, head: string): Promise<Merge> {
  let output: string;
  try {
    output = await git(gitDir, ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", base, head]);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    if (error.status === USAGE_ERROR) throw new UserError("This git is too old to merge. Install git 2.38 or later.");
    if (error.stderr.includes("unrelated histories")) return { kind: "unrelated" };
    // Other failures also exit with 1, but print no tree.
    const [tree, ...files] = error.stdout.toString().split("\0");
    if (error.status === 1 && tree) return { kind: "conflict", files: files.filter(Boolean) };
    throw error;
  }
  const [tree = ""] = output.split("\0");
  const args = ["commit-tree", "--no-gpg-sign", "-p", base, "-p", head, "-m", "Trial merge", tree];
  return { kind: "merged", commit: (await git(gitDir, args, { env: IDENTITY })).trim() };
}

export function whyNotMerged(failure: Exclude<Merge, { kind: "merged" }>): string {
  if (failure.kind === "unrelated") return "The two have no history in common. Check both names.";
  const { files } = failure;
  const more = files.length > SHOWN_CONFLICTS ? ` and ${files.length - SHOWN_CONFLICTS} more` : "";
  const where = files.length > 0 ? ` in ${files.slice(0, SHOWN_CONFLICTS).join(", ")}${more}` : "";
  return `The merge has a conflict${where}. Merge or rebase to resolve it, and check again.`;
}

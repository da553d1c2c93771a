import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { git } from "./run.ts";

/** Creates a commit on `parent` that replaces the content of existing files. It moves no ref, and keeps file modes. */
export async function commitFiles(
  gitDir: string,
  parent: string,
  files: Map<string, Buffer>,
  { message, author }: { message: string; author: { name: string; email: string } },
): Promise<string> {
  const env = {
    GIT_INDEX_FILE: join(gitDir, `index-${randomUUID()}`),
    GIT_AUTHOR_NAME: author.name,
    GIT_AUTHOR_EMAIL: author.email,
    GIT_COMMITTER_NAME: author.name,
    GIT_COMMITTER_EMAIL: author.email,
  };
  try {
    await git(gitDir, ["read-tree", parent], { env });
    let entries = "";
    for (const entry of (await git(gitDir, ["ls-tree", "-r", "-z", parent])).split("\0")) {
      const path = entry.slice(entry.indexOf("\t") + 1);
      const content = files.get(path);
      if (!content) continue;
      const blob = await git(gitDir, ["hash-object", "-w", "--no-filters", "--stdin"], { input: content });
      entries += `${entry.slice(0, 6)} ${blob.trim()}\t${path}\0`;
    }
    await git(gitDir, ["update-index", "-z", "--index-info"], { env, input: entries });
    const tree = (await git(gitDir, ["write-tree"], { env })).trim();
    return (await git(gitDir, ["commit-tree", "-p", parent, tree], { env, input: message })).trim();
  } finally {
    await rm(env.GIT_INDEX_FILE, { force: true });
  }
}

export async function deleteRef(gitDir: string, ref: string): Promise<void> {
  await git(gitDir, ["update-ref", "-d", ref]);
}

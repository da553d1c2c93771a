import { renameSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../../core/errors.ts";
import type { Mirror } from "./mirror.ts";
import { Repository } from "./repository.ts";
import { GitError, git } from "./run.ts";

/** Whether the mirror has more than a single pack: loose objects, other packs, or temporary files. */
export async function needsCompacting({ path }: Mirror): Promise<boolean> {
  try {
    const top = await readdir(join(path, "objects"));
    if (top.some((name) => name !== "pack" && name !== "info")) return true;
    const packs = await readdir(join(path, "objects", "pack"));
    return packs.some((name) => !name.startsWith("pack-")) || packs.filter((name) => name.endsWith(".pack")).length > 1;
  } catch (error) {
    if (codeOf(error) === "ENOENT") return false;
    throw error;
  }
}

/**
 * Shrinks a mirror that has no refs to the files and ancestor commits of `tips`. The pack is built elsewhere and
 * swapped in by `whenUnused`, between requests. Objects received meanwhile are lost, and are requested again.
 */
export async function compact(
  mirror: Mirror,
  tips: string[],
  whenUnused: (swap: () => void) => Promise<void>,
): Promise<void> {
  const temporary = await mkdtemp(`${mirror.path}.new-`);
  const packs = join(temporary, "objects", "pack");
  try {
    await mkdir(packs, { recursive: true });
    try {
      await writePack(mirror.path, tips, packs);
    } catch (error) {
      if (!(error instanceof GitError) || error.status === null) throw error;
      // The mirror is damaged or the disk is full. Emptying the mirror fixes both.
      await rm(packs, { recursive: true });
      await mkdir(packs);
    }
    await whenUnused(() => {
      mirror.close();
      renameSync(join(mirror.path, "objects"), join(temporary, "old"));
      renameSync(join(temporary, "objects"), join(mirror.path, "objects"));
    });
  } finally {
    await rm(temporary, { recursive: true, force: true, maxRetries: 3 });
  }
}

/**
 * For a clone, which has refs. Unreachable objects are kept for a day, longer than any fetch or autocommit needs them.
 */
export async function collectGarbage({ path }: Mirror): Promise<void> {
  // Packing refs would lock them against a fetch.
  const settings = ["gc.auto=500", "gc.autoPackLimit=10", "gc.autoDetach=false", "gc.packRefs=false", "pack.threads=1"];
  await git(path, [...settings.flatMap((it) => ["-c", it]), "gc", "--auto", "--quiet", "--cruft", "--prune=1.day.ago"]);
}

async function writePack(gitDir: string, tips: string[], folder: string): Promise<void> {
  const present = ["--objects", "--no-object-names", "--no-walk", "--ignore-missing", "--missing=allow-any"];
  const files = await git(gitDir, ["rev-list", ...present, "--stdin"], { input: linesOf(tips) });
  const input = (await ancestors(gitDir, tips)) + files;
  if (input) await git(gitDir, ["pack-objects", "-q", "--threads=1", "--window=0", join(folder, "pack")], { input });
}

/** Lists every ancestor in the mirror, however old. With a gap, git would count old commits as new in a merge. */
async function ancestors(gitDir: string, tips: string[]): Promise<string> {
  try {
    return await git(gitDir, ["rev-list", "--ignore-missing", "--stdin"], { input: linesOf(tips) });
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
  }
  // rev-list fails if a parent is missing, so walk the commits here.
  const repository = new Repository(gitDir);
  try {
    const reached = new Set(tips);
    const found: string[] = [];
    for (const id of reached) {
      const commit = await repository.findCommit(id);
      if (commit) found.push(id);
      for (const parent of commit?.parents ?? []) reached.add(parent);
    }
    return linesOf(found);
  } finally {
    repository.close();
  }
}

function linesOf(ids: string[]): string {
  return ids.map((id) => `${id}\n`).join("");
}

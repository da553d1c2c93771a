import { renameSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../../core/errors.ts";
import type { Mirror } from "./mirror.ts";
import { Repository } from "./repository.ts";
import { GitError, git } from "./run.ts";

/** Whether it holds anything but one pack: loose objects, more packs, or temporary files. */
export async function hasGrown({ path }: Mirror): Promise<boolean> {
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
 * Cuts a mirror without refs down to the files and ancestors of `tips`. The pack is written aside, and `whenUnused`
 * puts it in place between two requests. What arrived meanwhile is lost, and is asked for again.
 */
export async function compact(
  mirror: Mirror,
  tips: string[],
  whenUnused: (swap: () => void) => Promise<void>,
): Promise<void> {
  const draft = await mkdtemp(`${mirror.path}.new-`);
  const packs = join(draft, "objects", "pack");
  try {
    await mkdir(packs, { recursive: true });
    try {
      await writePack(mirror.path, tips, packs);
    } catch (error) {
      if (!(error instanceof GitError) || error.status === null) throw error;
      // The mirror is damaged or the disk is full. Keeping nothing mends both.
      await rm(packs, { recursive: true });
      await mkdir(packs);
    }
    await whenUnused(() => {
      mirror.close();
      renameSync(join(mirror.path, "objects"), join(draft, "old"));
      renameSync(join(draft, "objects"), join(mirror.path, "objects"));
    });
  } finally {
    await rm(draft, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** For a clone, which has refs. A day is longer than any fetch or landing that still needs an object without one. */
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

/** All that are present, however old: past a gap, git would take commits that landed long ago for a merge's own. */
async function ancestors(gitDir: string, tips: string[]): Promise<string> {
  try {
    return await git(gitDir, ["rev-list", "--ignore-missing", "--stdin"], { input: linesOf(tips) });
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
  }
  // Git does not walk a history that lacks a parent.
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

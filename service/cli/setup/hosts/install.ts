import { rmSync } from "node:fs";
import { join } from "node:path";
import { codeOf, messageOf, UserError } from "../../../core/errors.ts";
import { git } from "../../../infra/git/run.ts";
import type { HookConfig } from "../hook/config.ts";
import { exists, FileEdits } from "../hook/file-edits.ts";
import type { HostedRepository, Layout } from "../hook/layout.ts";
import { BRANCHES_FILE, isInScope, lastHeard } from "../hook/repositories.ts";
import { runHook, sendHistory, withTemporaryHook } from "../hook/run-hook.ts";

export interface Installed {
  guarded: (HostedRepository & { report: string[] })[];
  /** Those that were guarded, and now are not. */
  dropped: HostedRepository[];
  notes: string[];
}

/** A server-wide hook must not send the history of one with its own hook, which would then be listed twice. */
async function guardedIn(layout: Layout, scope: HookConfig["scope"]): Promise<HostedRepository[]> {
  const guarded: HostedRepository[] = [];
  for (const repository of layout.repositories) {
    if (scope && layout.hasOwnHook(repository.gitDir)) continue;
    if (await isInScope(repository.gitDir, scope)) guarded.push(repository);
  }
  return guarded;
}

export async function installHook(layout: Layout, config: HookConfig): Promise<Installed> {
  // Sending the history creates this file, which a failed install must remove.
  const fresh = layout.repositories.map(({ gitDir }) => join(gitDir, BRANCHES_FILE)).filter((path) => !exists(path));
  try {
    return await sendHistoryAndInstall(layout, config);
  } catch (error) {
    for (const path of fresh) rmSync(path, { force: true });
    throw error;
  }
}

/** Sends the history first, so that a wrong URL or token changes nothing and no push waits for the first index. */
async function sendHistoryAndInstall(layout: Layout, config: HookConfig): Promise<Installed> {
  for (const { gitDir } of layout.repositories) {
    const obstacle = await layout.obstacle(gitDir);
    if (obstacle) throw new UserError(obstacle);
  }
  const repositories = await guardedIn(layout, config.scope);
  const guarded = await withTemporaryHook(config, layout.configFile, async (hook, folder) => {
    if (repositories.length === 0) await tryWithoutRepository(hook, folder);
    const sent: Installed["guarded"] = [];
    for (const repository of repositories) sent.push({ ...repository, report: await sendHistory(hook, repository) });
    return sent;
  });
  const edits = new FileEdits();
  let notes: string[];
  try {
    notes = await layout.install(edits, config);
  } catch (error) {
    edits.undo();
    throw asWriteFailure(error);
  }
  const dropped = layout.repositories.filter(
    (it) => !repositories.includes(it) && !layout.hasOwnHook(it.gitDir) && lastHeard(it.gitDir).wasGuarded,
  );
  // Otherwise the service would go on showing them as guarded.
  await withTemporaryHook(config, layout.configFile, async (hook) => {
    for (const repository of dropped) await sendHistory(hook, repository);
  });
  return { guarded, dropped, notes };
}

export async function uninstallHook(layout: Layout): Promise<string[]> {
  try {
    const notes = await layout.uninstall();
    for (const { gitDir } of layout.repositories) {
      if (!layout.hasOwnHook(gitDir)) rmSync(join(gitDir, BRANCHES_FILE), { force: true });
    }
    return notes;
  } catch (error) {
    throw asWriteFailure(error);
  }
}

function asWriteFailure(error: unknown): unknown {
  if (error instanceof UserError) return error;
  const path = error instanceof Error && "path" in error ? String(error.path).replace(/\.\d+~$/, "") : "the hook";
  return new UserError(`Cannot write ${path} (${codeOf(error) ?? messageOf(error)}). Run as the repository's owner.`);
}

/** No repository has opted in yet, but the URL and the token can still be tried. */
async function tryWithoutRepository(hook: string, folder: string): Promise<void> {
  const gitDir = join(folder, "empty.git");
  await git(undefined, ["init", "--quiet", "--bare", "--template=", gitDir]);
  const { failure } = await runHook(hook, gitDir, ["doctor"]);
  if (failure) throw new UserError(`Could not reach the service. ${failure}`);
}

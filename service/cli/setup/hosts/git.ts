import { lstatSync, readdirSync, readFileSync, readlinkSync, renameSync, rmdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../core/errors.ts";
import { askGit, git } from "../../../infra/git/run.ts";
import { CONFIG_FILE, type HookConfig, readConfig } from "../hook/config.ts";
import { exists, FileEdits } from "../hook/file-edits.ts";
import type { Host, Layout } from "../hook/layout.ts";
import { hooksPathObstacle, repositoriesUnder } from "../hook/repositories.ts";
import { HOOK_NAMES, hookScript, isOurHook, writeConfig } from "../hook/script.ts";

/**
 * Existing hooks move here. It is next to `hooks`, so they keep their names and their relative path to the repository.
 */
const KEPT_FOLDER = "hooks.kept";
const PUSH_OPTIONS = "receive.advertisePushOptions";
const UNSET = "unset";

/** Plain bare repositories. Git has no server-wide hook that leaves a repository's own running, so each gets a copy. */
export const plainGit: Host = {
  recognises: async () => true,
  async layoutOf({ path, all }): Promise<Layout> {
    const repositories = all ? repositoriesUnder(path) : [{ gitDir: path }];
    const first = repositories.find(({ gitDir }) => configIn(gitDir)?.scope) ?? repositories[0];
    if (!first) throw new UserError(`${path} holds no bare repositories. Give the folder that does.`);
    const hooks = join(first.gitDir, "hooks");
    return {
      host: "git",
      hooks: { preReceive: join(hooks, "pre-receive"), postReceive: join(hooks, "post-receive") },
      configFile: join(hooks, CONFIG_FILE),
      repositories,
      hasOwnHook: hasOwnInstall,
      obstacle: hooksPathObstacle,
      async install(edits, config): Promise<string[]> {
        for (const { gitDir } of repositories) await installInRepository(edits, gitDir, config);
        return all ? ["Plain git has no server-wide hooks: run this again after creating a repository."] : [];
      },
      async uninstall(): Promise<string[]> {
        const notes: string[] = [];
        for (const { gitDir } of repositories) {
          if (all && hasOwnInstall(gitDir)) notes.push(`${gitDir} was installed by name, and stays guarded.`);
          else await uninstallFromRepository(gitDir);
        }
        return notes;
      },
    };
  },
};

function configIn(gitDir: string): Partial<HookConfig> | undefined {
  return readConfig(join(gitDir, "hooks", CONFIG_FILE));
}

export function hasOwnInstall(gitDir: string): boolean {
  const installed = configIn(gitDir);
  return installed !== undefined && !installed.scope;
}

async function installInRepository(edits: FileEdits, gitDir: string, config: HookConfig): Promise<void> {
  const hooks = join(gitDir, "hooks");
  const configFile = join(hooks, CONFIG_FILE);
  const installed = readConfig(configFile);
  // Leave a repository's own install alone: a server-wide one would make it opt-in, and store its history under another
  // name.
  if (config.scope && hasOwnInstall(gitDir)) return;
  const before = installed?.push_options_before ?? (await askGit(gitDir, ["config", "--local", PUSH_OPTIONS])) ?? UNSET;
  edits.folder(hooks);
  writeConfig(edits, configFile, { ...config, kept_hooks: `../${KEPT_FOLDER}`, push_options_before: before }, gitDir);
  for (const name of HOOK_NAMES) {
    if (exists(join(hooks, name)) && !isOurHook(join(hooks, name))) keepExistingHook(edits, gitDir, name);
    edits.write(join(hooks, name), hookScript(), 0o755);
  }
  if ((await askGit(gitDir, ["config", "--local", PUSH_OPTIONS])) === "true") return;
  await editGitConfig(edits, join(gitDir, "config"), [PUSH_OPTIONS, "true"]);
}

/** `git config` replaces the file, so as root it changes the owner. Writing the file again restores the owner. */
export async function editGitConfig(edits: FileEdits, file: string, args: string[]): Promise<void> {
  const mode = exists(file) ? statSync(file).mode : 0o644;
  edits.write(file, exists(file) ? readFileSync(file) : "", mode);
  await git(undefined, ["config", "--file", file, ...args]);
  edits.write(file, readFileSync(file), mode);
}

export function keepExistingHook(edits: FileEdits, gitDir: string, name: string): void {
  const [hooks, kept] = [join(gitDir, "hooks"), join(gitDir, KEPT_FOLDER)];
  if (exists(join(kept, name))) {
    throw new UserError(`Both ${join(hooks, name)} and ${join(kept, name)} are hooks of yours. Remove one of them.`);
  }
  edits.folder(kept);
  edits.move(join(hooks, name), join(kept, name));
  // The moved hook may look for files next to itself, such as a pre-receive.d folder, so link those in.
  for (const neighbour of readdirSync(hooks)) {
    const isSkipped = HOOK_NAMES.includes(neighbour) || neighbour === CONFIG_FILE || neighbour.endsWith(".sample");
    if (!isSkipped && !exists(join(kept, neighbour))) edits.link(`../hooks/${neighbour}`, join(kept, neighbour));
  }
}

export async function uninstallFromRepository(gitDir: string): Promise<void> {
  const [hooks, kept] = [join(gitDir, "hooks"), join(gitDir, KEPT_FOLDER)];
  const before = readConfig(join(hooks, CONFIG_FILE))?.push_options_before;
  for (const name of HOOK_NAMES) {
    if (exists(join(hooks, name)) && !isOurHook(join(hooks, name))) continue;
    if (exists(join(kept, name))) renameSync(join(kept, name), join(hooks, name));
    else rmSync(join(hooks, name), { force: true });
  }
  if (exists(kept)) {
    for (const name of readdirSync(kept)) {
      const path = join(kept, name);
      if (lstatSync(path).isSymbolicLink() && readlinkSync(path) === `../hooks/${name}`) rmSync(path);
    }
    if (readdirSync(kept).length === 0) rmdirSync(kept);
  }
  if (before && before !== "true" && (await askGit(gitDir, ["config", "--local", PUSH_OPTIONS])) === "true") {
    const args = before === UNSET ? ["--unset", PUSH_OPTIONS] : [PUSH_OPTIONS, before];
    await editGitConfig(new FileEdits(), join(gitDir, "config"), args);
  }
  rmSync(join(hooks, CONFIG_FILE), { force: true });
}

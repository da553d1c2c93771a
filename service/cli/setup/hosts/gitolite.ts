import { rmSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { UserError } from "../../../core/errors.ts";
import { CONFIG_FILE, type HookConfig, readConfig } from "../hook/config.ts";
import { exists, FileEdits } from "../hook/file-edits.ts";
import type { Host, Layout, Target } from "../hook/layout.ts";
import { realPath, repositoriesUnder } from "../hook/repositories.ts";
import { HOOK_NAMES, hookScript, writeConfig } from "../hook/script.ts";
import { editGitConfig } from "./git.ts";
import { settingIn, textOf } from "./gitea-home.ts";
import {
  commonHookInForce,
  connect,
  disconnect,
  type Gitolite,
  hookDriverRelays,
  isRelay,
  linkTarget,
  optionFor,
  removeCommonRelays,
  removeRepoSpecificRelay,
  usesHookDriver,
  writeCommonRelays,
  writeRepoSpecificRelay,
} from "./gitolite-relay.ts";

const PUSH_OPTIONS = "receive.advertisePushOptions";
const UNSET = "unset";

/** Gitolite symlinks its update hook into every repository, and the link's target shows where gitolite is installed. */
function findGitolite({ path, all, hooksDir }: Target): Gitolite | undefined {
  const gitDirs = all ? repositoriesUnder(path).map(({ gitDir }) => gitDir) : [path];
  const folders = [hooksDir, ...gitDirs.map((gitDir) => dirname(linkTarget(join(gitDir, "hooks/update")) ?? ""))];
  const common = folders.find((folder) => folder?.endsWith("/.gitolite/hooks/common") && exists(folder));
  if (!common) return undefined;
  const base = dirname(dirname(common));
  const localCode = /^[^#\n]*\bLOCAL_CODE\s*=>\s*["']([^"']+)["']/m
    .exec(textOf(`${base}.rc`))?.[1]
    ?.replace("$ENV{HOME}", () => dirname(base))
    .replace("$rc{GL_ADMIN_BASE}", () => base);
  return { base, localCode };
}

export const gitolite: Host = {
  recognises: async (target) => findGitolite(target) !== undefined,
  async layoutOf(target: Target): Promise<Layout> {
    const { path, all } = target;
    const server = findGitolite(target);
    if (!server) throw new UserError(`${path} has no hooks of gitolite. Run "gitolite setup" as its hosting user.`);
    const home = dirname(server.base);
    const root = realPath(join(home, "repositories"));
    if (all && path !== root && exists(root)) throw new UserError(`With --all, give all of gitolite's: ${root}.`);
    const repositories = all
      ? repositoriesUnder(path)
      : [{ gitDir: path, title: relative(root, path).replace(/\.git$/, "") }];
    const folder = join(all ? server.base : path, "highwater");
    const gitconfig = all ? join(home, ".gitconfig") : join(path, "config");
    return {
      host: "gitolite",
      hooks: { preReceive: join(folder, "pre-receive"), postReceive: join(folder, "post-receive") },
      configFile: join(folder, CONFIG_FILE),
      repositories,
      hasOwnHook,
      obstacle: async (gitDir) => (await hooksPathObstacle(home, gitDir)) ?? linkObstacle(server, gitDir, folder, all),
      async install(edits, config): Promise<string[]> {
        await writeHook(edits, folder, gitconfig, config);
        if (all) writeCommonRelays(edits, server);
        writeRepoSpecificRelay(edits, server);
        return repositories.flatMap(({ gitDir }) => connect(edits, server, gitDir));
      },
      async uninstall(): Promise<string[]> {
        await removeHook(folder, gitconfig);
        if (exists(join(server.base, "highwater"))) return [];
        removeCommonRelays(server);
        const notes: string[] = [];
        for (const { gitDir } of repositories) {
          if (!hasOwnHook(gitDir)) notes.push(...(await disconnect(server, gitDir)));
          else {
            reconnect(server, gitDir);
            notes.push(`${gitDir} keeps its own hook.`);
          }
        }
        const others = exists(root) ? repositoriesUnder(root) : [];
        if (!others.some(({ gitDir }) => hasOwnHook(gitDir))) removeRepoSpecificRelay(server);
        return notes;
      },
    };
  },
};

function hasOwnHook(gitDir: string): boolean {
  return exists(join(gitDir, "highwater", CONFIG_FILE));
}

/** Repairs a repository with its own install, whose symlinks still point to the removed common relays. */
function reconnect(server: Gitolite, gitDir: string): void {
  for (const hook of HOOK_NAMES.map((name) => join(gitDir, "hooks", name))) {
    if (linkTarget(hook)?.startsWith(join(server.base, "hooks/common"))) rmSync(hook);
  }
  connect(new FileEdits(), server, gitDir);
}

/** Reads the hosting user's gitconfig, not the administrator's, since git runs as that user. */
async function hooksPathObstacle(home: string, gitDir: string): Promise<string | undefined> {
  const hooks = join(gitDir, "hooks");
  const files = [join(gitDir, "config"), join(home, ".gitconfig"), join(home, ".config/git/config"), "/etc/gitconfig"];
  for (const file of files) {
    const configured = await settingIn(file, "core.hooksPath");
    if (configured === undefined) continue;
    if (configured === "hooks" || realPath(configured) === realPath(hooks)) break;
    return `core.hooksPath is "${configured}" in ${file}, so git would not run a hook in ${hooks}. Unset it.`;
  }
  return undefined;
}

function linkObstacle(server: Gitolite, gitDir: string, folder: string, all: boolean): string | undefined {
  const hook = join(gitDir, "hooks/pre-receive");
  if (usesHookDriver(hook)) {
    if (!exists(folder) || hookDriverRelays(hook).length > 0) return undefined;
    return `repo-specific-hooks has replaced the hook of ${gitDir}. Add "${optionFor("pre-receive")}" for it to gitolite.conf.`;
  }
  const common = commonHookInForce(server, "pre-receive");
  if (all || !common || isRelay(common)) return undefined;
  return `"gitolite setup" would replace the hook with ${common}. Install with --all first, which keeps that one running.`;
}

async function writeHook(edits: FileEdits, folder: string, gitconfig: string, config: HookConfig): Promise<void> {
  const file = join(folder, CONFIG_FILE);
  const before = readConfig(file)?.push_options_before ?? (await settingIn(gitconfig, PUSH_OPTIONS)) ?? UNSET;
  edits.folder(folder);
  writeConfig(edits, file, { ...config, push_options_before: before }, folder);
  for (const name of HOOK_NAMES) edits.write(join(folder, name), hookScript(), 0o755);
  await editGitConfig(edits, gitconfig, [PUSH_OPTIONS, "true"]);
}

async function removeHook(folder: string, gitconfig: string): Promise<void> {
  const before = readConfig(join(folder, CONFIG_FILE))?.push_options_before;
  if (before && (await settingIn(gitconfig, PUSH_OPTIONS)) === "true") {
    const args = before === UNSET ? ["--unset", PUSH_OPTIONS] : [PUSH_OPTIONS, before];
    await editGitConfig(new FileEdits(), gitconfig, args);
    if (textOf(gitconfig) === "") rmSync(gitconfig);
  }
  rmSync(folder, { recursive: true, force: true });
}

import { chownSync, readdirSync, rmdirSync, rmSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { UserError } from "../../../core/errors.ts";
import { CONFIG_FILE, formatConfig } from "../hook/config.ts";
import { exists } from "../hook/file-edits.ts";
import { findGitalyConfig, type GitalyConfig } from "../hook/gitaly.ts";
import type { Host, HostedRepository, Layout, Target } from "../hook/layout.ts";
import { repositoriesUnder } from "../hook/repositories.ts";
import { hookScript, isOurHook } from "../hook/script.ts";

export const OWN_HOOKS = "custom_hooks";
/** Relative to a hooks folder. The server-wide hook skips a repository that has the first of these. */
export const HOOK_PATHS = ["pre-receive.d/highwater", "post-receive.d/highwater"] as const;

/** Only these hold projects. Pools, snippets, group wikis and Gitaly's own files are next to them. */
const PROJECT_FOLDERS = ["@hashed", "@cluster/repositories"];
const IN_STORAGE = /\/@(hashed|cluster|pools|snippets|groups)(\/|$)/;
const NO_PROJECT = /\/@(cluster\/pools|pools|snippets|groups)\/|\.(wiki|design)\.git$|\+(deleted|moved)[^/]*$/;
const ON_EVERY_REPLICA =
  "Any node of a Gitaly Cluster may judge the next push. Install on each that has a replica, with the same --name or token.";

export const gitlab: Host = {
  recognises: async ({ path, all }) =>
    IN_STORAGE.test(path) || (all ? storageAt(path) !== undefined : exists(join(path, OWN_HOOKS))),
  layoutOf: async (target) => (target.all ? serverLayout(target) : projectLayout(target.path)),
};

function storageAt(path: string): string | undefined {
  const isStorage = (folder: string): boolean =>
    [...PROJECT_FOLDERS, "+gitaly", ".gitaly-metadata"].some((name) => exists(join(folder, name)));
  if (!exists(path) || !statSync(path).isDirectory()) return undefined;
  return [path.replace(/\/@(hashed|cluster)$/, ""), join(path, "repositories")].find(isStorage);
}

function projectLayout(gitDir: string): Layout {
  if (NO_PROJECT.test(gitDir)) {
    throw new UserError(`${gitDir} is a wiki, snippet, design or pool. Give the project's own repository.`);
  }
  const folder = join(gitDir, OWN_HOOKS);
  const layout = layoutIn(folder, gitDir, [{ gitDir }]);
  return {
    ...layout,
    async install(edits, config): Promise<string[]> {
      await layout.install(edits, config);
      return gitDir.includes("/@cluster/") ? [ON_EVERY_REPLICA] : [];
    },
    async uninstall(): Promise<string[]> {
      const notes = await layout.uninstall();
      removeIfEmpty(folder);
      return notes;
    },
  };
}

function serverLayout({ path, hooksDir }: Target): Layout {
  const storage = storageAt(path);
  if (!storage) throw new UserError(`${path} is not a Gitaly storage. With --all, give the folder that holds @hashed.`);
  const gitaly = findGitalyConfig(storage);
  const folder = hooksDir ?? gitaly?.hooksDir;
  if (!folder) {
    throw new UserError(
      gitaly
        ? `${gitaly.file} has no custom_hooks_dir under [hooks]. Set it (in gitlab.rb, for the Linux package) first.`
        : `Found no readable config.toml of Gitaly for ${storage}. Give its custom_hooks_dir with --hooks-dir.`,
    );
  }
  const projects = projectsIn(storage);
  const layout = layoutIn(
    folder,
    storage,
    projects.filter(({ gitDir }) => !hasOwnHook(gitDir)),
  );
  return {
    ...layout,
    selfGuarded: projects.filter(({ gitDir }) => hasOwnHook(gitDir)),
    async install(edits, config): Promise<string[]> {
      if (gitaly?.hooksDir && gitaly.hooksDir !== folder) {
        throw new UserError(`Gitaly runs the hooks in ${gitaly.hooksDir}, says ${gitaly.file}. Leave out --hooks-dir.`);
      }
      await layout.install(edits, config);
      return [
        ...folderNotes(folder, gitaly),
        "If there are other Gitaly nodes, install on each with the same --name or token.",
      ];
    },
  };
}

function folderNotes(folder: string, gitaly: GitalyConfig | undefined): string[] {
  if (!gitaly?.hooksDir) return [`Nothing is guarded unless Gitaly's custom_hooks_dir is ${folder}. Check that.`];
  if (!gitaly.isDefault) return [];
  return [
    `Gitaly has no custom_hooks_dir, so the hook is in ${folder}. Install again if you set one, or if an upgrade or a new container replaces that folder.`,
  ];
}

/** A project with its own hook has its history stored under a different name than the server-wide one. */
function hasOwnHook(gitDir: string): boolean {
  return isOurHook(join(gitDir, OWN_HOOKS, HOOK_PATHS[0]));
}

function projectsIn(storage: string): HostedRepository[] {
  return PROJECT_FOLDERS.map((name) => join(storage, name))
    .filter(exists)
    .flatMap(repositoriesUnder)
    .filter(({ gitDir }) => !NO_PROJECT.test(gitDir))
    .map(({ gitDir }) => ({ gitDir, title: relative(storage, gitDir).replace(/\.git$/, "") }));
}

/** Gitaly runs as the owner of `gitalyPath`. */
function layoutIn(folder: string, gitalyPath: string, repositories: HostedRepository[]): Layout {
  const hooks = { preReceive: join(folder, HOOK_PATHS[0]), postReceive: join(folder, HOOK_PATHS[1]) };
  const configFile = join(folder, CONFIG_FILE);
  return {
    host: "gitlab",
    hooks,
    configFile,
    repositories,
    hasOwnHook,
    // Gitaly sets core.hooksPath itself, and turns push options on.
    obstacle: async () => undefined,
    async install(edits, config): Promise<string[]> {
      const foreign = Object.values(hooks).find((hook) => exists(hook) && !isOurHook(hook));
      if (foreign) throw new UserError(`${foreign} is a hook of yours. Give it another name.`);
      const { uid, gid } = statSync(gitalyPath);
      if (![0, uid].includes(process.getuid?.() ?? uid)) {
        throw new UserError(
          `Gitaly could not read a token that you write. Run as root, or as the owner of ${gitalyPath}.`,
        );
      }
      edits.folder(folder);
      edits.write(configFile, formatConfig(config), 0o600);
      // The server's hooks folder often belongs to root, but Gitaly must be able to read the token.
      if (process.getuid?.() === 0) chownSync(configFile, uid, gid);
      for (const hook of Object.values(hooks)) {
        edits.folder(dirname(hook));
        edits.write(hook, hookScript(), 0o755);
      }
      return [];
    },
    async uninstall(): Promise<string[]> {
      for (const hook of Object.values(hooks).filter(isOurHook)) {
        rmSync(hook);
        removeIfEmpty(dirname(hook));
      }
      rmSync(configFile, { force: true });
      return [];
    },
  };
}

function removeIfEmpty(folder: string): void {
  if (exists(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
}

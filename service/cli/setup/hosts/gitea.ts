import { rmSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { UserError } from "../../../core/errors.ts";
import { CONFIG_FILE } from "../hook/config.ts";
import { exists, FileEdits } from "../hook/file-edits.ts";
import type { Host, Layout, Target } from "../hook/layout.ts";
import { HOOK_NAMES, hookScript, isOurHook, writeConfig } from "../hook/script.ts";
import { hasOwnInstall } from "./git.ts";
import { findServer, type GiteaServer, giteaObstacle, serversOwnHook } from "./gitea-home.ts";
import {
  entryIn,
  installServerWide,
  removeIfEmpty,
  serverWideFolder,
  uninstallServerWide,
  writeRelays,
} from "./gitea-server-wide.ts";

type Placement = Pick<Layout, "hooks" | "configFile" | "install" | "uninstall">;

const NO_HOME =
  "Found no git home of this server. Give --hooks-dir HOME/hooks, where HOME holds its .gitconfig (usually data/home).";

export const gitea: Host = {
  async recognises(target: Target): Promise<boolean> {
    const { home, repositories } = await findServer(target);
    return home !== undefined || repositories.some(({ gitDir }) => exists(serversOwnHook(join(gitDir, "hooks"))));
  },
  layoutOf: (target) => giteaLayout("gitea", target),
};

/** Before version 16 it has Gitea's layout. */
export const forgejo: Host = {
  async recognises(target: Target): Promise<boolean> {
    const { home, central, root } = await findServer(target);
    return central !== undefined || (home !== undefined && root.endsWith("/forgejo-repositories"));
  },
  layoutOf: (target) => giteaLayout("forgejo", target),
};

async function giteaLayout(host: "gitea" | "forgejo", target: Target): Promise<Layout> {
  const server = await findServer(target);
  return {
    host,
    repositories: server.repositories,
    hasOwnHook: hasOwnInstall,
    obstacle: (gitDir) => giteaObstacle(server, gitDir),
    ...(target.all ? wholeServer(server) : oneRepository(server, target.path)),
  };
}

function wholeServer(server: GiteaServer): Placement {
  const { home, root, repositories } = server;
  // With one owner's folder, install would affect more repositories than asked, and uninstall would miss some.
  const stray = repositories.find(({ gitDir }) => relative(root, gitDir).split("/").length !== 2);
  if (stray) {
    throw new UserError(`With --all, give the folder that holds OWNER/NAME.git: ${dirname(dirname(stray.gitDir))}.`);
  }
  if (!home) throw new UserError(NO_HOME);
  const folder = serverWideFolder(home);
  return {
    hooks: { preReceive: join(folder, "pre-receive"), postReceive: join(folder, "post-receive") },
    configFile: join(folder, CONFIG_FILE),
    install: (edits, config) => installServerWide(edits, server, home, config),
    uninstall: () => uninstallServerWide(server, home),
  };
}

function oneRepository({ home, central }: GiteaServer, gitDir: string): Placement {
  const hooks = join(gitDir, "hooks");
  const configFile = join(hooks, CONFIG_FILE);
  const entries = HOOK_NAMES.map((name) => entryIn(hooks, name));
  const hasServerWide = home !== undefined && isOurHook(join(serverWideFolder(home), "pre-receive"));
  return {
    hooks: { preReceive: entryIn(hooks, "pre-receive"), postReceive: entryIn(hooks, "post-receive") },
    configFile,
    async install(edits, config): Promise<string[]> {
      for (const entry of entries) edits.folder(dirname(entry));
      writeConfig(edits, configFile, config, gitDir);
      for (const entry of entries) edits.write(entry, hookScript(), 0o755);
      if (!home) return [`Could not check the server's core.hooksPath. ${NO_HOME}`];
      return hasServerWide ? ["This hook takes the place of the server-wide one for this repository."] : [];
    },
    async uninstall(): Promise<string[]> {
      for (const entry of entries) rmSync(entry, { force: true });
      if (hasServerWide && !central) writeRelays(new FileEdits(), hooks, home);
      rmSync(configFile, { force: true });
      for (const folder of [...entries.map(dirname), hooks]) removeIfEmpty(folder);
      return [];
    },
  };
}

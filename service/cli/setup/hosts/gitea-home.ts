import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { askGit } from "../../../infra/git/run.ts";
import type { HostedRepository, Target } from "../hook/layout.ts";
import { realPath, repositoriesUnder } from "../hook/repositories.ts";

/** Git's HOME, relative to the repositories folder: first for a binary install, then for the container images. */
const USUAL_HOMES = ["../home", "../../gitea/home", "../../home"];

/** A Gitea or Forgejo server, as detected from its files. */
export interface GiteaServer {
  root: string;
  repositories: HostedRepository[];
  /** The HOME that the server runs git with, which holds its gitconfig. */
  home: string | undefined;
  /** The folder from which Forgejo 16 and later run the hooks of all repositories. */
  central: string | undefined;
}

export function textOf(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

function isExecutable(path: string): boolean {
  return existsSync(path) && (statSync(path).mode & 0o100) !== 0;
}

export function settingIn(file: string, key: string): Promise<string | undefined> {
  return askGit(undefined, ["config", "--file", file, "--includes", "--get", key]);
}

export function serversOwnHook(hooks: string): string {
  return join(hooks, "pre-receive.d", "gitea");
}

/** Reads git's HOME from app.ini, whose path is in the server's own hook. */
function configuredHome(gitDir: string): string | undefined {
  const named = /--config=(?:"([^"]+)"|'([^']+)'|(\S+))/.exec(textOf(serversOwnHook(join(gitDir, "hooks"))));
  const file = named?.slice(1).find(Boolean);
  if (!file) return undefined;
  const text = textOf(file);
  const setting = (key: string): string | undefined =>
    new RegExp(`^[ \\t]*${key}[ \\t]*=[ \\t]*"?([^"\\s][^"\\n]*?)"?\\s*$`, "m").exec(text)?.[1];
  const work = setting("WORK_PATH") ?? resolve(file, "../../..");
  return resolve(work, setting("APP_DATA_PATH") ?? "data", setting("HOME_PATH") ?? "home");
}

function findHome(root: string, gitDir: string | undefined, hooksDir: string | undefined): string | undefined {
  const usual = root.endsWith("repositories") ? USUAL_HOMES.map((way) => resolve(root, way)) : [];
  const candidates = hooksDir ? [dirname(hooksDir)] : [gitDir && configuredHome(gitDir), ...usual];
  // Gitea and Forgejo write this setting at every start and nothing else uses it, so it identifies their HOME.
  const home = candidates.find((it) => it && /procReceiveRefs\s*=\s*refs\/for/i.test(textOf(join(it, ".gitconfig"))));
  return home && realPath(home);
}

async function centralHooksIn(home: string): Promise<string | undefined> {
  const configured = await settingIn(join(home, ".gitconfig"), "core.hooksPath");
  const hooks = join(home, "hooks");
  if (!configured || !existsSync(serversOwnHook(hooks))) return undefined;
  // Seen from outside a container, the start of the path differs.
  return realPath(configured) === hooks || configured.endsWith(`/${basename(home)}/hooks`) ? hooks : undefined;
}

export async function findServer({ path, all, hooksDir }: Target): Promise<GiteaServer> {
  const root = all ? path : resolve(path, "../..");
  const repositories = all
    ? repositoriesUnder(root)
    : [{ gitDir: path, title: `${basename(dirname(path))}/${basename(path, ".git")}` }];
  const home = findHome(root, repositories[0]?.gitDir, hooksDir);
  return { root, repositories, home, central: home && (await centralHooksIn(home)) };
}

/** The server's git reads the repository's config and the one in its own home, never the administrator's. */
export async function giteaObstacle({ home, central }: GiteaServer, gitDir: string): Promise<string | undefined> {
  const hooks = central ?? join(gitDir, "hooks");
  for (const file of [join(gitDir, "config"), ...(home && !central ? [join(home, ".gitconfig")] : [])]) {
    const configured = await settingIn(file, "core.hooksPath");
    if (configured === undefined) continue;
    if (realPath(resolve(gitDir, configured)) === realPath(hooks)) break;
    return `core.hooksPath is "${configured}" in ${file}, so git would not run the hooks in ${hooks}. Unset it there, and under [git.config] in app.ini if it comes from there.`;
  }
  if (isExecutable(join(hooks, "pre-receive"))) return undefined;
  return `${join(hooks, "pre-receive")} is missing or not executable, so no hook would run. On Gitea, run "gitea admin regenerate hooks". On Forgejo 16 or later, restart it and name its central hooks folder with --hooks-dir.`;
}

import { UserError } from "../../../core/errors.ts";
import { readConfig } from "../hook/config.ts";
import { exists } from "../hook/file-edits.ts";
import type { HostedRepository, HostName, Layout } from "../hook/layout.ts";
import { isInScope } from "../hook/repositories.ts";
import { isOurHook } from "../hook/script.ts";
import { findLayout, type TargetOptions } from "./index.ts";

/** A repository, and the install that applies to it: its own or the server-wide one. */
export interface Covered extends HostedRepository {
  layout: Layout;
  /** False if a server-wide hook skips it because it has no policy file. */
  isGuarded: boolean;
}

/** The part of a repository's path that `--all` takes, on hosts that have a server-wide hook. */
const SERVER_ROOTS: Partial<Record<HostName, RegExp>> = {
  gitolite: /^.*?\/repositories(?=\/)/,
  gitea: /^.*(?=\/[^/]+\/[^/]+$)/,
  forgejo: /^.*(?=\/[^/]+\/[^/]+$)/,
  gitlab: /^.*?(?=\/@(hashed|cluster)\/)/,
};

function isInstalled({ hooks, configFile }: Layout): boolean {
  return isOurHook(hooks.preReceive) || exists(configFile);
}

async function installedAt(path: string, options: TargetOptions): Promise<Layout | undefined> {
  try {
    const layout = await findLayout(path, options);
    return isInstalled(layout) ? layout : undefined;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** A repository's own install takes precedence over the server-wide one. On plain git, each has its own. */
async function layoutFor(gitDir: string, given: Layout, { all, hooksDir }: TargetOptions): Promise<Layout> {
  const { host } = given;
  if (host === "git") return all ? findLayout(gitDir, { host }) : given;
  if (all) return (await installedAt(gitDir, { host, hooksDir })) ?? given;
  const root = isInstalled(given) ? undefined : SERVER_ROOTS[host]?.exec(gitDir)?.[0];
  return (root && (await installedAt(root, { host, hooksDir, all: true }))) || given;
}

export async function coverageOf(path: string, options: TargetOptions): Promise<Covered[]> {
  const given = await findLayout(path, options);
  const covered: Covered[] = [];
  for (const repository of [...given.repositories, ...(given.selfGuarded ?? [])]) {
    const layout = await layoutFor(repository.gitDir, given, options);
    const isGuarded = await isInScope(repository.gitDir, readConfig(layout.configFile)?.scope);
    covered.push({ ...repository, layout, isGuarded });
  }
  return covered;
}

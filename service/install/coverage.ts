import { UserError } from "../errors.ts";
import { readConfig } from "./config.ts";
import { exists } from "./file-edits.ts";
import { findLayout, type TargetOptions } from "./hosts/index.ts";
import type { HostedRepository, Layout } from "./layout.ts";
import { hasPolicyFile } from "./repositories.ts";
import { isOurHook } from "./script.ts";

/** A repository with the install that it answers to. */
export interface Covered extends HostedRepository {
  layout: Layout;
  /** False where a server-wide hook passes it over, for want of a policy file. */
  isGuarded: boolean;
}

/** A repository's own install comes before the server-wide one. On plain git, each has its own. */
async function layoutFor(gitDir: string, serverWide: Layout): Promise<Layout> {
  try {
    const own = await findLayout(gitDir, { host: serverWide.host });
    return serverWide.host === "git" || isOurHook(own.hooks.preReceive) || exists(own.configFile) ? own : serverWide;
  } catch (error) {
    if (error instanceof UserError && serverWide.host !== "git") return serverWide;
    throw error;
  }
}

export async function coverageOf(path: string, options: TargetOptions): Promise<Covered[]> {
  const given = await findLayout(path, options);
  const covered: Covered[] = [];
  for (const repository of given.repositories) {
    const layout = options.all ? await layoutFor(repository.gitDir, given) : given;
    const isGuarded = !readConfig(layout.configFile)?.scope || (await hasPolicyFile(repository.gitDir));
    covered.push({ ...repository, layout, isGuarded });
  }
  return covered;
}

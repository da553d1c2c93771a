import { UserError } from "../../../core/errors.ts";
import type { Host, HostName, Layout, Target } from "../hook/layout.ts";
import { exactGitDir, realPath } from "../hook/repositories.ts";
import { plainGit } from "./git.ts";
import { forgejo, gitea } from "./gitea.ts";
import { gitlab } from "./gitlab.ts";
import { gitolite } from "./gitolite.ts";

/** Tried in this order. Plain git matches any path. */
const HOSTS: Partial<Record<HostName, Host>> = {
  gitlab,
  gitolite,
  forgejo,
  gitea,
  git: plainGit,
};

export interface TargetOptions {
  host?: HostName;
  all?: boolean;
  hooksDir?: string;
}

export async function findLayout(path: string, { host, all = false, hooksDir }: TargetOptions): Promise<Layout> {
  const target: Target = {
    path: all ? realPath(path) : await exactGitDir(path),
    all,
    hooksDir: hooksDir && realPath(hooksDir),
  };
  for (const [name, candidate] of Object.entries(HOSTS)) {
    if (host ? name === host : await candidate.recognises(target)) return candidate.layoutOf(target);
  }
  throw new UserError(`"${host}" is no host that install knows.`);
}

import { UserError } from "../../../../core/errors.ts";
import { hasHookProof } from "../../../../infra/auth/hook-proof.ts";
import { type GiteaAccountOptions, GiteaClient, unlessMissing } from "../../../../infra/gitea/client.ts";
import { probeHooks } from "../../../../infra/gitea/probe-hooks.ts";
import { giteaRepository, isWritable, mergeStylesOf, readBranch } from "../../../../infra/gitea/repository.ts";
import { attempt, fail, type NamedResult, named, ok } from "../check.ts";
import { requiredStatus, staleStatus } from "./protection.ts";

export interface GiteaTarget extends GiteaAccountOptions {
  /** OWNER/REPO */
  gitea: string;
  branch?: string;
}

/** Checks the account's access to one repository, and the protection of one branch. It changes nothing. */
export async function examineGitea(target: GiteaTarget): Promise<NamedResult[]> {
  if (!/^[\w.-]+\/[\w.-]+$/.test(target.gitea)) throw new UserError("Give --gitea a repository as OWNER/REPO.");
  const client = new GiteaClient(target);
  const { login } = await client.account();
  const repository = await unlessMissing(client.get(`/repos/${target.gitea}`, giteaRepository));
  if (!repository || !(await isWritable(client, repository))) {
    const fix = `Add ${login} to it with write access. An empty or archived repository and a mirror are left out.`;
    return named("account", fail(`The service does not guard ${target.gitea}.`, fix));
  }
  const { full_name: fullName, default_branch: defaultBranch } = repository;
  const name = target.branch ?? defaultBranch;
  const branch = await readBranch(client, fullName, name);
  if (!branch) throw new UserError(`${fullName} has no branch ${name}.`);
  return [
    ...named("account", ok(`${login} was given write access.`)),
    ...named("required", requiredStatus(name, branch)),
    ...(await attempt("staleness", async () => {
      const hasHook = hasHookProof(await probeHooks(client, fullName, defaultBranch));
      return named("staleness", staleStatus(hasHook, mergeStylesOf(repository)));
    })),
  ];
}

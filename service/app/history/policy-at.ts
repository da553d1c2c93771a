import { MAX_POLICY_BYTES } from "../../core/limits.ts";
import { decodeText } from "../../core/pins/text.ts";
import { type BasePolicy, POLICY_FILE, type Policy } from "../../core/policy/types.ts";
import { policyWithoutFile } from "../../core/policy-file/in-force.ts";
import { parsePolicy } from "../../core/policy-file/parse.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { firstParents } from "../../infra/git/revisions.ts";

/**
 * The policy in force at a commit, without reading its history, which needs that policy's `pins`. If the file is
 * invalid, it is the last valid one.
 */
export async function policyAt(repository: Repository, commit: string, base: BasePolicy | undefined): Promise<Policy> {
  const present = await validPolicy(repository, commit, base);
  if (present) return present;
  for (const edit of (await firstParents(repository.gitDir, commit, { path: POLICY_FILE })).reverse()) {
    const earlier = await validPolicy(repository, edit, base);
    if (earlier) return earlier;
  }
  return policyWithoutFile(base);
}

async function validPolicy(
  repository: Repository,
  commit: string,
  base: BasePolicy | undefined,
): Promise<Policy | undefined> {
  const [file] = await repository.objects([`${commit}:${POLICY_FILE}`]);
  if (file?.type !== "blob") return policyWithoutFile(base);
  const text = file.content && file.size <= MAX_POLICY_BYTES ? decodeText(file.content) : undefined;
  const result = text === undefined ? undefined : parsePolicy(text, base);
  return result?.valid ? result.policy : undefined;
}

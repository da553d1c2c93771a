import { MAX_POLICY_BYTES } from "../../core/limits.ts";
import { decodeText } from "../../core/pins/text.ts";
import { POLICY_FILE, type Policy } from "../../core/policy/types.ts";
import { parsePolicy } from "../../core/policy-file/parse.ts";
import { defaultPolicy } from "../../core/policy-file/schema.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { firstParents } from "../../infra/git/revisions.ts";

/**
 * The policy in force at a commit, without reading its history, which needs that policy's `pins`. If the file is
 * invalid, it is the last valid one.
 */
export async function policyAt(repository: Repository, commit: string): Promise<Policy> {
  const present = await validPolicy(repository, commit);
  if (present) return present;
  for (const edit of (await firstParents(repository.gitDir, commit, { path: POLICY_FILE })).reverse()) {
    const earlier = await validPolicy(repository, edit);
    if (earlier) return earlier;
  }
  return defaultPolicy;
}

async function validPolicy(repository: Repository, commit: string): Promise<Policy | undefined> {
  const [file] = await repository.objects([`${commit}:${POLICY_FILE}`]);
  if (file?.type !== "blob") return defaultPolicy;
  const text = file.content && file.size <= MAX_POLICY_BYTES ? decodeText(file.content) : undefined;
  const result = text === undefined ? undefined : parsePolicy(text);
  return result?.valid ? result.policy : undefined;
}

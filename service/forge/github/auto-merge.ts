import { messageOf } from "../../core/errors.ts";
import { RetryAt } from "../../infra/jobs/jobs.ts";
import type { ReconcileContext } from "../context.ts";
import { ownBranch } from "../own-branch.ts";

const MAX_BODY_LENGTH = 60_000;
const METHODS = ["squash", "merge", "rebase"] as const;
const OTHER_METHOD = /(squash|rebase|merge method|merge commits).* not allowed/i;
/** GitHub turns on auto-merge only for a pull request that has something to wait for. */
const NOTHING_TO_WAIT_FOR = /is in (clean|unstable|has_hooks) status/i;
const ENABLE_AUTO_MERGE = `mutation ($pullRequestId: ID!, $mergeMethod: PullRequestMergeMethod!, $expectedHeadOid: GitObjectID!) {
  enablePullRequestAutoMerge(input: {pullRequestId: $pullRequestId, mergeMethod: $mergeMethod, expectedHeadOid: $expectedHeadOid}) {
    clientMutationId
  }
}`;

/** Indented, so that names from pushes stay text and mention nobody. */
function textOf(message: string): { title: string; body: string } {
  const [title = "", , ...lines] = message.trimEnd().split("\n");
  const list = lines.map((line) => `    ${line}`).join("\n");
  const intro = "Highwater keeps this pull request up to date. Close it to drop these changes.";
  return { title, body: `${intro}\n\n${list}`.slice(0, MAX_BODY_LENGTH) };
}

/** Opens the service's pull request, or rewords the open one. Gives its number. */
export async function describePull(
  { api, site: { owner, repo } }: ReconcileContext,
  base: string,
  message: string,
  open: number | undefined,
): Promise<number> {
  const text = { owner, repo, ...textOf(message) };
  const { data } = await (open === undefined
    ? api.request("POST /repos/{owner}/{repo}/pulls", { ...text, base, head: ownBranch(base) })
    : api.request("PATCH /repos/{owner}/{repo}/pulls/{pull_number}", { ...text, pull_number: open }));
  return data.number;
}

export async function closePull({ api, site: { owner, repo } }: ReconcileContext, pull_number: number): Promise<void> {
  await api.request("PATCH /repos/{owner}/{repo}/pulls/{pull_number}", { owner, repo, pull_number, state: "closed" });
}

export async function readPull(
  { api, site: { owner, repo } }: ReconcileContext,
  pull_number: number,
): Promise<{ node_id: string; state: string; merged: boolean }> {
  return (await api.request("GET /repos/{owner}/{repo}/pulls/{pull_number}", { owner, repo, pull_number })).data;
}

/** Has GitHub merge this head once the branch's rules are met, by the first method that they allow. */
export async function mergeWhenReady(round: ReconcileContext, pull: number, head: string): Promise<void> {
  const { node_id, state } = await readPull(round, pull);
  if (state !== "open") return;
  for (const method of METHODS) {
    try {
      return await mergeBy(round, { pull, head, id: node_id }, method);
    } catch (error) {
      if (error instanceof RetryAt) throw error;
      if (OTHER_METHOD.test(messageOf(error)) && method !== METHODS.at(-1)) continue;
      const cause = messageOf(error).replace(/\s+/g, " ");
      throw new Error(
        `pull request #${pull} cannot merge by itself. Merge it, or turn on "Allow auto-merge". ${cause}`,
      );
    }
  }
}

async function mergeBy(
  { api, site: { owner, repo } }: ReconcileContext,
  { pull, head, id }: { pull: number; head: string; id: string },
  method: (typeof METHODS)[number],
): Promise<void> {
  try {
    await api.graphql(ENABLE_AUTO_MERGE, {
      pullRequestId: id,
      mergeMethod: method.toUpperCase(),
      expectedHeadOid: head,
    });
  } catch (error) {
    if (!NOTHING_TO_WAIT_FOR.test(messageOf(error))) throw error;
    const request = { owner, repo, pull_number: pull, sha: head, merge_method: method };
    await api.request("PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge", request);
  }
}

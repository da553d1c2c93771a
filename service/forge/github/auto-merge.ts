import { messageOf } from "../../core/errors.ts";
import type { GitHubApi } from "../../infra/github/app.ts";
import { RetryAt } from "../../infra/jobs/jobs.ts";
import type { AutoMerge, MergeStatus, PushRefusal } from "../forge.ts";
import { readMergeStatus } from "./merge-status.ts";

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

/** The body is indented as a code block, so that text from pushes cannot add markup or mention anyone. */
function textOf(message: string): { title: string; body: string } {
  const [title = "", , ...lines] = message.trimEnd().split("\n");
  const list = lines.map((line) => `    ${line}`).join("\n");
  const intro = "Highwater keeps this pull request up to date. Close it to drop these changes.";
  return { title, body: `${intro}\n\n${list}`.slice(0, MAX_BODY_LENGTH) };
}

export class GitHubAutoMerge implements AutoMerge {
  constructor(
    private readonly api: () => GitHubApi,
    private readonly where: { owner: string; repo: string },
  ) {}

  async savePullRequest({
    base,
    branch,
    message,
    number,
  }: Parameters<AutoMerge["savePullRequest"]>[0]): Promise<number> {
    const text = { ...this.where, ...textOf(message) };
    const { data } = await (number === undefined
      ? this.api().request("POST /repos/{owner}/{repo}/pulls", { ...text, base, head: branch })
      : this.api().request("PATCH /repos/{owner}/{repo}/pulls/{pull_number}", { ...text, pull_number: number }));
    return data.number;
  }

  async closePullRequest(pull_number: number): Promise<void> {
    await this.api().request("PATCH /repos/{owner}/{repo}/pulls/{pull_number}", {
      ...this.where,
      pull_number,
      state: "closed",
    });
  }

  /** Uses the first merge method that the repository allows. */
  async mergeWhenReady(pull: number, head: string): Promise<undefined> {
    const parameters = { ...this.where, pull_number: pull };
    const { node_id, state } = (await this.api().request("GET /repos/{owner}/{repo}/pulls/{pull_number}", parameters))
      .data;
    if (state !== "open") return;
    for (const method of METHODS) {
      try {
        await this.mergeBy({ pull, head, id: node_id }, method);
        return;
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

  mergeStatus(number: number): Promise<MergeStatus> {
    return readMergeStatus(this.api(), { ...this.where, number });
  }

  refusalIn(stderr: string): PushRefusal | undefined {
    if (/queued for merging/i.test(stderr)) return { cause: "queued" };
    // GitHub's codes for classic protection and for rulesets.
    if (/\bGH0(06|13)\b/.test(stderr)) return { cause: "protected" };
    if (!/error: 403/.test(stderr)) return undefined;
    return {
      cause: "forbidden",
      advice: 'GitHub refuses the App\'s push. Grant it "Contents: write" and "Pull requests: write".',
    };
  }

  private async mergeBy(
    { pull, head, id }: { pull: number; head: string; id: string },
    method: (typeof METHODS)[number],
  ): Promise<void> {
    try {
      await this.api().graphql(ENABLE_AUTO_MERGE, {
        pullRequestId: id,
        mergeMethod: method.toUpperCase(),
        expectedHeadOid: head,
      });
    } catch (error) {
      if (!NOTHING_TO_WAIT_FOR.test(messageOf(error))) throw error;
      const request = { ...this.where, pull_number: pull, sha: head, merge_method: method };
      await this.api().request("PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge", request);
    }
  }
}

import { z } from "zod";
import { isRollbackLabel } from "../../app/gate/rollback-label.ts";
import type { Remote } from "../../infra/git/remote.ts";
import { type GiteaClient, unlessMissing } from "../../infra/gitea/client.ts";
import { checkName } from "../../infra/github/app.ts";
import type { ForgePush } from "../../infra/store/forge-store.ts";
import type { AddedLabel, AutoMerge, Forge, PullRequest, PullRequestState } from "../forge.ts";
import { type CheckReport, passes, reportTitle } from "../report.ts";
import { GiteaAutoMerge } from "./auto-merge.ts";
import { saveComment } from "./comment.ts";
import { activityEntry, labelInTimeline, pushesInActivity, senderInTimeline, timelineEntry } from "./records.ts";
import type { GiteaRepo } from "./repo.ts";

const ACTIVITY_PAGES = 4;
const MAX_DESCRIPTION_LENGTH = 255;

const pullSchema = z.object({
  id: z.number(),
  number: z.number(),
  state: z.string(),
  merged: z.boolean(),
  merge_commit_sha: z.string().nullish(),
  labels: z.array(z.object({ name: z.string() })).nullish(),
  base: z.object({ ref: z.string() }),
  head: z.object({ ref: z.string(), sha: z.string(), repo_id: z.number() }),
});

/** One repository on Gitea or Forgejo. */
export class GiteaForge implements Forge {
  readonly autoMerge: AutoMerge;
  private readonly path: string;

  constructor(
    private readonly client: GiteaClient,
    private readonly repo: GiteaRepo,
  ) {
    this.path = `/repos/${repo.fullName}`;
    this.autoMerge = new GiteaAutoMerge(client, this.path);
  }

  async remote(): Promise<Remote> {
    return this.client.remote(this.repo.fullName);
  }

  /** The token's file is read at each use. */
  resetCredentials(): void {}

  async openPullRequests(): Promise<PullRequest[]> {
    // The list is missing where pull requests are turned off.
    const pulls = await unlessMissing(
      this.client.list(`${this.path}/pulls?state=open&sort=oldest`, pullSchema.array()),
    );
    return (pulls ?? [])
      .filter(({ head }) => head.sha)
      .map(({ id, number, head, base, labels }) => ({
        number,
        hookId: String(id),
        head: head.sha,
        base: base.ref,
        // One that was pushed to refs/for/ has no branch, and names its own ref.
        branch: head.repo_id === this.repo.id && !head.ref.startsWith("refs/pull/") ? head.ref : undefined,
        hasRollbackLabel: labels?.some(isRollbackLabel) ?? false,
      }));
  }

  async pullRequestState(number: number): Promise<PullRequestState | undefined> {
    const pull = await unlessMissing(this.client.get(`${this.path}/pulls/${number}`, pullSchema));
    if (!pull) return undefined;
    const mergeCommit = pull.merge_commit_sha ?? undefined;
    return { isOpen: pull.state === "open", isMerged: pull.merged, head: pull.head.sha, mergeCommit };
  }

  async recentPushes(branch: string): Promise<ForgePush[]> {
    const activity = this.client.list(`${this.path}/activities/feeds`, activityEntry.array(), ACTIVITY_PAGES);
    return pushesInActivity((await unlessMissing(activity)) ?? [], branch);
  }

  async rollbackLabel(pull: number): Promise<AddedLabel | undefined> {
    return labelInTimeline(await this.timeline(pull));
  }

  async headSender(pull: number, head: string): Promise<string | undefined> {
    return senderInTimeline(await this.timeline(pull), head);
  }

  postCheck(report: CheckReport): Promise<void> {
    const { head, base, undecided, link } = report;
    const description = [reportTitle(report), undecided ?? []].flat().join(": ");
    // Gitea lets a merge through on `warning` and `skipped`.
    const blocking = undecided === undefined ? "failure" : "error";
    return this.client.write("POST", `${this.path}/statuses/${head}`, {
      context: checkName(base),
      state: passes(report) ? "success" : blocking,
      description: Array.from(description).slice(0, MAX_DESCRIPTION_LENGTH).join(""),
      target_url: link,
    });
  }

  saveComment(pull: number, report: CheckReport): Promise<void> {
    return saveComment(this.client, this.path, pull, report);
  }

  private timeline(pull: number): Promise<z.infer<typeof timelineEntry>[]> {
    return this.client.list(`${this.path}/issues/${pull}/timeline`, timelineEntry.array().nullable());
  }
}

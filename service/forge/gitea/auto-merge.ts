import { z } from "zod";
import { type GiteaClient, GiteaFailure } from "../../infra/gitea/client.ts";
import { giteaRepository, mergeStylesOf } from "../../infra/gitea/repository.ts";
import type { AutoMerge, MergeStatus, PushRefusal } from "../forge.ts";

/** Gitea is still working out whether the branches merge, or the base has just moved. */
const BUSY = /try again later|out of date|behind the base|DivergingFastForwardOnly/i;
const BUSY_WAIT_MS = 2000;
const AWAITS_OTHERS = /status checks|approvals|requested changes|review requests/i;
const OTHERS_WAIT_MS = 30_000;

/**
 * The service merges its own pull request itself. Gitea's scheduled merge would take whatever head the branch has by
 * then, and gives up without a word.
 */
export class GiteaAutoMerge implements AutoMerge {
  constructor(
    private readonly client: GiteaClient,
    private readonly path: string,
  ) {}

  async savePullRequest(pull: { base: string; branch: string; message: string; number?: number }): Promise<number> {
    const { base, branch: head, message, number } = pull;
    const [title, ...rest] = message.split("\n");
    // An indented block is shown as it is, and mentions nobody.
    const text = { title, body: `\n${rest.join("\n").trim().replace(/^/gm, "    ")}` };
    const saved = z.object({ number: z.number() });
    const request =
      number === undefined
        ? this.client.request("POST", `${this.path}/pulls`, { ...text, base, head }, saved)
        : this.client.request("PATCH", `${this.path}/pulls/${number}`, text, saved);
    return (await request).number;
  }

  closePullRequest(pull: number): Promise<void> {
    return this.client.write("PATCH", `${this.path}/pulls/${pull}`, { state: "closed" });
  }

  async mergeWhenReady(pull: number, head: string): Promise<number | undefined> {
    const [style] = mergeStylesOf(await this.client.get(this.path, giteaRepository));
    try {
      await this.client.write("POST", `${this.path}/pulls/${pull}/merge`, { Do: style, head_commit_id: head });
      return Date.now();
    } catch (error) {
      if (!(error instanceof GiteaFailure)) throw error;
      if (BUSY.test(error.message)) return Date.now() + BUSY_WAIT_MS;
      if (AWAITS_OTHERS.test(error.message)) return Date.now() + OTHERS_WAIT_MS;
      throw error;
    }
  }

  /** Gitea never has it in hand. */
  async mergeStatus(): Promise<MergeStatus> {
    return { state: "stopped", stops: [] };
  }

  refusalIn(stderr: string): PushRefusal | undefined {
    if (/not allowed to push to protected branch/i.test(stderr)) return { cause: "protected" };
    if (!/permission denied for writing|returned error: 403/i.test(stderr)) return undefined;
    return { cause: "forbidden", advice: "its token needs write:repository, and its account needs write access" };
  }
}

import { Octokit } from "@octokit/core";
import { paginateRest } from "@octokit/plugin-paginate-rest";
import { isRollbackLabel } from "../../app/gate/declared-changes.ts";
import { messageOf } from "../../core/errors.ts";
import type { Label } from "./check.ts";

const TIMEOUT_MS = 30_000;
const Api = Octokit.plugin(paginateRest);

/**
 * Asks GitHub who labelled or pushed, with the job's token. A failed request adds a warning, and leaves that unknown.
 */
export class GitHubActivity {
  readonly warnings: string[] = [];
  private readonly api: InstanceType<typeof Api>;
  private readonly place: { owner: string; repo: string; per_page: number };

  constructor(baseUrl: string, repository: string, token: string | undefined) {
    const [owner = "", repo = ""] = repository.split("/");
    const timed: typeof fetch = (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) });
    this.api = new Api({ baseUrl, auth: token, request: { fetch: timed } });
    this.place = { owner, repo, per_page: 100 };
  }

  /**
   * Reads the current rollback label, since a re-run gets the old event. Returns `otherwise` if GitHub has no record.
   */
  async label(pull: number, otherwise?: Label): Promise<Label | undefined> {
    const events = await this.api
      .paginate("GET /repos/{owner}/{repo}/issues/{issue_number}/events", { ...this.place, issue_number: pull })
      .catch((error) => this.failed(`who labelled pull request ${pull}`, "pull-requests", error));
    const last = events?.findLast((event) => "label" in event && isRollbackLabel(event.label));
    if (!last) return otherwise;
    return last.event === "labeled" ? { by: last.actor?.login } : undefined;
  }

  async pusher(branch: string, commit: string): Promise<string | undefined> {
    const reply = await this.api
      .request("GET /repos/{owner}/{repo}/activity", { ...this.place, ref: `refs/heads/${branch}` })
      .catch((error) => this.failed(`who pushed ${branch}`, "contents", error));
    return reply?.data.find(({ after }) => after === commit)?.actor?.login;
  }

  private failed(what: string, permission: string, error: unknown): undefined {
    this.warnings.push(
      `GitHub did not say ${what} (${messageOf(error)}). Check that the job has "${permission}: read", and run it again.`,
    );
  }
}

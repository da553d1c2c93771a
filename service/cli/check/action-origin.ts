import { messageOf, UserError } from "../../core/errors.ts";
import { configVariables, isNotThere } from "../../infra/git/remote.ts";
import { findCommitId } from "../../infra/git/revisions.ts";
import { GitError, git } from "../../infra/git/run.ts";

/** The remote of a job's checkout. It is reached with the job's own git settings, and no ref is written. */
export class OriginRemote {
  private readonly env: Record<string, string>;

  constructor(
    private readonly gitDir: string,
    serverUrl: string,
    token: string | undefined,
  ) {
    const key = `http.${serverUrl}/.extraheader`;
    // The empty value drops the header that the checkout may have stored, since GitHub refuses two.
    this.env = configVariables(
      token
        ? [
            [key, ""],
            [key, `Authorization: Basic ${btoa(`x-access-token:${token}`)}`],
          ]
        : [],
    );
  }

  /** Each branch's commit, as it is now. */
  async tips(): Promise<Map<string, string>> {
    const lines = (await this.run(["ls-remote", "--heads", "origin"])).matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm);
    return new Map(Array.from(lines, ([, commit = "", branch = ""]) => [branch, commit]));
  }

  async fetch(commit: string): Promise<void> {
    if (await findCommitId(this.gitDir, commit)) return;
    const quietly = ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
    await this.run(["fetch", "--quiet", ...quietly, "origin", commit]);
  }

  /** For a commit that may have been force-pushed away. GitHub keeps those only for a while. */
  async fetchIfKept(commit: string): Promise<void> {
    await this.fetch(commit).catch((error) => {
      if (!isNotThere(messageOf(error))) throw error;
    });
  }

  private async run(args: string[]): Promise<string> {
    try {
      return await git(this.gitDir, args, { env: this.env });
    } catch (error) {
      const cause = (error instanceof GitError ? error.stderr : messageOf(error)).trim().replace(/\s+/g, " ");
      throw new UserError(`Cannot read "origin". Check that the job has "contents: read". ${cause}`);
    }
  }
}

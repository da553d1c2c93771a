import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { messageOf, UserError } from "../../core/errors.ts";
import { findCommitId } from "../../infra/git/revisions.ts";

/** The remote of a job's checkout. It is reached with the job's own git settings, and no ref is written. */
export class OriginRemote {
  private readonly env = { ...process.env, GIT_TERMINAL_PROMPT: "0" };

  constructor(
    private readonly gitDir: string,
    serverUrl: string,
    token: string | undefined,
  ) {
    if (!token) return;
    const key = `http.${serverUrl}/.extraheader`;
    const first = Number(process.env.GIT_CONFIG_COUNT ?? 0);
    // The empty value drops the header that the checkout may have stored, since GitHub refuses two.
    Object.assign(this.env, {
      GIT_CONFIG_COUNT: String(first + 2),
      [`GIT_CONFIG_KEY_${first}`]: key,
      [`GIT_CONFIG_VALUE_${first}`]: "",
      [`GIT_CONFIG_KEY_${first + 1}`]: key,
      [`GIT_CONFIG_VALUE_${first + 1}`]: `Authorization: Basic ${btoa(`x-access-token:${token}`)}`,
    });
  }

  /** Each branch's commit, as it is now. */
  async tips(): Promise<Map<string, string>> {
    const lines = (await this.git(["ls-remote", "--heads", "origin"])).matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm);
    return new Map(Array.from(lines, ([, commit = "", branch = ""]) => [branch, commit]));
  }

  async fetch(commit: string): Promise<void> {
    if (await findCommitId(this.gitDir, commit)) return;
    const quietly = ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
    await this.git(["fetch", "--quiet", ...quietly, "origin", commit]);
  }

  private async git(args: string[]): Promise<string> {
    const options = { env: this.env, maxBuffer: 1 << 28 };
    try {
      return (await promisify(execFile)("git", ["--git-dir", this.gitDir, ...args], options)).stdout;
    } catch (error) {
      const cause = messageOf(error).trim().replace(/\s+/g, " ");
      throw new UserError(`Cannot read "origin". Check that the job has "contents: read". ${cause}`);
    }
  }
}

import { execFile } from "node:child_process";
import { UserError } from "../errors.ts";
import { gitEnvironment } from "../git/run.ts";

/** Has the hook send the history, so that what is tried is the very way that pushes will take. Gives its report. */
export function sendHistory(hook: string, gitDir: string): Promise<string[]> {
  return new Promise((resolve, reject) => {
    const options = { cwd: gitDir, env: { ...gitEnvironment(), GIT_DIR: gitDir }, maxBuffer: 64 * 1024 * 1024 };
    const child = execFile("sh", [hook, "sync"], options, (error, _stdout, stderr) => {
      const lines = stderr.split("\n").filter(Boolean);
      if (!error) return resolve(lines);
      const cause = lines.at(-1)?.replace(/^.*\[undecided\] /, "") ?? error.message;
      reject(new UserError(`Could not send the history. ${cause}`));
    });
    child.stdin?.end();
  });
}

import { UserError } from "../../core/errors.ts";
import { GitError } from "../git/run.ts";

const CAUSES: [RegExp, string][] = [
  [/error: 30\d|redirect/i, "it redirects, so name the URL that it leads to"],
  [/Host key verification/i, "its SSH host key is not known"],
  [/certificate|SSL/i, "its certificate is not trusted, or TLS failed"],
  [
    /Authentication|could not read (?:Username|Password)|Permission denied|error: 40[13]/i,
    "git has no credentials that it accepts",
  ],
  [/error: 429/, "it limits the rate of requests"],
  [/error: 5\d\d/, "its server failed"],
  [/is shallow/, 'it is a shallow clone, so run "git fetch --unshallow" there'],
  [/dubious ownership/, "it belongs to another user, and is not in git's safe.directory"],
  [
    /not found|does not appear to be a git|not a git repository|error: 404/i,
    "there is no such repository, or it is hidden",
  ],
  [/resolve|connect|timed out|too slow|Empty reply/i, "it cannot be reached"],
];

/**
 * Why a source could not be read, for pushers. Git's own words go only to the log: they may quote the server, and
 * Renovate takes some of them for an outage of the git host.
 */
export function causeOf(error: unknown): string {
  if (error instanceof Error && error.name === "AbortError") return "it did not answer in time";
  if (error instanceof UserError) return "there is no such repository, or it cannot be opened";
  return (
    (error instanceof GitError && CAUSES.find(([words]) => words.test(error.stderr))?.[1]) || "git failed to fetch it"
  );
}

import { messageOf, UserError } from "../errors.ts";
import { findCommitId, isShallow, resolveCommit } from "../git/locate.ts";
import { GitError } from "../git/run.ts";
import { tidyReason } from "../history/declaration.ts";
import { HOW_TO_UNSHALLOW, judgeLanding } from "../local/landing.ts";
import { withRepository } from "../local/local-repository.ts";
import { type Verdict, verdictOf } from "../rules/finding.ts";
import { CHECK_FORMATS } from "./check-formats/formats.ts";
import type { CheckResult } from "./check-formats/result.ts";
import { showProgress } from "./output.ts";
import { warnOfInvalidPolicy } from "./read-history.ts";

export interface CheckOptions {
  directory: string;
  format: keyof typeof CHECK_FORMATS;
  pusher?: string;
  rollback?: string;
}

const EXIT_STATUS: Record<Verdict, number> = { accept: 0, refuse: 1, undecided: 2 };

export async function check(base: string, head: string, options: CheckOptions): Promise<number> {
  const result = await decide(base, head, options).catch(undecided);
  const format = await CHECK_FORMATS[options.format]();
  process.stdout.write(`${format(result)}\n`);
  return EXIT_STATUS[result.verdict];
}

async function decide(base: string, head: string, options: CheckOptions): Promise<CheckResult> {
  const declared = options.rollback === undefined ? undefined : tidyReason(options.rollback);
  if (declared === "") throw new UserError('--rollback needs a reason, such as --rollback "2.1.0 crashes".');
  return withRepository(options.directory, async (local) => {
    const commits = { base: await resolve(local.gitDir, base), head: await resolve(local.gitDir, head) };
    const facts = { pusher: options.pusher || undefined, declared };
    const { way, findings, invalidPolicy } = await judgeLanding(local, commits, facts, showProgress);
    warnOfInvalidPolicy(invalidPolicy);
    const verdict = verdictOf(findings);
    const subject = {
      push: `${head} on top of ${base}`,
      merge: `${head} merged into ${base}`,
      "already-landed": `${head}, which ${base} already contains`,
    }[way];
    if (verdict === "refuse") return { verdict, findings, message: `refused ${subject}` };
    const note = findings.some(({ level }) => level === "warn") ? " with warnings" : "";
    return { verdict, findings, message: `accepted ${subject}${note}` };
  });
}

/** In CI, a base that cannot be found usually was not fetched. */
async function resolve(gitDir: string, revision: string): Promise<string> {
  if (!(await findCommitId(gitDir, revision)) && (await isShallow(gitDir))) {
    throw new UserError(
      `"${revision}" names no commit in this shallow clone. ${HOW_TO_UNSHALLOW} Fetch that branch too.`,
    );
  }
  return resolveCommit(gitDir, revision);
}

/** A program that reads the output must get a verdict, whatever went wrong. */
function undecided(error: unknown): CheckResult {
  if (process.env.HIGHWATER_DEBUG) console.error(error);
  let hint = error instanceof UserError ? "" : " (set HIGHWATER_DEBUG=1 for details)";
  if (error instanceof GitError) hint = ". If objects are missing, use a full clone, with no --depth or --filter.";
  return { verdict: "undecided", findings: [], message: `${messageOf(error)}${hint}` };
}

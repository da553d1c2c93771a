import { withLabel } from "../../app/gate/declared-changes.ts";
import { judgeMerge } from "../../app/gate/judge-merge.ts";
import type { PushDetails } from "../../app/gate/session.ts";
import { withCurrentLines } from "../../app/history/current-lines.ts";
import { policyAt } from "../../app/history/policy-at.ts";
import { messageOf, UserError } from "../../core/errors.ts";
import { type Finding, type Verdict, verdictOf } from "../../core/judge/finding.ts";
import { tidyReason } from "../../core/ledger/declaration.ts";
import type { Step } from "../../core/ledger/step.ts";
import type { Policy } from "../../core/policy/types.ts";
import { type PolicyInForce, policyInForce } from "../../core/policy-file/in-force.ts";
import { findCommitId, hasAncestor, isCutOff, isShallow, resolveCommit } from "../../infra/git/revisions.ts";
import { GitError } from "../../infra/git/run.ts";
import { printWarning, showProgress } from "../../infra/terminal.ts";
import { branchNameOf, type CheckedBranches, checkFactSources, findDefaultBranch } from "../local/default-branch.ts";
import { type LocalRepository, withRepository } from "../local/local-repository.ts";
import { CHECK_FORMATS } from "./formats.ts";
import type { CheckResult } from "./result.ts";

/** A pull request's rollback label. */
export interface Label {
  /** Who added it, if that is known. */
  by: string | undefined;
  /** The commits that it covers. By default, all. */
  commits?: string[];
}

export interface CheckRequest {
  directory: string;
  merge?: boolean;
  pusher?: string;
  rollback?: string;
  labels?: Label[];
  /** For a caller that knows the branches better than the repository's refs do. */
  branches?: CheckedBranches;
  defaultBranch?: string;
}

export interface CheckOptions extends CheckRequest {
  format: keyof typeof CHECK_FORMATS;
  rollbackBy?: string;
}

const HOW_TO_UNSHALLOW =
  'Run "git fetch --unshallow", or set "fetch-depth: 0" on GitHub Actions or "GIT_DEPTH: 0" on GitLab.';
const EXIT_STATUS: Record<Verdict, number> = { accept: 0, refuse: 1, undecided: 2 };

export function check(base: string, head: string, options: CheckOptions): Promise<number> {
  const labels = options.rollbackBy === undefined ? [] : [{ by: options.rollbackBy || undefined }];
  return printCheck(runCheck(base, head, { ...options, labels }), options.format);
}

/** Prints a decision, or why there is none, and returns the exit status. */
export async function printCheck(decision: Promise<CheckResult>, name: CheckOptions["format"]): Promise<number> {
  const result = await decision.catch(undecided);
  const format = await CHECK_FORMATS[name]();
  // The Actions runner also reads commands from standard error, so the github format prints its own warnings.
  if (name !== "github") for (const warning of result.warnings) printWarning(warning);
  process.stdout.write(`${format(result)}\n`);
  return EXIT_STATUS[result.verdict];
}

export async function runCheck(base: string, head: string, request: CheckRequest): Promise<CheckResult> {
  const { directory, pusher, rollback, labels = [] } = request;
  const declared = rollback === undefined ? undefined : tidyReason(rollback);
  if (declared === "") throw new UserError('--rollback needs a reason, such as --rollback "2.1.0 crashes".');
  return withRepository(directory, async (local) => {
    const { findings, subject, invalidPolicy } = await judgeLocally(local, base, head, request, {
      pusher: pusher || undefined,
      declared,
      amend: (steps, policy) => steps.flatMap((step) => withItsLabel(step, policy, labels)),
    });
    const verdict = verdictOf(findings);
    const warnings = invalidPolicy
      ? [`The policy file is invalid, so the last valid one holds: ${invalidPolicy.problem}`]
      : [];
    for (const { by, commits } of labels) {
      const isStillRefused = findings.some(
        ({ level, rule, commit }) => level === "refuse" && rule !== "policy" && (commits?.includes(commit) ?? true),
      );
      if (isStillRefused)
        warnings.push(
          `The rollback label counts only where rollbackBy admits ${by ?? "everyone, since it is not known who added it"}.`,
        );
    }

    if (verdict === "refuse") return { verdict, findings, warnings, message: `refused ${subject}` };
    const suffix = findings.some(({ level }) => level === "warn") ? " with warnings" : "";
    return { verdict, findings, warnings, message: `accepted ${subject}${suffix}` };
  });
}

/** `subject` describes what was judged. Throws if it cannot decide. */
async function judgeLocally(
  local: LocalRepository,
  baseRevision: string,
  headRevision: string,
  { merge, branches, defaultBranch }: CheckRequest,
  push: PushDetails,
): Promise<{ findings: Finding[]; subject: string; invalidPolicy?: PolicyInForce["invalid"] }> {
  const { gitDir, repository, reader } = local;
  const [base, head] = [await resolve(gitDir, baseRevision), await resolve(gitDir, headRevision)];
  // A mistyped flag fails at once. Otherwise the branches are looked up only if a commit edits the policy file.
  const given = defaultBranch === undefined ? undefined : await findDefaultBranch(gitDir, defaultBranch);
  const findBranches = async (): Promise<CheckedBranches> =>
    branches ?? {
      baseName: await branchNameOf(gitDir, baseRevision),
      main: given ?? (await findDefaultBranch(gitDir)),
    };
  if (await hasAncestor(gitDir, base, head)) {
    return { findings: [], subject: `${headRevision}, which ${baseRevision} already contains` };
  }
  if (await isCutOff(repository, [base, head])) {
    throw new UserError(`This clone is shallow, and floors come from the whole history. ${HOW_TO_UNSHALLOW}`);
  }
  const gaps = { whole: true };
  const { pins: customPins } = await policyAt(repository, base);
  let invalidPolicy: PolicyInForce["invalid"];
  const { findings, isFastForward } = await judgeMerge(
    { repository, reader, gapsFor: () => gaps },
    { ...push, base, head, customPins, mayFastForward: !merge, isReadOnly: true },
    async () => {
      const ledger = await local.ledgerOf(base, { ...gaps, customPins }, showProgress);
      const { policy, invalid } = policyInForce(ledger.policy);
      invalidPolicy = invalid;
      return { ledger, policy, sources: checkFactSources(local, base, head, findBranches) };
    },
  );
  if (isFastForward) return { findings, subject: `${headRevision} on top of ${baseRevision}`, invalidPolicy };
  const subject = `${headRevision} merged into ${baseRevision}`;
  return { findings: await withCurrentLines(repository, head, findings, customPins), subject, invalidPolicy };
}

function withItsLabel(step: Step, policy: Policy, labels: Label[]): Step[] {
  const label = labels.find(({ commits }) => commits?.includes(step.commit) ?? true);
  return label ? withLabel([step], policy, label.by) : [step];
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
  return { verdict: "undecided", findings: [], warnings: [], message: `${messageOf(error)}${hint}` };
}

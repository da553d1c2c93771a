import type { EvidenceOptions } from "../../app/evidence/outside.ts";
import type { RepoEvidence } from "../../app/evidence/repo-evidence.ts";
import { judgeMerge } from "../../app/gate/judge-merge.ts";
import { evidenceSource } from "../../app/gate/prepare-judge.ts";
import type { PushDetails } from "../../app/gate/session.ts";
import { withCurrentLines } from "../../app/history/current-lines.ts";
import { messageOf, UserError } from "../../core/errors.ts";
import { type Finding, type Verdict, verdictOf } from "../../core/judge/finding.ts";
import { LACKS_EVIDENCE } from "../../core/judge/text.ts";
import { reasonIn } from "../../core/ledger/declaration.ts";
import { policyInForce, policyWarnings } from "../../core/policy-file/in-force.ts";
import { findCommitId, hasAncestor, isCutOff, isShallow, resolveCommit } from "../../infra/git/revisions.ts";
import { GitError } from "../../infra/git/run.ts";
import { printWarning } from "../../infra/terminal.ts";
import { branchTipOf, type CheckedBranches, checkFactSources, findBranches } from "../local/default-branch.ts";
import { localGathering, withEvidence } from "../local/local-evidence.ts";
import { type LocalOptions, type LocalRepository, withGivenRepository } from "../local/local-repository.ts";
import { CHECK_FORMATS } from "./formats.ts";
import { type Squash, squashIn, squashWarnings } from "./gitlab-squash.ts";
import { type CheckedPull, CheckedPulls } from "./pulls.ts";
import type { CheckResult } from "./result.ts";

export interface CheckRequest extends EvidenceOptions, LocalOptions {
  merge?: boolean;
  pusher?: string;
  rollback?: string;
  pulls?: CheckedPull[];
  /** For a caller that knows the branches better than the repository's refs do. */
  branches?: CheckedBranches;
  defaultBranch?: string;
  squash?: Squash;
}

export interface CheckOptions extends CheckRequest {
  format: keyof typeof CHECK_FORMATS;
  rollbackBy?: string;
}

const HOW_TO_UNSHALLOW =
  'Run "git fetch --unshallow", or set "fetch-depth: 0" on GitHub Actions or "GIT_DEPTH: 0" on GitLab.';
/** For sources and registries. A CI job clones each source anew. */
const PATIENCE_MS = 2 * 60_000;
const EXIT_STATUS: Record<Verdict, number> = { accept: 0, refuse: 1, undecided: 2 };

export function check(base: string, head: string, options: CheckOptions): Promise<number> {
  const { rollbackBy } = options;
  const pulls = rollbackBy === undefined ? [] : [{ head, label: { by: rollbackBy || undefined, head } }];
  return printCheck(runCheck(base, head, { ...options, pulls, squash: squashIn(process.env) }), options.format);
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
  const { pusher, rollback } = request;
  if (rollback?.trim() === "") throw new UserError('--rollback needs a reason, such as --rollback "2.1.0 crashes".');
  const declared = rollback === undefined ? undefined : reasonIn(rollback);
  return withGivenRepository(request, async (local) => {
    const push = { pusher: pusher || undefined, declared };
    const { findings, subject, warnings } = await withEvidence(request, (evidence) =>
      judgeLocally(local, evidence, base, head, request, push),
    );
    if (rollback && !declared) warnings.push(`--rollback "${rollback}" is a placeholder, and declares nothing.`);
    const verdict = verdictOf(findings);
    if (verdict === "undecided") return { verdict, findings, warnings, message: LACKS_EVIDENCE };
    if (verdict === "refuse") return { verdict, findings, warnings, message: `refused ${subject}` };
    const suffix = findings.some(({ level }) => level === "warn") ? " with warnings" : "";
    return { verdict, findings, warnings, message: `accepted ${subject}${suffix}` };
  });
}

/** `subject` describes what was judged. Throws if it cannot decide. */
async function judgeLocally(
  local: LocalRepository,
  evidence: RepoEvidence,
  baseRevision: string,
  headRevision: string,
  { merge, branches: named, defaultBranch, pulls: known = [], squash }: CheckRequest,
  push: PushDetails,
): Promise<{ findings: Finding[]; subject: string; warnings: string[] }> {
  const { gitDir, repository, reader } = local;
  const [base, head] = [await resolve(gitDir, baseRevision), await resolve(gitDir, headRevision)];
  const branches = named ?? (await findBranches(gitDir, baseRevision, defaultBranch));
  const baseTip = branchTipOf(base, branches);
  if (await hasAncestor(gitDir, base, head)) {
    return { findings: [], subject: `${headRevision}, which ${baseRevision} already contains`, warnings: [] };
  }
  if (await isCutOff(repository, [base, head])) {
    throw new UserError(`This clone is shallow, and floors come from the whole history. ${HOW_TO_UNSHALLOW}`);
  }
  const gaps = { whole: true };
  const { pins: customPins } = await local.policyAt(base);
  const source = { repository, reader, gapsFor: () => gaps };
  const pulls = new CheckedPulls(known);
  const amend: PushDetails["amend"] = (steps, policy) => pulls.amend(source, base, steps, policy);
  let inForce = policyInForce(undefined, local.basePolicy);
  const judged = await judgeMerge(
    source,
    {
      ...push,
      amend,
      branch: baseTip.branch ?? branches.main?.name,
      base,
      head,
      below: known.filter(({ lower }) => lower).map((it) => it.head),
      customPins,
      mayFastForward: !merge,
      isReadOnly: true,
    },
    async (steps) => {
      const ledger = await local.excerptFor(steps, baseTip, { ...gaps, customPins });
      inForce = policyInForce(ledger.policy, local.basePolicy);
      const gathering = { ...localGathering(local, base, branches, [head]), until: Date.now() + PATIENCE_MS };
      const sources = {
        ...checkFactSources(local, base, head, branches),
        evidence: evidenceSource(evidence, gathering),
      };
      return { ledger, policy: inForce.policy, sources };
    },
  );
  const { findings, isFastForward } = judged;
  const { policy } = inForce;
  const warnings = [
    ...policyWarnings(inForce),
    ...pulls.warnings(findings, policy),
    ...(squash ? squashWarnings(squash, judged, policy) : []),
  ];
  if (isFastForward) return { findings, subject: `${headRevision} on top of ${baseRevision}`, warnings };
  const subject = `${headRevision} merged into ${baseRevision}`;
  return { findings: await withCurrentLines(repository, head, findings, customPins), subject, warnings };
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

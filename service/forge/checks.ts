import type { BranchDecision } from "../app/gate/decide.ts";
import type { RepoState } from "../app/gate/repo-state.ts";
import { NeedsObjects } from "../app/gate/session.ts";
import { conditionsAt } from "../core/actions/in-force.ts";
import { httpStatusOf, messageOf } from "../core/errors.ts";
import { groupBy } from "../core/group-by.ts";
import { awaitsOutside, type Finding, verdictOf } from "../core/judge/finding.ts";
import { policyId } from "../core/policy-file/in-force.ts";
import { MissingObjects } from "../infra/git/repository.ts";
import { hasAncestor } from "../infra/git/revisions.ts";
import { GitError } from "../infra/git/run.ts";
import { RetryAt } from "../infra/jobs/jobs.ts";
import type { StoredCheck } from "../infra/store/forge-store.ts";
import { idOf } from "../infra/store/ids.ts";
import { pullNumberOf } from "./candidates.ts";
import type { MergeCandidate, ReconcileContext } from "./context.ts";
import { judgeCandidate, queuedPulls } from "./judge-candidate.ts";
import { type CheckReport, passes, resultOf } from "./report.ts";
import { salvagePull } from "./salvage.ts";

const REFUSED_RETRY_MS = 60_000;
const UNVERIFIED_RETRY_MS = 5 * 60_000;

/** What each candidate's check was judged on, by its subject. */
type CheckInputs = Map<string, Pick<StoredCheck, "inputs" | "retryAt" | "declarations" | "proposal">>;

/**
 * Whether to show a failure on the checks. The first may be transient. The forge's own 5xx errors get more retries,
 * since a failed check would not help then.
 */
export function isPersistentFailure(error: unknown, failures: number): boolean {
  if (error instanceof RetryAt) return false;
  const isOutage = !(error instanceof GitError) && (httpStatusOf(error) ?? 0) >= 500;
  return failures > (isOutage ? 2 : 0);
}

/** Brings every candidate's check up to date, even if one cannot be judged. Returns the times at which waits end. */
export async function updateChecks(
  context: ReconcileContext,
  state: RepoState,
  tips: Map<string, string>,
  candidates: MergeCandidate[],
  failures: number,
): Promise<number[]> {
  await context.store.applyReruns();
  const byCheck = groupBy(candidates, ({ head, base }) => `${head} ${base}`);
  const now = Date.now();
  const { fingerprint, changesAt } = conditionsAt(
    state.policy,
    await context.handle.ledgers.store.actions.since(now),
    now,
  );
  // A check that passes must fail once a freeze starts or an allowance ends.
  const waits = changesAt === undefined || candidates.length === 0 ? [] : [changesAt];
  const basis = [policyId(state), state.invalid?.commit, state.generation, idOf(fingerprint)];
  const errors: unknown[] = [];
  for (const sharing of byCheck.values()) {
    try {
      const wait = await updateCheck(context, state, tips, sharing, basis);
      if (wait !== undefined) waits.push(wait);
    } catch (error) {
      if (error instanceof RetryAt) throw error;
      errors.push(error);
      if (isPersistentFailure(error, failures))
        for (const candidate of sharing) await reportFailure(context, candidate, error);
    }
  }
  if (errors.some((error) => error instanceof NeedsObjects)) await context.clone.discard();
  if (errors.length > 0) throw errors[0];
  return waits;
}

/** A check belongs to a commit. Pull requests with one head and base share it, so it passes only if all of them do. */
async function updateCheck(
  context: ReconcileContext,
  state: RepoState,
  tips: Map<string, string>,
  sharing: MergeCandidate[],
  basis: unknown[],
): Promise<number | undefined> {
  const [first] = sharing;
  if (!first) return undefined;
  const tip = tips.get(first.base);

  const last = await context.store.check(first.subject);
  const queued = await queuedPulls(context, first);
  const inputs = JSON.stringify([sharing, tip, queued, ...basis]);
  if (last?.inputs === inputs && (last.retryAt ?? Number.POSITIVE_INFINITY) > Date.now()) return last.retryAt;
  // A forge takes a moment to close a merged pull request. Its empty merge would pass, and hide the push's own check.
  const { repository, path } = context.clone;
  if (tip && (await repository.findCommit(first.head)) && (await hasAncestor(path, tip, first.head))) return undefined;

  const judged = [];
  for (const candidate of sharing) {
    const { report, decision, ...kept } = await judgeCandidate(context, state, tips, candidate);
    if (decision) report.notes.push(...(await salvagePull(context, state, candidate, decision)));
    if (decision) report.link = await logDecision(context, state, candidate, decision);
    judged.push({ subject: candidate.subject, report, kept });
  }
  const reports = judged.map(({ report }) => report);
  const waits = reports.flatMap(({ findings }) => findings).flatMap((finding) => nextJudgement(finding) ?? []);
  const retryAt = waits.length > 0 ? waits.reduce((a, b) => Math.min(a, b)) : undefined;
  const worst = reports.reduce((a, b) => (passes(a) && !passes(b) ? b : a));
  await publish(context, worst, new Map(judged.map(({ subject, kept }) => [subject, { inputs, retryAt, ...kept }])));
  return retryAt;
}

/** When a finding may have ended with no push. Nothing tells of an image that is published, so that is asked again. */
function nextJudgement(finding: Finding): number | undefined {
  const { rule, level, retryAt } = finding;
  // A check that passed unverified may hide a downgrade.
  if (level !== "refuse") return rule === "unverified" ? Date.now() + UNVERIFIED_RETRY_MS : undefined;
  if (awaitsOutside(finding)) return Date.now() + REFUSED_RETRY_MS;
  return retryAt ? Date.parse(retryAt) : undefined;
}

async function logDecision(
  { decisionLog, linkTo, handle, lease }: ReconcileContext,
  state: RepoState,
  candidate: MergeCandidate,
  decision: BranchDecision,
): Promise<string | undefined> {
  const { subject, pusher } = candidate;
  const pullRequest = pullNumberOf(subject);
  const verdict = verdictOf(decision.findings);
  await lease.confirm();
  const id = await decisionLog.write(
    { repository: handle.name, source: "check", state, push: { pusher }, pullRequest, verdict },
    decision,
    false,
  );
  return linkTo(`/decisions/${id}`);
}

/** Forges rate-limit writes, so an unchanged result is not sent again. */
async function publish(
  { forge, store, lease }: ReconcileContext,
  report: CheckReport,
  inputsBySubject: CheckInputs,
): Promise<void> {
  const shown = { head: report.head, base: report.base, result: resultOf(report) };
  const save = async (changes?: Partial<StoredCheck>): Promise<void> => {
    await lease.confirm();
    for (const [subject, inputs] of inputsBySubject)
      await store.saveCheck({ subject, ...shown, ...inputs, ...changes });
  };
  const stored = await Promise.all([...inputsBySubject.keys()].map((subject) => store.check(subject)));
  if (stored.every((last) => last?.result === shown.result)) return save();
  // Clear the stored result first: if the request fails or the service dies, it is unknown what the forge shows.
  await save({ inputs: "", result: "" });
  await forge.postCheck(report).finally(() =>
    lease.confirm().catch(async (error: unknown) => {
      // The request may have reached the forge after a newer result from the replica that has taken the job.
      await store.requestRerun(report.head);
      throw error;
    }),
  );
  for (const subject of inputsBySubject.keys()) {
    const pull = pullNumberOf(subject);
    if (pull !== undefined) await forge.saveComment?.(pull, report);
  }
  await save();
}

/** Takes the findings off pull requests that were checked, and whose base is not guarded now. */
export async function withdrawComments(
  { forge, store, lease }: ReconcileContext,
  unguarded: MergeCandidate[],
): Promise<void> {
  if (!forge.saveComment) return;
  for (const { subject, head, base } of unguarded) {
    if (!(await store.check(subject))) continue;
    await lease.confirm();
    await forge.saveComment(Number(subject), {
      head,
      base,
      findings: [],
      notes: [`Highwater does not guard ${base}.`],
    });
    await store.deleteSubject(subject, undefined);
  }
}

export async function reportFailure(
  context: ReconcileContext,
  { subject, head, base }: Pick<MergeCandidate, "subject" | "head" | "base">,
  error: unknown,
): Promise<void> {
  const { handle, store, defaultBranch, log } = context;
  const last = await store.check(subject);
  if (!last && base !== defaultBranch && !(await handle.ledgers.store.branches()).includes(base)) return;
  const isGit = error instanceof GitError || error instanceof MissingObjects || error instanceof NeedsObjects;
  const undecided = `${isGit ? "Highwater could not fetch or read the commits" : "Highwater failed"}. It keeps trying, and its log has the cause.`;
  const { declarations = [], proposal } = last?.head === head ? last : {};
  const inputsBySubject: CheckInputs = new Map([[subject, { inputs: "", declarations, proposal }]]);
  try {
    await publish(context, { head, base, findings: [], notes: [], undecided }, inputsBySubject);
  } catch (failure) {
    if (failure instanceof RetryAt) throw failure;
    log.warn({ repository: handle.name, cause: messageOf(failure) }, "could not report an undecided check");
  }
}

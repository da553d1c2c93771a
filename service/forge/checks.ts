import type { BranchDecision } from "../app/gate/decide.ts";
import type { RepoState } from "../app/gate/repo-state.ts";
import { NeedsObjects } from "../app/gate/session.ts";
import { messageOf } from "../core/errors.ts";
import { verdictOf } from "../core/judge/finding.ts";
import { MissingObjects } from "../infra/git/repository.ts";
import { hasAncestor } from "../infra/git/revisions.ts";
import { GitError } from "../infra/git/run.ts";
import { httpStatusOf } from "../infra/github/app.ts";
import { RetryAt } from "../infra/jobs/jobs.ts";
import type { MergeCandidate } from "./candidates.ts";
import type { ReconcileContext } from "./context.ts";
import { type CheckReport, passes, postCheck, resultOf } from "./github/check-run.ts";
import type { StoredCheck } from "./github/repo.ts";
import { judgeCandidate, queuedDeclarations } from "./judge-candidate.ts";
import { salvagePull } from "./salvage.ts";

/** What a proposal's check rests on, by its subject. */
type Bases = Map<string, Pick<StoredCheck, "inputs" | "retryAt" | "grants">>;

/** One failure alone may be a passing fault. GitHub's own 5xx get longer, since a red check is no cure for them. */
export function isLasting(error: unknown, failures: number): boolean {
  if (error instanceof RetryAt) return false;
  const isOutage = !(error instanceof GitError) && (httpStatusOf(error) ?? 0) >= 500;
  return failures > (isOutage ? 2 : 0);
}

/** Gives the times at which waits end. One that cannot be judged does not keep the others from their checks. */
export async function checkAll(
  round: ReconcileContext,
  known: RepoState,
  tips: Map<string, string>,
  proposals: MergeCandidate[],
  failures: number,
): Promise<number[]> {
  await takeReruns(round);
  const byCheck = new Map<string, MergeCandidate[]>();
  for (const proposal of proposals) {
    const key = `${proposal.head} ${proposal.base}`;
    byCheck.set(key, [...(byCheck.get(key) ?? []), proposal]);
  }
  const waits: number[] = [];
  const errors: unknown[] = [];
  for (const sharing of byCheck.values()) {
    try {
      const wait = await check(round, known, tips, sharing);
      if (wait !== undefined) waits.push(wait);
    } catch (error) {
      if (error instanceof RetryAt) throw error;
      errors.push(error);
      if (isLasting(error, failures)) for (const proposal of sharing) await reportFailure(round, proposal, error);
    }
  }
  if (errors.some((error) => error instanceof NeedsObjects)) await round.clone.discard();
  if (errors.length > 0) throw errors[0];
  return waits;
}

/** A re-run forgets what was reported, so the check is made and sent again, once. */
async function takeReruns({ notes }: ReconcileContext): Promise<void> {
  const heads = await notes.reruns.all();
  if (heads.size === 0) return;
  for (const [subject, note] of await notes.checks.all()) {
    if (heads.has(note.head)) await notes.checks.set(subject, { ...note, inputs: "", result: "" });
  }
  for (const head of heads.keys()) await notes.reruns.delete(head);
}

/** A check belongs to a commit. Pull requests with one head and base share it, so it passes only if all of them do. */
async function check(
  round: ReconcileContext,
  known: RepoState,
  tips: Map<string, string>,
  sharing: MergeCandidate[],
): Promise<number | undefined> {
  const [first] = sharing;
  if (!first) return undefined;
  const tip = tips.get(first.base);
  const last = await round.notes.checks.get(first.subject);
  const inputs = JSON.stringify([
    sharing,
    tip,
    known.blob,
    known.invalid?.commit,
    await queuedDeclarations(round, first),
  ]);
  if (last?.inputs === inputs && (last.retryAt ?? Number.POSITIVE_INFINITY) > Date.now()) return last.retryAt;
  // GitHub takes a moment to close what has landed. A merge of nothing would pass, and hide the push's own check.
  const { repository, path } = round.clone;
  if (tip && (await repository.findCommit(first.head)) && (await hasAncestor(path, tip, first.head))) return undefined;

  const judged = [];
  for (const proposal of sharing) {
    const { report, grants, ruling } = await judgeCandidate(round, known, tips, proposal);
    if (ruling) report.notes.push(...(await salvagePull(round, known, proposal, ruling)));
    if (ruling) report.link = await writeDown(round, known, proposal, ruling);
    judged.push({ subject: proposal.subject, report, grants });
  }
  const reports = judged.map(({ report }) => report);
  const waits = reports
    .flatMap(({ findings }) => findings)
    .flatMap(({ level, retryAt }) => (level === "refuse" && retryAt ? [Date.parse(retryAt)] : []));
  const retryAt = waits.length > 0 ? waits.reduce((a, b) => Math.min(a, b)) : undefined;
  const worst = reports.reduce((a, b) => (passes(a) && !passes(b) ? b : a));
  await publish(round, worst, new Map(judged.map(({ subject, grants }) => [subject, { inputs, retryAt, grants }])));
  return retryAt;
}

async function writeDown(
  { gate, guarded }: ReconcileContext,
  known: RepoState,
  proposal: MergeCandidate,
  ruling: BranchDecision,
): Promise<string | undefined> {
  const { head, subject, queued, pusher } = proposal;
  const pullRequest = queued ? undefined : Number(subject);
  const occasion = { repository: guarded.name, source: "check", known, push: { pusher }, pullRequest } as const;
  const id = await gate.journal.write(
    { ...occasion, verdict: verdictOf(ruling.findings) },
    { ...ruling, tip: head },
    false,
  );
  return gate.link(`/decisions/${id}`);
}

/** GitHub limits how much an App may write, so a result that has not changed is not sent again. */
async function publish({ api, site, notes }: ReconcileContext, report: CheckReport, bases: Bases): Promise<void> {
  const shown = { head: report.head, base: report.base, result: resultOf(report) };
  const save = async (doubt?: Partial<StoredCheck>): Promise<void> => {
    for (const [subject, basis] of bases) await notes.checks.set(subject, { ...shown, ...basis, ...doubt });
  };
  const lasts = await Promise.all([...bases.keys()].map((subject) => notes.checks.get(subject)));
  if (lasts.some((last) => last?.result !== shown.result)) {
    // If the request fails or the service dies, nobody knows which result GitHub shows.
    await save({ inputs: "", result: "" });
    await postCheck(api, site, report);
  }
  await save();
}

export async function reportFailure(
  round: ReconcileContext,
  { subject, head, base }: Pick<MergeCandidate, "subject" | "head" | "base">,
  error: unknown,
): Promise<void> {
  const { gate, guarded, notes, site } = round;
  const last = await notes.checks.get(subject);
  if (!last && base !== site.defaultBranch && !(await guarded.ledgers.store.branches()).includes(base)) return;
  const isGit = error instanceof GitError || error instanceof MissingObjects || error instanceof NeedsObjects;
  const undecided = `${isGit ? "Highwater could not fetch or read the commits" : "Highwater failed"}. It keeps trying, and its log has the cause.`;
  const bases: Bases = new Map([[subject, { inputs: "", grants: last?.head === head ? last.grants : [] }]]);
  try {
    await publish(round, { head, base, findings: [], notes: [], undecided }, bases);
  } catch (failure) {
    if (failure instanceof RetryAt) throw failure;
    gate.log.warn({ repository: guarded.name, cause: messageOf(failure) }, "could not report an undecided check");
  }
}

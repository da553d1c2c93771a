import { messageOf } from "../errors.ts";
import type { Gate } from "../gate/gate.ts";
import type { Survey } from "../gate/survey.ts";
import { NeedsObjects } from "../gate/types.ts";
import { MissingObjects } from "../git/missing.ts";
import { branchTips } from "../git/remote.ts";
import { GitError, git } from "../git/run.ts";
import { RetryAt } from "../jobs/jobs.ts";
import { isGuarded } from "../policy/settings.ts";
import { type GitHubApp, unlessHidden } from "./app.ts";
import { postCheck, type Report, resultOf } from "./check-run.ts";
import { judgeProposal } from "./judge-proposal.ts";
import { followBranches } from "./landed.ts";
import { mergeGroups, openPulls, type Proposal } from "./proposals.ts";
import { fetchRefs, type Round } from "./round.ts";
import { type CheckNote, notesOf, register, type Site, siteOf } from "./site.ts";

const DAY_MS = 24 * 60 * 60_000;

/**
 * Makes every check of a repository right for how it stands now. Whatever event or timer led here, the work is the
 * same. Gives the time at which a wait ends, if one does.
 */
export async function reconcile(
  gate: Gate,
  app: GitHubApp,
  heard: Site,
  failures: number,
): Promise<number | undefined> {
  const api = app.api(heard.installation);
  const current = await unlessHidden(
    api.request("GET /repos/{owner}/{repo}", { owner: heard.owner, repo: heard.repo }),
  );
  const site = current?.data.id === heard.id ? siteOf(heard.installation, current.data) : heard;
  const name = await register(gate.database, site);
  return gate.repositories.use(name, async (guarded) => {
    const round: Round = { gate, app, api, site, guarded, clone: guarded.clone(), notes: notesOf(gate.database, name) };
    const pulls = await openPulls(round);
    let tips: Map<string, string>;
    let known: Survey;
    try {
      await fetchRefs(round, ["+refs/heads/*:refs/heads/*"]);
      tips = await branchTips(round.clone.path);
      known = await followBranches(round, tips);
    } catch (error) {
      if (error instanceof NeedsObjects) await round.clone.discard();
      // A base may have moved unseen, so no green check can be left standing. One failure alone may be a passing fault.
      if (failures > 0 && !(error instanceof RetryAt))
        for (const pull of pulls) await reportFailure(round, pull, error);
      throw error;
    }
    const proposals = [...pulls, ...(await mergeGroups(round, tips))].filter(({ base }) =>
      isGuarded(known.policy, base, site.defaultBranch),
    );
    const waits = await checkAll(round, known, tips, proposals, failures);
    await forgetOld(round, proposals);
    return waits.length > 0 ? Math.min(...waits) : undefined;
  });
}

/** One that cannot be judged does not keep the others from their checks. */
async function checkAll(
  round: Round,
  known: Survey,
  tips: Map<string, string>,
  proposals: Proposal[],
  failures: number,
): Promise<number[]> {
  const waits: number[] = [];
  const errors: unknown[] = [];
  const reruns = await round.notes.reruns.all();
  for (const proposal of proposals) {
    try {
      const { retryAt } = await check(round, known, tips, proposal, reruns.has(proposal.head));
      if (retryAt !== undefined) waits.push(retryAt);
    } catch (error) {
      if (error instanceof RetryAt) throw error;
      errors.push(error);
      if (failures > 0) await reportFailure(round, proposal, error);
    }
  }
  if (errors.some((error) => error instanceof NeedsObjects)) await round.clone.discard();
  if (errors.length > 0) throw errors[0];
  for (const head of reruns.keys()) await round.notes.reruns.delete(head);
  return waits;
}

async function check(
  round: Round,
  known: Survey,
  tips: Map<string, string>,
  proposal: Proposal,
  isRerun: boolean,
): Promise<CheckNote> {
  const last = await round.notes.checks.get(proposal.subject);
  const inputs = JSON.stringify([proposal, tips.get(proposal.base), known.blob, known.invalid?.commit]);
  if (last?.inputs === inputs && !isRerun && (last.retryAt ?? Number.POSITIVE_INFINITY) > Date.now()) return last;

  const { report, grants, ruling } = await judgeProposal(round, known, tips, proposal);
  if (ruling) await round.guarded.ledgers.store.noteRefused(proposal.base, ruling.waitKeys, Date.now());
  const waits = report.findings.flatMap(({ level, retryAt }) =>
    level === "refuse" && retryAt ? [Date.parse(retryAt)] : [],
  );
  const retryAt = waits.length > 0 ? waits.reduce((a, b) => Math.min(a, b)) : undefined;
  return publish(round, proposal, report, { inputs, retryAt, grants }, isRerun ? undefined : last);
}

/** GitHub limits how much an App may write, so a result that has not changed is not sent again. */
async function publish(
  { api, site, notes }: Round,
  { subject, head, base }: Proposal,
  report: Report,
  basis: Pick<CheckNote, "inputs" | "retryAt" | "grants">,
  last: CheckNote | undefined,
): Promise<CheckNote> {
  const note = { head, base, result: resultOf(report), ...basis };
  if (note.result !== last?.result) {
    // If the request fails or the service dies, nobody knows which result GitHub shows.
    await notes.checks.set(subject, { ...note, inputs: "", result: "" });
    await postCheck(api, site, report);
  }
  await notes.checks.set(subject, note);
  return note;
}

async function reportFailure(round: Round, proposal: Proposal, error: unknown): Promise<void> {
  const { gate, guarded, notes, site } = round;
  const { subject, head, base } = proposal;
  const last = await notes.checks.get(subject);
  if (!last && base !== site.defaultBranch && !(await guarded.ledgers.store.branches()).includes(base)) return;
  const isGit = error instanceof GitError || error instanceof MissingObjects || error instanceof NeedsObjects;
  const undecided = `${isGit ? "Highwater could not fetch or read the commits" : "Highwater failed"}. It keeps trying, and its log has the cause.`;
  try {
    await publish(
      round,
      proposal,
      { head, base, findings: [], notes: [], undecided },
      { inputs: "", grants: last?.grants ?? [] },
      last,
    );
  } catch (failure) {
    if (failure instanceof RetryAt) throw failure;
    gate.log.warn({ repository: guarded.name, cause: messageOf(failure) }, "could not report an undecided check");
  }
}

async function forgetOld({ notes, clone }: Round, proposals: Proposal[]): Promise<void> {
  const now = Date.now();
  await notes.pushes.deleteBefore(now - DAY_MS);
  await notes.groups.deleteBefore(now - DAY_MS);
  // What is known of a pull request stays while it is open, and until its merge has been seen.
  const open = new Set(proposals.map(({ subject }) => subject));
  for (const [subject, { head }] of await notes.checks.all()) {
    if (open.has(subject)) continue;
    await notes.checks.delete(subject);
    await notes.labellers.delete(subject);
    await notes.pushers.delete(`${subject} ${head}`);
    await git(clone.path, ["update-ref", "-d", `refs/pull/${subject}/head`]);
  }
}

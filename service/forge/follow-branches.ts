import { type BranchDecision, decidePush } from "../app/gate/decide.ts";
import { declaredChangeFor, withDeclaredChanges } from "../app/gate/declared-changes.ts";
import type { RepoState } from "../app/gate/repo-state.ts";
import { NeedsFreshTips, OverLimit, type Push, type RepoSession } from "../app/gate/session.ts";
import { withCurrentLines } from "../app/history/current-lines.ts";
import { verdictOf } from "../core/judge/finding.ts";
import { asUnjudged, type Step } from "../core/ledger/step.ts";
import { isGuarded } from "../core/policy/settings.ts";
import { unlessHidden } from "../infra/github/app.ts";
import { type ReconcileContext, sessionOf } from "./context.ts";
import type { CheckReport } from "./github/check-run.ts";
import { CHECK_JOB, type DeclaredChange, type ForgePush, type MergeGroup } from "./github/repo.ts";
import { asOwn } from "./own-branch.ts";
import { pushFrom, startingPoints } from "./pushes.ts";

const QUEUE_BOT = "github-merge-queue[bot]";
const NO_PUSH: Push = { updates: [], pusher: undefined, declared: undefined };

/** Brings the ledgers up to GitHub's branches push by push, and judges each push that it finds. */
export async function followBranches(round: ReconcileContext, tips: Map<string, string>): Promise<RepoState> {
  const { reached, gone } = await startingPoints(round, tips);
  const look = (): Promise<RepoState> => surveyAt(round, sessionOf(round, reached, gone));
  let known = await look();
  for (const branch of new Set([known.policyBranch, ...tips.keys()])) {
    const tip = tips.get(branch);
    if (!tip || !isGuarded(known.policy, branch, round.site.defaultBranch)) continue;
    const visited = new Set<string | undefined>();
    while (reached.get(branch) !== tip) {
      const old = reached.get(branch);
      // Pushes that were forced back and forth could lead in a circle.
      const push = visited.has(old) ? undefined : await pushFrom(round, branch, old, tip);
      visited.add(old);
      await judgeLanded(round, sessionOf(round, reached, gone), known, { branch, old, tip: push?.after ?? tip }, push);
      reached.set(branch, push?.after ?? tip);
      await round.notes.pushes.delete(`${branch} ${old ?? ""}`);
      known = await look();
    }
  }
  await round.notes.branches.set("seen", [...tips.keys()]);
  return known;
}

/** This job is the only one that moves these ledgers, so its view cannot be stale. */
async function surveyAt({ gate, guarded }: ReconcileContext, visit: RepoSession): Promise<RepoState> {
  for (;;) {
    try {
      return await gate.catchUp(guarded, visit, NO_PUSH, false);
    } catch (error) {
      if (!(error instanceof NeedsFreshTips)) throw error;
      visit.view.knownLengths.set(error.branch, error.length);
    }
  }
}

async function judgeLanded(
  round: ReconcileContext,
  visit: RepoSession,
  known: RepoState,
  update: { branch: string; old: string | undefined; tip: string },
  note: ForgePush | undefined,
): Promise<void> {
  const { gate, guarded, site } = round;
  const { branch, tip } = update;
  const push: Push = {
    updates: [update],
    pusher: note?.pusher,
    declared: undefined,
    time: note?.time,
    async amend(read): Promise<Step[]> {
      const steps = await asOwn(round, branch, await asQueued(round, read), true);
      return withDeclaredChanges(steps, await mergedGrants(round, branch, steps));
    },
  };
  const notes = [
    `This commit reached ${branch} without a passing check. Highwater could not stop it, and judged it afterwards.`,
  ];
  const fail = ({ findings, undecided, link }: Pick<CheckReport, "findings" | "undecided" | "link">): Promise<void> =>
    gate.jobs.add(CHECK_JOB, `${guarded.name} ${branch} ${tip}`, {
      site,
      report: { head: tip, base: branch, notes, findings, undecided, link },
    });
  let ruling: BranchDecision | undefined;
  try {
    [ruling] = (await decidePush(visit, known, push)).branches;
  } catch (error) {
    if (!(error instanceof OverLimit)) throw error;
    await fail({ findings: [], undecided: error.message });
  }
  if (!ruling) return;
  const verdict = verdictOf(ruling.findings);
  const id = await gate.journal.write(
    { repository: guarded.name, source: "landed", verdict, known, push },
    ruling,
    false,
  );
  if (verdict === "refuse") {
    const findings = await withCurrentLines(visit.repository, tip, ruling.findings);
    await fail({ findings, link: gate.link(`/decisions/${id}`) });
  }
  const steps = verdict === "refuse" ? asUnjudged(ruling.steps) : ruling.steps;
  await guarded.ledgers.append(branch, known.ledgers.get(branch), { ...ruling, steps });
}

/** The queue's own bot pushes a group. Each commit keeps the pusher that it was checked with. */
async function asQueued({ notes }: ReconcileContext, steps: Step[]): Promise<Step[]> {
  const groups = await notes.groups.all();
  const amended = [...steps];
  let group: MergeGroup | undefined;
  for (const [index, step] of [...steps.entries()].reverse()) {
    group = groups.get(step.commit) ?? group;
    if (group && step.writer.pusher === QUEUE_BOT)
      amended[index] = { ...step, writer: { ...step.writer, pusher: group.pusher } };
  }
  return amended;
}

/** What the pull requests that these steps merge had declared. */
async function mergedGrants(
  { api, site, notes }: ReconcileContext,
  branch: string,
  steps: Step[],
): Promise<DeclaredChange[]> {
  const grants: DeclaredChange[] = [];
  const commits = new Set(steps.map(({ commit }) => commit));
  for (const [subject, check] of await notes.checks.all()) {
    const isRelevant = steps.some(({ changes }) => changes.some((change) => declaredChangeFor(change, check.grants)));
    if (check.base !== branch || !isRelevant) continue;
    const request = { owner: site.owner, repo: site.repo, pull_number: Number(subject) };
    const pull = (await unlessHidden(api.request("GET /repos/{owner}/{repo}/pulls/{pull_number}", request)))?.data;
    const isMergedHere = pull?.merged && (!pull.merge_commit_sha || commits.has(pull.merge_commit_sha));
    if (isMergedHere || commits.has(check.head)) grants.push(...check.grants);
  }
  return grants;
}

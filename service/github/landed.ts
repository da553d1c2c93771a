import { decide, type Ruling } from "../gate/decide.ts";
import type { Survey } from "../gate/survey.ts";
import { NeedsFreshTips, OverLimit, type Push, type Visit } from "../gate/types.ts";
import { contains } from "../git/ancestry.ts";
import type { Step } from "../history/step.ts";
import { isGuarded } from "../policy/settings.ts";
import { verdictOf } from "../rules/finding.ts";
import { recentPushes } from "./activity.ts";
import { unlessHidden } from "./app.ts";
import type { Report } from "./check-run.ts";
import { grantFor, withGrants } from "./grants.ts";
import { type Round, visitOf } from "./round.ts";
import { CHECK_JOB, type Grant, type PushNote } from "./site.ts";

const NO_PUSH: Push = { updates: [], pusher: undefined, declared: undefined };

/** Brings the ledgers up to GitHub's branches push by push, and judges each push that it finds. */
export async function followBranches(round: Round, tips: Map<string, string>): Promise<Survey> {
  const { reached, gone } = await startingPoints(round, tips);
  const look = (): Promise<Survey> => surveyAt(round, visitOf(round, reached, gone));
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
      await judgeLanded(round, visitOf(round, reached, gone), known, { branch, old, tip: push?.after ?? tip }, push);
      reached.set(branch, push?.after ?? tip);
      await round.notes.pushes.delete(`${branch} ${old ?? ""}`);
      known = await look();
    }
  }
  return known;
}

/** This job is the only one that moves these ledgers, so its view cannot be stale. */
async function surveyAt({ gate, guarded }: Round, visit: Visit): Promise<Survey> {
  for (;;) {
    try {
      return await gate.catchUp(guarded, visit, NO_PUSH, false);
    } catch (error) {
      if (!(error instanceof NeedsFreshTips)) throw error;
      visit.view.knownLengths.set(error.branch, error.length);
    }
  }
}

/** Where each branch stood when last seen. One that is new to us stood before the first push that we heard of. */
async function startingPoints(
  { guarded, notes, clone }: Round,
  tips: Map<string, string>,
): Promise<{ reached: Map<string, string>; gone: string[] }> {
  const reached = new Map(tips);
  const gone: string[] = [];
  const withLedger = await guarded.ledgers.store.branches();
  for (const branch of withLedger) {
    const tip = (await guarded.ledgers.get(branch))?.tip;
    if (!tip || !tips.has(branch)) continue;
    reached.set(branch, tip);
    if (!(await clone.repository.findCommit(tip))) gone.push(tip);
  }
  const pushes = [...(await notes.pushes.all())].map(([key, { after }]) => {
    const [branch = "", before = ""] = key.split(" ");
    return { branch, before, after };
  });
  const ends = new Set(pushes.map(({ branch, after }) => `${branch} ${after}`));
  for (const { branch, before } of pushes) {
    if (withLedger.includes(branch) || !tips.has(branch) || ends.has(`${branch} ${before}`)) continue;
    if (!before) reached.delete(branch);
    else if (await clone.repository.findCommit(before)) reached.set(branch, before);
  }
  return { reached, gone };
}

/** The push that took the branch on from `old`, if that is known and leads to `tip`. */
async function pushFrom(
  round: Round,
  branch: string,
  old: string | undefined,
  tip: string,
): Promise<PushNote | undefined> {
  const { notes, clone } = round;
  const leadsOn = async (push: PushNote | undefined): Promise<boolean> =>
    push !== undefined &&
    (push.after === tip ||
      ((await clone.repository.findCommit(push.after)) !== undefined && (await contains(clone.path, tip, push.after))));
  const delivered = await notes.pushes.get(`${branch} ${old ?? ""}`);
  if (await leadsOn(delivered)) return delivered;
  const recorded = (await recentPushes(round, branch)).find(({ before }) => before === (old ?? ""));
  return (await leadsOn(recorded)) ? recorded : undefined;
}

async function judgeLanded(
  round: Round,
  visit: Visit,
  known: Survey,
  update: { branch: string; old: string | undefined; tip: string },
  note: PushNote | undefined,
): Promise<void> {
  const { gate, guarded, site } = round;
  const { branch, tip } = update;
  const push: Push = {
    updates: [update],
    pusher: note?.pusher,
    declared: undefined,
    time: note?.time,
    amend: async (steps) => withGrants(steps, await mergedGrants(round, branch, steps)),
  };
  const notes = [
    `This commit reached ${branch} without a passing check. Highwater could not stop it, and judged it afterwards.`,
  ];
  const fail = (report: Pick<Report, "findings" | "undecided">): Promise<void> =>
    gate.jobs.add(CHECK_JOB, `${guarded.name} ${branch} ${tip}`, {
      site,
      report: { head: tip, base: branch, notes, ...report },
    });
  let ruling: Ruling | undefined;
  try {
    [ruling] = (await decide(visit, known, push)).rulings;
  } catch (error) {
    if (!(error instanceof OverLimit)) throw error;
    await fail({ findings: [], undecided: error.message });
  }
  if (!ruling) return;
  if (verdictOf(ruling.findings) === "refuse") await fail(ruling);
  await guarded.ledgers.append(branch, known.ledgers.get(branch), ruling);
}

/** What the pull requests that these steps merge had declared. */
async function mergedGrants({ api, site, notes }: Round, branch: string, steps: Step[]): Promise<Grant[]> {
  const grants: Grant[] = [];
  const commits = new Set(steps.map(({ commit }) => commit));
  for (const [subject, check] of await notes.checks.all()) {
    const isRelevant = steps.some(({ changes }) => changes.some((change) => grantFor(change, check.grants)));
    if (check.base !== branch || !isRelevant) continue;
    const request = { owner: site.owner, repo: site.repo, pull_number: Number(subject) };
    const pull = (await unlessHidden(api.request("GET /repos/{owner}/{repo}/pulls/{pull_number}", request)))?.data;
    const isMergedHere = pull?.merged && (!pull.merge_commit_sha || commits.has(pull.merge_commit_sha));
    if (isMergedHere || commits.has(check.head)) grants.push(...check.grants);
  }
  return grants;
}

// What action.yml runs: `check`, with its arguments taken from the workflow's event.

import { readFileSync } from "node:fs";
import { z } from "zod";
import { isRollbackLabel } from "../app/gate/rollback-label.ts";
import { messageOf, UserError } from "../core/errors.ts";
import { findGitDir, firstParents, hasAncestor } from "../infra/git/revisions.ts";
import { queueEntryOf } from "../infra/github/app.ts";
import { landingBranchOf } from "../infra/github/stack.ts";
import { GitHubActivity, pullHeadOf } from "./check/action-activity.ts";
import { OriginRemote } from "./check/action-origin.ts";
import { type CheckRequest, printCheck, runCheck } from "./check/check.ts";
import type { CheckedPull } from "./check/pulls.ts";
import type { CheckResult } from "./check/result.ts";
import { registryGlobs, sourceGlobs } from "./commands/options.ts";

const commitId = z.string().regex(/^(?:[0-9a-f]{40}|[0-9a-f]{64})$/);
const named = z.object({ name: z.string() });
const sender = z.object({ login: z.string() }).nullish();
const repository = z.object({ default_branch: z.string() }).nullish();
const side = z.object({
  ref: z.string(),
  sha: commitId,
  repo: z.object({ id: z.number(), full_name: z.string() }).nullish(),
});
const PULL_EVENT = z.object({
  action: z.string(),
  sender,
  repository,
  label: named.nullish(),
  pull_request: z.object({
    number: z.number().int(),
    base: side,
    head: side,
    stack: z.object({ base: z.object({ ref: z.string() }) }).nullish(),
    labels: z.array(named),
    updated_at: z.string().optional(),
  }),
});
const GROUP_EVENT = z.object({
  sender,
  repository,
  merge_group: z.object({ base_ref: z.string(), head_sha: commitId }),
});
/** The actions whose sender is the pusher. On any other, the sender only labelled or edited the pull request. */
const BRINGS_COMMITS = ["opened", "reopened", "synchronize"];

interface Workflow {
  directory: string;
  origin: OriginRemote;
  activity: GitHubActivity;
}

type Comparison = CheckRequest & { base: string; head: string };

function variable(name: string): string {
  const value = process.env[name];
  if (!value) throw new UserError(`${name} is not set. Outside GitHub Actions, run "highwater check".`);
  return value;
}

function globsInput(input: string, text: string | undefined, parse: (text: string) => string[]): string[] {
  try {
    return parse(text ?? "");
  } catch (error) {
    throw new UserError(`The input "${input}" is invalid. ${messageOf(error)}`);
  }
}

function readEvent<T>(schema: z.ZodType<T>): T {
  const path = variable("GITHUB_EVENT_PATH");
  try {
    return schema.parse(JSON.parse(readFileSync(path, "utf8")));
  } catch (error) {
    const cause = error instanceof z.ZodError ? `at "${error.issues[0]?.path.join(".")}"` : messageOf(error);
    throw new UserError(`The event in ${path} is not as GitHub sends it (${cause}).`);
  }
}

/** Fetches what is judged. The base is the branch's present commit, which may be newer than the event's and the checkout's. */
async function fetchCommits(
  origin: OriginRemote,
  tips: Map<string, string>,
  baseName: string,
  head: string,
  defaultName = "",
): Promise<Pick<Comparison, "base" | "head" | "branches">> {
  const [base, defaultTip] = [tips.get(baseName), tips.get(defaultName)];
  if (!base) throw new UserError(`The branch ${baseName} does not exist in "origin". Check what the job checks out.`);
  for (const commit of [base, head, defaultTip]) if (commit) await origin.fetch(commit);
  return { base, head, branches: { baseName, main: defaultTip ? { name: defaultName, tip: defaultTip } : undefined } };
}

async function pullRequest({ directory, origin, activity }: Workflow): Promise<Comparison> {
  const { action, sender, label: added, repository, pull_request: event } = readEvent(PULL_EVENT);
  const pull = pullHeadOf(event);
  const { head } = pull;
  // A pull request is stacked after it is opened, so its event may not say so yet.
  const stack = event.base.ref === repository?.default_branch ? undefined : await activity.stack(pull.number);
  const branch = stack?.base ?? landingBranchOf(event);
  const commits = await fetchCommits(origin, await origin.tips(), branch, head, repository?.default_branch);
  const below: CheckedPull[] = [];
  for (const layer of stack?.below ?? []) {
    const label = layer.hasLabel ? await activity.label(layer) : undefined;
    await origin.fetch(layer.head);
    if (label?.head) await origin.fetchIfKept(label.head);
    below.push({ head: layer.head, label, lower: { pusher: await activity.pusher(layer) } });
  }
  const pusher = BRINGS_COMMITS.includes(action) ? sender?.login : await activity.pusher(pull);
  const isAdded = action === "labeled" && isRollbackLabel(added);
  const time = Date.parse(event.updated_at ?? "");
  const seen = isAdded ? { by: sender?.login, head, time } : { by: undefined, head: undefined, time };
  const label = event.labels.some(isRollbackLabel) ? await activity.label(pull, seen) : undefined;
  if (label?.head) await origin.fetchIfKept(label.head);
  return { directory, ...commits, merge: true, pusher, pulls: [...below, { head, label }] };
}

async function mergeGroup({ directory, origin, activity }: Workflow): Promise<Comparison> {
  const { sender, repository, merge_group: group } = readEvent(GROUP_EVENT);
  const head = group.head_sha;
  const branch = group.base_ref.replace(/^refs\/heads\//, "");
  const tips = await origin.tips();
  const { base, branches } = await fetchCommits(origin, tips, branch, head, repository?.default_branch);
  const numbers = queuedPulls(tips, branch);
  // A group that lacks the base is judged as one merge, in which its pull requests cannot be told apart.
  const commits = (await hasAncestor(directory, head, base)) ? await firstParents(directory, head, { base }) : [];
  const pulls: CheckedPull[] = [];
  for (const commit of commits) {
    const number = numbers.get(commit);
    if (number === undefined) continue;
    const pull = await activity.pull(number);
    const [label, pusher] = pull ? [await activity.label(pull), await activity.pusher(pull)] : [];
    for (const it of [pull?.head, label?.head]) if (it) await origin.fetchIfKept(it);
    // One that GitHub says nothing of is still listed, or its commits would count as the next one's.
    pulls.push({ head: pull?.head ?? base, label, queued: { commit, pusher } });
  }
  return { directory, base, head, branches, pusher: sender?.login, pulls };
}

/** Maps the tip of each merge queue branch to its pull request. */
function queuedPulls(tips: Map<string, string>, base: string): Map<string, number> {
  const pulls = new Map<string, number>();
  for (const [branch, commit] of tips) {
    const entry = queueEntryOf(branch);
    if (entry?.base === base) pulls.set(commit, entry.pull);
  }
  return pulls;
}

async function decideEvent(): Promise<CheckResult> {
  const event = variable("GITHUB_EVENT_NAME");
  if (event !== "pull_request" && event !== "merge_group") {
    throw new UserError(
      `This action judges "pull_request" and "merge_group", not "${event}". Change the workflow's "on".`,
    );
  }
  const allowSource = globsInput("allow-source", process.env.HIGHWATER_ALLOW_SOURCE, sourceGlobs);
  const allowRegistry = globsInput("allow-registry", process.env.HIGHWATER_ALLOW_REGISTRY, registryGlobs);
  const directory = await findGitDir(variable("HIGHWATER_PATH")).catch((error) => {
    throw new UserError(`${messageOf(error)} Run actions/checkout first, with "fetch-depth: 0".`);
  });
  const token = process.env.HIGHWATER_JOB_TOKEN;
  const origin = new OriginRemote(directory, variable("GITHUB_SERVER_URL"), token);
  const activity = new GitHubActivity(variable("GITHUB_API_URL"), variable("GITHUB_REPOSITORY"), token);
  const comparison = await (event === "pull_request" ? pullRequest : mergeGroup)({ directory, origin, activity });
  const settings = { allowSource, allowRegistry, basePolicy: process.env.HIGHWATER_BASE_POLICY };
  const result = await runCheck(comparison.base, comparison.head, { ...comparison, ...settings });
  return { ...result, warnings: [...result.warnings, ...activity.warnings] };
}

process.exitCode = await printCheck(decideEvent(), "github");

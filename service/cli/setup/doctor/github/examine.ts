import { Octokit } from "@octokit/core";
import { httpStatusOf, messageOf, UserError } from "../../../../core/errors.ts";
import { isGuarded, usesAutoCommit } from "../../../../core/policy/settings.ts";
import { describeProblems, POLICY_FILE, type Policy } from "../../../../core/policy/types.ts";
import { POLICY_TOO_LARGE, parsePolicy } from "../../../../core/policy-file/parse.ts";
import { defaultPolicy } from "../../../../core/policy-file/schema.ts";
import { type GitHubApi, GitHubApp, type GitHubAppOptions } from "../../../../infra/github/app.ts";
import { attempt, type DoctorResult, fail, type NamedResult, named, ok, WARN_MODE } from "../check.ts";
import { checkWebhook, judgeEvents, judgePermissions } from "./installation.ts";
import { judgeProtection } from "./judge-protection.ts";
import { type Readers, readProtection, type Where } from "./read-protection.ts";

export interface GitHubTarget extends GitHubAppOptions {
  github: string;
  branch?: string;
  userToken?: string;
}

interface PolicyFound {
  policy: Policy;
  results: DoctorResult[];
}

function whereOf(name: string): Where {
  const [, owner, repo] = /^([\w-]+)\/((?!\.\.?$)[\w.-]+)$/.exec(name) ?? [];
  if (!owner || !repo) throw new UserError(`"${name}" is not OWNER/REPO. Give --github a name such as acme/fleet.`);
  return { owner, repo };
}

/** At the App's address, and with its time limit. */
function asUser(api: GitHubApi, auth: string): Readers["user"] {
  const { baseUrl, request } = api.request.endpoint.DEFAULTS;
  return new Octokit({ auth, baseUrl, request: { fetch: request?.fetch } });
}

async function readPolicy(api: GitHubApi, where: Where): Promise<PolicyFound> {
  const request = api.request("GET /repos/{owner}/{repo}/contents/{path}", { ...where, path: POLICY_FILE });
  const file = await request.catch((error) => (httpStatusOf(error) === 404 ? undefined : Promise.reject(error)));
  if (!file || !("content" in file.data))
    return { policy: defaultPolicy, results: ok("No file, so the defaults hold.") };
  const invalid = (problem: string): PolicyFound => ({
    policy: defaultPolicy,
    results: fail(
      `${POLICY_FILE} is invalid, so the last valid one or the defaults hold: ${problem}`,
      'Merge a file that passes "highwater validate".',
    ),
  });
  // GitHub leaves out the content of a large file.
  if (file.data.encoding === "none") return invalid(POLICY_TOO_LARGE);
  const parsed = parsePolicy(Buffer.from(file.data.content, "base64").toString());
  if (!parsed.valid) return invalid(describeProblems(parsed.problems));
  return { policy: parsed.policy, results: parsed.policy.mode === "warn" ? WARN_MODE : ok(`${POLICY_FILE} is valid.`) };
}

async function examineBranches(
  readers: Readers,
  where: Where,
  { policy, results }: PolicyFound,
  appId: number,
  only?: string,
): Promise<NamedResult[]> {
  const { app } = readers;
  const { default_branch } = (await app.request("GET /repos/{owner}/{repo}", { ...where })).data;
  const guards = (branch: string): boolean => isGuarded(policy, branch, default_branch);
  const outcomes = named("policy", results);
  if (only && !guards(only)) {
    const fix = `Add it to "branches" in ${POLICY_FILE}.`;
    return [
      ...outcomes,
      ...named("required", fail(`${only} is not guarded, so the App reports no check for it.`, fix)),
    ];
  }
  const listed = only ? [] : await app.paginate("GET /repos/{owner}/{repo}/branches", { ...where, per_page: 100 });
  for (const branch of new Set([only || default_branch, ...listed.map(({ name }) => name).filter(guards)])) {
    const examined = await attempt("required", async () => {
      const found = await readProtection(readers, where, branch);
      if (!found.exists) return named("required", fail(`There is no branch ${branch}.`, "Push it first."));
      return judgeProtection(found, { branch, appId, hasUserToken: readers.user !== undefined });
    });
    outcomes.push(...examined);
  }
  return outcomes;
}

function notInstalled(error: unknown, { github, githubAppId }: GitHubTarget): DoctorResult[] {
  if (httpStatusOf(error) === 404) {
    return fail(
      `App ${githubAppId} is not installed on ${github}, or there is no such App or repository.`,
      'Choose "Install App" in its settings, and select the repository.',
    );
  }
  return httpStatusOf(error) === 401
    ? fail(`GitHub rejected App ${githubAppId}: ${messageOf(error)}`, "Check its id and key, and this machine's clock.")
    : fail(`Could not be checked: ${messageOf(error)}`, "Check HIGHWATER_GITHUB_API_URL, and the way to it.");
}

/** Only reads. */
export async function examineGitHub(target: GitHubTarget): Promise<NamedResult[]> {
  const where = whereOf(target.github);
  const app = new GitHubApp(target);
  const request = app.api().request("GET /repos/{owner}/{repo}/installation", { ...where });
  const reply = await request.catch((error: unknown) => named("app", notInstalled(error, target)));
  if (Array.isArray(reply)) return reply;
  const { id, app_id, app_slug, permissions, events, suspended_at } = reply.data;
  if (!id) return named("app", notInstalled(new Error("the reply is not from GitHub's API."), target));
  if (suspended_at) return named("app", fail("The installation is suspended.", "Unsuspend it in its settings."));
  const api = app.api(id);
  const readers = { app: api, user: target.userToken ? asUser(api, target.userToken) : undefined };
  const reading = readPolicy(api, where);
  // A failure to read it is reported with the branches.
  const lands = await reading.then(
    ({ policy }) => usesAutoCommit(policy),
    () => false,
  );
  return [
    ...named("app", ok(`${app_slug} (${app_id}) is installed.`)),
    ...named("permissions", judgePermissions(permissions, lands)),
    ...named("events", judgeEvents(events)),
    ...(await attempt("webhook", async () => named("webhook", await checkWebhook(app.api())))),
    ...(await attempt("required", async () => examineBranches(readers, where, await reading, app_id, target.branch))),
  ];
}

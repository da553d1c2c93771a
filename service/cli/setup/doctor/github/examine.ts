import { tmpdir } from "node:os";
import { Octokit } from "@octokit/core";
import type { EvidenceOptions } from "../../../../app/evidence/outside.ts";
import { httpStatusOf, messageOf, UserError } from "../../../../core/errors.ts";
import { ignoredWarnings } from "../../../../core/policy/layers.ts";
import { settingOrigins } from "../../../../core/policy/origins.ts";
import { autoCommitsTo, isGuarded, usesAutoCommit } from "../../../../core/policy/settings.ts";
import { type BasePolicy, describeProblems, POLICY_FILE, type Policy } from "../../../../core/policy/types.ts";
import { policyWithoutFile } from "../../../../core/policy-file/in-force.ts";
import { POLICY_TOO_LARGE, parsePolicy } from "../../../../core/policy-file/parse.ts";
import { type GitHubApi, GitHubApp, type GitHubAppOptions } from "../../../../infra/github/app.ts";
import { type BasePolicyOptions, readBasePolicy } from "../../../../infra/policy/files.ts";
import { withPrivateFolder } from "../../../../infra/private-folder.ts";
import type { CommitterOptions } from "../../../../infra/signing/committer.ts";
import { attempt, type DoctorResult, fail, type NamedResult, named, ok } from "../check.ts";
import { policyResults } from "../policy.ts";
import type { SigningFacts } from "../signatures/demands.ts";
import { checkBlindSpots } from "./blind-spots.ts";
import { cloneOnce } from "./clone.ts";
import { checkEvidence } from "./evidence.ts";
import { checkWebhook, judgeEvents, judgePermissions } from "./installation.ts";
import { judgeProtection } from "./judge-protection.ts";
import { type GitHubClients, type OwnerAndRepo, readProtection } from "./read-protection.ts";
import { checkSignatures, signingFactsInRules } from "./signatures.ts";

export interface GitHubTarget extends GitHubAppOptions, CommitterOptions, EvidenceOptions, BasePolicyOptions {
  github: string;
  branch?: string;
  userToken?: string;
}

interface PolicyFound {
  policy: Policy;
  results: DoctorResult[];
}

function parseOwnerAndRepo(name: string): OwnerAndRepo {
  const [, owner, repo] = /^([\w-]+)\/((?!\.\.?$)[\w.-]+)$/.exec(name) ?? [];
  if (!owner || !repo) throw new UserError(`"${name}" is not OWNER/REPO. Give --github a name such as acme/fleet.`);
  return { owner, repo };
}

/** A client with the user's token, and with the App's API URL and timeout. */
function asUser(api: GitHubApi, auth: string): GitHubClients["user"] {
  const { baseUrl, request } = api.request.endpoint.DEFAULTS;
  return new Octokit({ auth, baseUrl, request: { fetch: request?.fetch } });
}

async function readPolicy(
  api: GitHubApi,
  ownerAndRepo: OwnerAndRepo,
  base: BasePolicy | undefined,
): Promise<PolicyFound> {
  const request = api.request("GET /repos/{owner}/{repo}/contents/{path}", { ...ownerAndRepo, path: POLICY_FILE });
  const file = await request.catch((error) => (httpStatusOf(error) === 404 ? undefined : Promise.reject(error)));
  const found = (policy: Policy, file?: string): PolicyFound => {
    const facts = { mode: policy.mode, settings: settingOrigins(policy), ignored: ignoredWarnings(policy) };
    return { policy, results: policyResults({ ...facts, base: base?.text }, file) };
  };
  if (!file || !("content" in file.data)) return found(policyWithoutFile(base));
  const invalid = (problem: string): PolicyFound => ({
    policy: policyWithoutFile(base),
    results: fail(
      `${POLICY_FILE} is invalid, so the last valid one or the defaults hold: ${problem}`,
      'Merge a file that passes "highwater validate".',
    ),
  });
  // GitHub leaves out the content of a large file.
  if (file.data.encoding === "none") return invalid(POLICY_TOO_LARGE);
  const parsed = parsePolicy(Buffer.from(file.data.content, "base64").toString(), base);
  if (!parsed.valid) return invalid(describeProblems(parsed.problems));
  return found(parsed.policy, POLICY_FILE);
}

async function examineBranches(
  clients: GitHubClients,
  ownerAndRepo: OwnerAndRepo,
  { policy, results }: PolicyFound,
  appId: number,
  only?: string,
): Promise<{ checks: NamedResult[]; inRules: SigningFacts[] }> {
  const { app } = clients;
  const { default_branch } = (await app.request("GET /repos/{owner}/{repo}", { ...ownerAndRepo })).data;
  const guards = (branch: string): boolean => isGuarded(policy, branch, default_branch);
  const checks = named("policy", results);
  if (only && !guards(only)) {
    const fix = `Add it to "branches" in ${POLICY_FILE}.`;
    checks.push(...named("required", fail(`${only} is not guarded, so the App reports no check for it.`, fix)));
    return { checks, inRules: [] };
  }
  const inRules: SigningFacts[] = [];
  const listed = only
    ? []
    : await app.paginate("GET /repos/{owner}/{repo}/branches", { ...ownerAndRepo, per_page: 100 });
  for (const branch of new Set([only || default_branch, ...listed.map(({ name }) => name).filter(guards)])) {
    const reading = readProtection(clients, ownerAndRepo, branch);
    const examined = await attempt("required", async () => {
      const found = await reading;
      if (!found.exists) return named("required", fail(`There is no branch ${branch}.`, "Push it first."));
      return judgeProtection(found, { branch, appId, hasUserToken: clients.user !== undefined });
    });
    checks.push(...examined);
    if (autoCommitsTo(policy, branch)) inRules.push(signingFactsInRules(branch, await reading.catch(() => undefined)));
  }
  return { checks, inRules };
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

/** Checks a repository's setup on GitHub. Changes nothing. */
export async function examineGitHub(target: GitHubTarget): Promise<NamedResult[]> {
  const ownerAndRepo = parseOwnerAndRepo(target.github);
  const base = readBasePolicy(target);
  const app = new GitHubApp(target);
  const request = app.api().request("GET /repos/{owner}/{repo}/installation", { ...ownerAndRepo });
  const reply = await request.catch((error: unknown) => named("app", notInstalled(error, target)));
  if (Array.isArray(reply)) return reply;
  const { id, app_id, app_slug, permissions, events, suspended_at } = reply.data;
  if (!id) return named("app", notInstalled(new Error("the reply is not from GitHub's API."), target));
  if (suspended_at) return named("app", fail("The installation is suspended.", "Unsuspend it in its settings."));
  const api = app.api(id);
  const clients = { app: api, user: target.userToken ? asUser(api, target.userToken) : undefined };
  const policyRequest = readPolicy(api, ownerAndRepo, base);
  // If the policy cannot be read, the branch checks below report it.
  const autoCommits = await policyRequest.then(
    ({ policy }) => usesAutoCommit(policy),
    () => false,
  );
  let inRules: SigningFacts[] = [{ demands: [], unseen: ["the branches' rules"] }];
  const checks = [
    ...named("app", ok(`${app_slug} (${app_id}) is installed.`)),
    ...named("permissions", judgePermissions(permissions, autoCommits)),
    ...named("events", judgeEvents(events)),
    ...(await attempt("webhook", async () => named("webhook", await checkWebhook(app.api())))),
    ...(await attempt("required", async () => {
      const examined = await examineBranches(clients, ownerAndRepo, await policyRequest, app_id, target.branch);
      inRules = examined.inRules;
      return examined.checks;
    })),
  ];
  return withPrivateFolder(tmpdir(), async (folder) => {
    const withClone = cloneOnce(folder, app, id, ownerAndRepo);
    checks.push(...named("coverage", await checkBlindSpots(withClone, base)));
    checks.push(...named("evidence", await checkEvidence(target, policyRequest, withClone)));
    if (!autoCommits) return checks;
    const signatures = async (): Promise<NamedResult[]> =>
      named("signatures", await checkSignatures(target, inRules, withClone));
    return [...checks, ...(await attempt("signatures", signatures))];
  });
}

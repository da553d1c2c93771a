import { cpSync, readdirSync, readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { baseFile } from "../../support/base-policy.ts";
import { afterFile, ROOT, run, scratch } from "../../support/process.ts";
import { byName, proxyEnv, TestProxy } from "../../support/proxy.ts";
import { TestRegistry } from "../../support/registry.ts";
import { cart, EAST, OPERATOR, Repo, search } from "../../support/repo.ts";
import { tool } from "../../support/tools.ts";

const yamlOf = (path) => parse(readFileSync(join(ROOT, path), "utf8"));
const action = yamlOf("action.yml");
const examples = createRequire(import.meta.url)("@octokit/webhooks-examples");
const example = (name) => structuredClone(examples.find((it) => it.name === name).examples[0]);
// Of all the tests, only these may need extra certificates: for the npm registry.
const registryEnv = { NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS };
const defaults = Object.entries(action.inputs).map(([name, input]) => [`inputs.${name}`, input.default]);
const context = { ...Object.fromEntries(defaults), "inputs.token": "job-token" };
const at = (hour) => `2026-01-01T0${hour}:00:00Z`;
const labelled = (login, event = "labeled", hour = 2) => ({
  event,
  label: { name: "rollback" },
  actor: { login },
  created_at: at(hour),
});
const pushed = (login, after, hour = 1) => ({ after, actor: { login }, timestamp: at(hour) });
const source = await Repo.create();
let apiUrl = "";
let record = {};

function runStep(step, cwd, env, inputs = {}) {
  const values = { ...context, ...inputs };
  const own = Object.entries(step.env ?? {}).map(([name, value]) => [name, values[/^\${{ (.*) }}$/.exec(value)[1]]]);
  const args = ["--noprofile", "--norc", "-eo", "pipefail", "-c", step.run];
  return run(step.shell, args, { cwd, env: { ...env, ...Object.fromEntries(own) } });
}

beforeAll(async () => {
  const server = createServer((request, response) => {
    const path = new URL(request.url, apiUrl).pathname.replace("/repos/shop/fleet/", "");
    const body = request.headers.authorization === "token job-token" && record[path];
    response.writeHead(body ? 200 : 403, { "content-type": "application/json" });
    response.end(JSON.stringify(body || { message: "Resource not accessible by integration" }));
  });
  await new Promise((done) => server.listen(0, "127.0.0.1", done));
  afterFile(() => server.close());
  apiUrl = `http://127.0.0.1:${server.address().port}`;

  for (const name of readdirSync(ROOT).filter((it) => ![".git", "node_modules", "dist", "build"].includes(it))) {
    cpSync(join(ROOT, name), join(source.work, name), { recursive: true });
  }
  await source.commit(OPERATOR, {});
  const temp = scratch();
  const env = { ...registryEnv, RUNNER_TEMP: temp, GITHUB_ACTION_PATH: source.work, GITHUB_OUTPUT: join(temp, "out") };
  const built = await runStep(action.runs.steps[0], source.work, env);
  expect(built.status, built.text).toBe(0);
  expect(await source.git(["status", "--porcelain", "--ignored"])).toBe("");
  context["steps.build.outputs.home"] = /^home=(.*)$/m.exec(readFileSync(env.GITHUB_OUTPUT, "utf8"))[1];
});

/** main has both pins at 2.0.0, and the branch "topic" changes the cart's. */
async function proposed(tag, format) {
  record = {};
  const repo = await Repo.create(undefined, { format });
  await repo.past(OPERATOR, cart("1.9.0"));
  const files = { ...cart("2.0.0"), ...search("2.0.0"), ".highwater.yaml": "rollbackBy: [oncall]\n" };
  const base = await repo.past(OPERATOR, files);
  await repo.bypass();
  const head = await repo.commit(EAST, cart(tag));
  await repo.bypass("topic");
  return { repo, base, head, checkout: await repo.clone() };
}

function pullEvent(sha, action, login, hasLabel = false) {
  const event = { ...example("pull_request"), action, sender: { login } };
  const pull = event.pull_request;
  if (action === "labeled") event.label = { name: "rollback" };
  Object.assign(pull, { number: 1, updated_at: at(2), labels: hasLabel ? [{ name: "Rollback" }] : [] });
  Object.assign(pull.head, { sha, ref: "topic" });
  pull.base.ref = "main";
  return event;
}

async function act(cwd, event, name = "pull_request", env = {}, inputs = {}) {
  const temp = scratch();
  await writeFile(join(temp, "event"), JSON.stringify(event));
  return runStep(
    action.runs.steps[1],
    cwd,
    {
      GITHUB_EVENT_NAME: name,
      GITHUB_EVENT_PATH: join(temp, "event"),
      GITHUB_STEP_SUMMARY: join(temp, "summary"),
      GITHUB_API_URL: apiUrl,
      GITHUB_SERVER_URL: apiUrl,
      GITHUB_REPOSITORY: "shop/fleet",
      ...env,
    },
    inputs,
  );
}

test("judges against the base as it is now, and leaves the checkout alone", async () => {
  const { repo, base, head, checkout } = await proposed("2.1.0");
  const event = pullEvent(head, "synchronize", "flux");
  const state = async () => [await checkout.git(["show-ref", "--head"]), await checkout.git(["status", "-s"])];
  const before = await state();
  expect((await act(checkout.work, event)).status).toBe(0);
  await repo.git(["reset", "-q", "--hard", base]);
  await repo.past(EAST, cart("3.0.0"));
  await repo.commit(EAST, cart("2.0.0"), { secondsAgo: 3600 });
  await repo.bypass();
  const moved = await act(checkout.work, event);
  expect(moved).toMatchObject({ status: 1, stdout: expect.stringContaining("::error file=cart.yaml,line=7") });
  expect(await state()).toEqual(before);
});

test("the label counts by who added it, who is not thereby the pusher", async () => {
  const { head, checkout } = await proposed("1.0.0");
  const on = (action, login) => act(checkout.work, pullEvent(head, action, login, true));
  expect((await on("labeled", "oncall")).status).toBe(0);
  expect(await on("synchronize", "oncall")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("pull-requests: read"),
  });
  record = { "issues/1/events": [labelled("oncall")], activity: [pushed("deployer", head)] };
  expect((await on("synchronize", "deployer")).status).toBe(0);
  record["issues/1/events"].push(labelled("visitor", "unlabeled"));
  expect((await on("labeled", "oncall")).status).toBe(1);
  record["issues/1/events"].push(labelled("visitor"));
  expect(await on("labeled", "visitor")).toMatchObject({ status: 1, stdout: expect.stringContaining("via deployer") });
});

test.each([
  ["a branch", "activity"],
  ["a fork", "/repos/visitor/fleet/activity"],
])("the label covers what %s held when it was added", async (_, route) => {
  const { repo, base, head, checkout } = await proposed("1.0.0");
  record = { "issues/1/events": [labelled("oncall")], [route]: [pushed("flux", head)] };
  const pushes = async (files) => {
    const sha = await repo.commit(EAST, files, { message: "Later" });
    await repo.bypass("topic");
    record[route].unshift(pushed("flux", sha, 3));
    const event = pullEvent(sha, "synchronize", "flux", true);
    if (route !== "activity") event.pull_request.head.repo = { id: 1, full_name: "visitor/fleet" };
    return act(checkout.work, event);
  };
  const { status, stdout } = await pushes(search("1.0.0"));
  expect([status, stdout.match(/^::\w+ file=\w+/gm)]).toEqual([1, ["::notice file=cart", "::error file=search"]]);
  expect(stdout).toContain("remove the label and add it again");
  await repo.git(["reset", "-q", "--hard", base]);
  expect((await pushes(cart("1.0.0"))).status).toBe(0);
  record[route] = [];
  expect(await pushes({})).toMatchObject({ status: 1, stdout: expect.stringContaining("not known what") });
});

function groupEvent(head, login = "operator") {
  const event = { ...example("merge_group"), sender: { login } };
  Object.assign(event.merge_group, { head_sha: head, base_ref: "refs/heads/main" });
  return event;
}

test("in a merge group, a person's pull request stays theirs when a bot queues and squashes it", async () => {
  const { repo, base, checkout } = await proposed("2.1.0");
  const [files, commits] = [{ ...cart("1.0.0"), ...search("latest") }, []];
  for (const [branch, message] of [
    ["topic", "Cart needs a downgrade"],
    [`gh-readonly-queue/main/pr-1-${base}`, "Change (#1)"],
  ]) {
    await repo.git(["reset", "-q", "--hard", base]);
    commits.push(await repo.commit(OPERATOR, files, { message }));
    await repo.bypass(branch);
  }
  const [head, squash] = commits;
  const pushedBy = (login) => {
    record = { "pulls/1": pullEvent(head).pull_request, "issues/1/events": [], activity: [pushed(login, head)] };
    return act(checkout.work, groupEvent(squash, "mergify[bot]"), "merge_group");
  };
  expect((await pushedBy("oncall")).status).toBe(0);
  expect(await pushedBy("ci")).toMatchObject({ status: 1, stdout: expect.stringMatching(/downgrade[\s\S]*unpin/) });
});

test("in a merge group, a label covers only its own pull request", async () => {
  const { repo, base, head, checkout } = await proposed("1.0.0");
  await repo.bypass(`gh-readonly-queue/main/pr-1-${base}`);
  const second = await repo.commit(EAST, search("1.0.0"));
  await repo.bypass(`gh-readonly-queue/main/pr-2-${head}`);
  record = {
    "pulls/1": pullEvent(head).pull_request,
    "pulls/2": { ...pullEvent(second).pull_request, number: 2 },
    "issues/1/events": [labelled("oncall")],
    "issues/2/events": [],
    activity: [pushed("flux", head)],
  };
  const { status, stdout } = await act(checkout.work, groupEvent(second), "merge_group");
  expect(stdout.match(/^::\w+ file=\w+/gm)).toEqual(["::notice file=cart", "::error file=search"]);
  expect(status).toBe(1);
});

/** "topic" takes the cart to `lower`, and "upper" is stacked on it. The event is from before they were stacked. */
async function stacked(lower, files) {
  const { repo, base, head: below, checkout } = await proposed(lower);
  const head = await repo.commit(EAST, files);
  await repo.bypass("upper");
  const event = { ...pullEvent(head, "opened", "flux"), repository: { default_branch: "main" } };
  event.pull_request.number = 2;
  event.pull_request.head.ref = "upper";
  event.pull_request.base.ref = "topic";
  const stack = { id: 1, base: { ref: "main", sha: base } };
  const pulls = [event, pullEvent(below)].map((it) => ({ ...it.pull_request, stack }));
  record = { pulls, activity: [pushed("deployer", below)] };
  return { repo, base, checkout, event, stack };
}

test("an upper layer of a stack is judged against the stack's base as it is now", async () => {
  const { repo, base, checkout, event, stack } = await stacked("2.1.0", search("2.1.0"));
  expect(await act(checkout.work, event)).toMatchObject({ status: 0 });
  await repo.git(["reset", "-q", "--hard", base]);
  await repo.past(EAST, search("3.0.0"));
  await repo.commit(EAST, search("2.0.0"), { secondsAgo: 3600 });
  await repo.bypass();
  const refused = { status: 1, stdout: expect.stringContaining("::error file=search.yaml") };
  expect(await act(checkout.work, event)).toMatchObject(refused);
  record = {};
  event.pull_request.stack = stack;
  const unaided = await act(checkout.work, event);
  expect(unaided).toMatchObject(refused);
  expect(unaided.stdout).toContain("what is stacked below pull request 2");
});

test("each layer of a stack is a step, with its own pusher and label", async () => {
  const back = await stacked("2.2.0", cart("2.1.0"));
  expect(await act(back.checkout.work, back.event)).toMatchObject({ status: 1 });
  const { checkout, event } = await stacked("1.0.0", search("2.1.0"));
  expect(await act(checkout.work, event)).toMatchObject({ status: 1, stdout: expect.stringContaining("via deployer") });
  record.pulls[1].labels = [{ name: "rollback" }];
  record["issues/1/events"] = [labelled("oncall")];
  expect(await act(checkout.work, event)).toMatchObject({ status: 0 });
});

test("asks GitHub through the job's proxy", async () => {
  const { head, checkout } = await proposed("1.0.0");
  record = { "issues/1/events": [labelled("oncall")], activity: [pushed("deployer", head)] };
  const proxy = await TestProxy.start();
  const env = { ...proxyEnv({ HTTP_PROXY: proxy.url }), GITHUB_API_URL: byName(apiUrl) };
  const result = await act(checkout.work, pullEvent(head, "synchronize", "deployer", true), "pull_request", env);
  expect(result.status, result.text).toBe(0);
  expect(proxy.requests).toContainEqual(expect.stringContaining("/issues/1/events"));
});

test("asks the sources and registries that its inputs allow, and no others", async () => {
  const [code, repo, registry] = [await Repo.create(), await Repo.create(), await TestRegistry.start()];
  const [older, newer] = [await code.past(OPERATOR, { a: "1" }), await code.past(OPERATOR, { a: "2" })];
  const web = (tag) => ({ "web.yaml": `image: ${registry.image("shop/web")}:${tag}\n` });
  registry.push("shop/web", "1.0.0");
  const policy = `sources: [{repository: "${code.work}", paths: [cart.yaml]}]\nmissing: refuse\n`;
  await repo.past(OPERATOR, { ...cart(newer), ...web("1.0.0"), ".highwater.yaml": policy });
  await repo.bypass();
  const event = pullEvent(await repo.commit(EAST, { ...cart(older), ...web("1.1.0") }), "opened", "flux");
  await repo.bypass("topic");
  const { work } = await repo.clone();
  const given = (source, host) =>
    act(work, event, "pull_request", {}, { "inputs.allow-source": source, "inputs.allow-registry": host });
  expect(await given("", "")).toMatchObject({ status: 0, stdout: expect.stringContaining("[unverified]") });
  expect(registry.requests).toEqual([]);
  expect(await given(`/nowhere/*\n${code.work}\n`, `registry.invalid, ${registry.host}`)).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/1 commit before.*\[missing\]/s),
  });
  expect(await given("", "https://ghcr.io")).toMatchObject({
    status: 2,
    stdout: expect.stringMatching(/^::error .*"allow-registry" is invalid. Give HOST/m),
  });
});

test("lays the repository's policy over a base policy", async () => {
  const { head, checkout } = await proposed("1.0.0");
  const inputs = { "inputs.base-policy": baseFile("mode: warn") };
  const result = await act(checkout.work, pullEvent(head, "opened", "flux"), "pull_request", {}, inputs);
  expect(result).toMatchObject({ status: 0, stdout: expect.stringContaining("[downgrade]") });
});

test("judges a SHA-256 repository", async () => {
  const { head, checkout } = await proposed("1.0.0", "sha256");
  const result = await act(checkout.work, pullEvent(head, "opened", "flux"));
  expect([head.length, result.status]).toEqual([64, 1]);
});

test("a bot's pull request may bring the default branch's policy to a release branch", async () => {
  const { repo, base, checkout } = await proposed("2.1.0");
  await repo.git(["reset", "-q", "--hard", `${base}~`]);
  await repo.bypass("release/1");
  await repo.git(["merge", "-q", "--no-ff", "-m", "Merge main", base], EAST);
  await repo.bypass("topic");
  const event = pullEvent(await repo.git(["rev-parse", "HEAD"]), "opened", "flux");
  event.pull_request.base.ref = "release/1";
  const withDefault = (name) => act(checkout.work, { ...event, repository: { default_branch: name } });
  expect(await withDefault("main")).toMatchObject({ status: 0 });
  expect(await withDefault("release/1")).toMatchObject({ status: 1, stdout: expect.stringContaining("[policy]") });
});

test("says why it cannot decide", async () => {
  const { repo, head, checkout } = await proposed("2.1.0");
  const event = pullEvent(head, "opened", "flux");
  const shallow = scratch();
  await repo.git(["clone", "-q", "--depth", "1", `file://${repo.bare}`, shallow]);
  const undecided = (cause) => ({ status: 2, stdout: expect.stringMatching(new RegExp(`^::error .*${cause}`, "m")) });
  expect(await act(shallow, event)).toMatchObject(undecided("shallow.*fetch-depth: 0"));
  expect(await act(checkout.work, example("push"), "push")).toMatchObject(undecided('not "push"'));
  expect(await act(checkout.work, {})).toMatchObject(undecided("not as GitHub sends it"));
  expect(await act(scratch(), event)).toMatchObject(undecided("actions/checkout"));
});

test("no expression is pasted into a script, and the example workflow passes actionlint", async () => {
  expect(action.runs.steps.filter((step) => step.run.includes("${{"))).toEqual([]);
  // Used by its path, the action's own metadata is checked too.
  const workflow = readFileSync(join(ROOT, "deploy/ci/github-workflow.yml"), "utf8");
  await source.commit(OPERATOR, {
    ".github/workflows/example.yml": workflow,
    ".github/workflows/local.yml": workflow.replace("OWNER/highwater@COMMIT", "./"),
  });
  const files = [".github/workflows/example.yml", ".github/workflows/local.yml"];
  expect(await run(tool("actionlint"), files, { cwd: source.work })).toMatchObject({ status: 0, text: "" });
});

const gitlabJob = yamlOf("deploy/ci/gitlab-ci.yml").highwater;

/** Runs the job's script as a runner does. Gives its result, with the report that it left. */
async function runGitlabJob(checkout, variables) {
  const env = {
    ...registryEnv,
    TMPDIR: scratch(),
    HIGHWATER_SOURCE: source.work,
    HIGHWATER_REVISION: await source.git(["rev-parse", "HEAD"]),
    CI_PROJECT_ID: "1",
    CI_DEFAULT_BRANCH: "main",
    GITLAB_USER_LOGIN: "deployer",
    ...variables,
  };
  const result = await run("sh", ["-ec", gitlabJob.script.join("\n")], { cwd: checkout.work, env });
  return {
    ...result,
    report: () => JSON.parse(readFileSync(join(checkout.work, gitlabJob.artifacts.reports.codequality))),
  };
}

test("the GitLab template judges a merge request against its target, and leaves its report", async () => {
  const { repo, base, head, checkout } = await proposed("2.1.0");
  await repo.git(["reset", "-q", "--hard", base]);
  // Only there is the floor above the request's tag.
  await repo.past(EAST, cart("3.0.0"));
  await repo.commit(EAST, cart("2.0.0"), { secondsAgo: 3600 });
  await repo.bypass("production");
  const request = { CI_COMMIT_SHA: head, CI_MERGE_REQUEST_TARGET_BRANCH_NAME: "production" };
  const fromFork = await runGitlabJob(checkout, { ...request, CI_MERGE_REQUEST_PROJECT_ID: "2" });
  expect(fromFork).toMatchObject({ status: 2, stderr: expect.stringContaining("parent project") });
  const job = await runGitlabJob(checkout, { ...request, CI_MERGE_REQUEST_PROJECT_ID: "1" });
  expect(job).toMatchObject({ status: 1, stderr: expect.stringMatching(/origin\/production.*via deployer/s) });
  expect(job.report()).toMatchObject([{ check_name: "highwater/downgrade", location: { path: "cart.yaml" } }]);
});

test("in a branch pipeline, the GitLab template judges against the default branch", async () => {
  const { head, checkout } = await proposed("1.0.0");
  const job = await runGitlabJob(checkout, { CI_COMMIT_SHA: head, CI_COMMIT_BRANCH: "topic" });
  expect(job).toMatchObject({ status: 1, stderr: expect.stringContaining("merged into refs/remotes/origin/main") });
  expect(job.report()).toMatchObject([{ check_name: "highwater/downgrade" }]);
});

test("the GitLab template starts no pipeline, and its advice is that of the docs", () => {
  const text = readFileSync(join(ROOT, "deploy/ci/gitlab-ci.yml"), "utf8");
  expect(parse(text)).toEqual({ highwater: expect.objectContaining({ stage: ".post", needs: [] }) });
  const advice = parse(text.match(/(?<=^# {3}).*/gm).join("\n"));
  expect(parse(/```yaml\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/guides/ci.md"), "utf8"))[1])).toEqual(advice);
});

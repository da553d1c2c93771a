import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { GitHub, violations } from "../../support/github.ts";
import { EXAMPLES, example, HostedRepo } from "../../support/github-repo.ts";
import { eventually, run, scratch } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, pushedBy, search, WEST } from "../../support/repo.ts";

const GREEN = { conclusion: "success" };
const DOWNGRADE = { conclusion: "failure", output: { title: "Refused: downgrade" } };
const RESTRICTED = { policy: "rollbackBy: [oncall]\n" };
const ONCALL = pushedBy(OPERATOR, "oncall");
const NEW_RUN = /^POST .*check-runs$/;

async function started(options) {
  const github = await GitHub.start();
  await github.serve(options);
  return github;
}

let github: GitHub;
beforeAll(async () => {
  github = await started();
});
const fleet = (options, host = github) => HostedRepo.on(host, { ...cart("1.2.0"), ...search("2.0.0") }, options);
const requestsOf = (repo) => repo.github.requests.filter(({ installation }) => installation === repo.installation);

describe.concurrent("the right check comes", () => {
  test("after SIGKILL in the middle of a job", async () => {
    const own = await started();
    const repo = await fleet({}, own);
    const pull = await repo.propose(OPERATOR, search("1.0.0"));
    await pull.label("operator");
    expect(await pull.check()).toMatchObject(GREEN);
    const deliveries = await repo.undelivered(async () => {
      await repo.push(EAST, cart("1.0.0"));
      await pull.unlabel("operator");
    });
    own.fail({ on: NEW_RUN, drop: true, times: 2, before: () => own.service.kill("SIGKILL") });
    await repo.send(deliveries.slice(0, 1));
    await eventually("the service is killed", () => own.service.child.signalCode);
    own.faults.length = 0;
    // The stored job alone must bring the checks.
    own.route("GET /app/installations", { needs: "app", handle: () => ({ list: [] }) });
    await own.service.boot();
    expect(await pull.check()).toMatchObject(DOWNGRADE);
    expect(await repo.check(repo.tips.get("main"))).toMatchObject(DOWNGRADE);
  });

  test("when every delivery is lost, on every page of every list, beside a rate-limited installation", async () => {
    const own = await started({ args: ["--github-sweep", "1s"] });
    const limited = await fleet({}, own);
    own.fail({ repo: limited, on: /installation\/repositories/, status: 429, headers: { "retry-after": "3600" } });
    await eventually("the limit is hit", () => own.faults[0].hits);
    for (const installation of [1, 2, 2]) await fleet({ installation }, own);
    const repo = await fleet({ ...RESTRICTED, installation: 2 }, own);
    repo.isHolding = true;
    const declared = await repo.propose(ONCALL, cart("1.1.0"), DECLARED);
    const labelled = await repo.propose(EAST, cart("1.0.0"));
    const queued = await repo.propose(EAST, search("2.1.0"));
    for (const name of ["chore", "urgent", "rollback"]) await labelled.label("oncall", name);
    const group = await queued.enqueue("operator");
    for (const head of [declared.head, labelled.head, queued.head, group.head]) await repo.turns("success", head);
    const allowed = await repo.push(ONCALL, search("1.9.0"), DECLARED);
    await repo.turns("failure", await repo.push(WEST, search("1.0.0")));
    await queued.turns("failure");
    expect(repo.runsOn(allowed)).toEqual([]);
  });

  test("when a token has expired at the API", async () => {
    const repo = await fleet();
    const pull = await repo.propose(EAST, cart("1.1.0"));
    await repo.settled();
    github.expireTokens(repo);
    await pull.label("operator");
    await repo.settled();
    expect(repo.runs).toMatchObject([DOWNGRADE, GREEN]);
    expect(requestsOf(repo).some(({ status }) => status === 401)).toBe(true);
  });

  test("when a token expires during a fetch", async () => {
    const repo = await fleet();
    github.fail({ repo, on: /git fetch/, before: () => github.expireTokens(repo) });
    await repo.propose(EAST, cart("1.3.0"), { isFork: true });
    await repo.settled();
    expect(repo.runs).toMatchObject([GREEN]);
    expect(requestsOf(repo)).toContainEqual(expect.objectContaining({ route: "git fetch", status: 401 }));
  });

  test.each([
    [403, NEW_RUN, () => ({ "retry-after": "2" })],
    [429, /pulls$/, () => ({ "retry-after": "2" })],
    [429, /access_tokens/, () => ({ "retry-after": "2" })],
    [403, /events$/, () => ({ "x-ratelimit-remaining": "0", "x-ratelimit-reset": Math.ceil(Date.now() / 1000) + 2 })],
  ])("after a %i on %s, with no request during the pause", async (status, on, headers) => {
    const repo = await fleet();
    const deliveries = await repo.undelivered(async () => (await repo.propose(EAST, cart("1.1.0"))).label("operator"));
    const fault = github.fail({ repo, on, status, before: () => Object.assign(fault, { headers: headers() }) });
    await repo.send(deliveries);
    await eventually("the limit is hit", () => fault.hits);
    await repo.send(deliveries);
    await repo.pulls[0].turns("success");
    const requests = requestsOf(repo);
    const index = requests.findIndex((request) => request.status === status);
    expect(requests[index + 1].time - requests[index].time).toBeGreaterThanOrEqual(2000);
    expect(repo.runs).toHaveLength(1);
  });

  test.each([
    [/access_tokens/, { status: 500 }],
    [/pulls$/, { status: 502 }],
    [/git fetch/, { status: 503 }],
    [NEW_RUN, { status: 502, times: 2 }],
    [NEW_RUN, { drop: true, applied: true }],
  ])("after %s fails with %o", async (on, how) => {
    const repo = await fleet();
    const fault = github.fail({ repo, on, ...how });
    await repo.propose(EAST, cart("1.3.0"), { isFork: true });
    expect(await repo.pulls[0].check()).toMatchObject(GREEN);
    expect(repo.runs.filter(({ conclusion }) => conclusion !== "success")).toEqual([]);
    expect(fault.hits).toBe(fault.times);
  });

  test("after failed fetches, during which nothing stays green", async () => {
    const repo = await fleet();
    const pull = await repo.propose(EAST, cart("1.3.0"));
    const group = await pull.enqueue("operator");
    expect([await pull.check(), await repo.check(group.head)]).toMatchObject([GREEN, GREEN]);
    const fault = github.fail({ repo, on: /git fetch/, status: 500, times: Number.POSITIVE_INFINITY });
    await repo.push(OPERATOR, search("2.1.0"));
    for (const head of [pull.head, group.head]) {
      expect((await repo.turns("failure", head)).output.summary).toContain("could not fetch");
    }
    fault.times = 0;
    await pull.label("operator", "chore");
    expect(await pull.check()).toMatchObject(GREEN);
  });

  test("for the others, when one pull request's head cannot be fetched", async () => {
    const repo = await fleet();
    const deliveries = await repo.undelivered(async () => {
      for (const tag of ["1.3.0", "1.4.0"]) await repo.propose(EAST, cart(tag), { isFork: true });
    });
    await repo.local.bareGit("update-ref", "-d", "refs/pull/2/head");
    await repo.send(deliveries);
    expect((await repo.pulls[1].turns("failure")).output.title).toBe("Could not decide");
    expect(repo.runsOn(repo.pulls[0].head)).toMatchObject([GREEN]);
  });

  test("when deliveries come backwards, and then again", async () => {
    const repo = await fleet(RESTRICTED);
    await repo.push(OPERATOR, { "README.md": "Fleet\n" });
    await repo.settled();
    let bad = "";
    const deliveries = await repo.undelivered(async () => {
      await repo.push(ONCALL, search("1.9.0"), DECLARED);
      bad = await repo.push(WEST, search("1.0.0"));
      await repo.push(OPERATOR, search("3.0.0"));
      const labelled = await repo.propose(EAST, cart("1.1.0"));
      await labelled.label("oncall");
      await labelled.unlabel("oncall");
      const retaken = await repo.propose(ONCALL, cart("1.0.0"), { ...DECLARED, isFork: true });
      for (const head of [labelled.head, retaken.head]) await retaken.moveTo("visitor", head);
    });
    await repo.send(deliveries.toReversed());
    await repo.settled();
    const count = repo.runs.length;
    await repo.send([...deliveries, ...deliveries.toReversed()]);
    for (const pull of repo.pulls) expect(await pull.check()).toMatchObject(DOWNGRADE);
    expect(repo.runsOn(bad)).toMatchObject([DOWNGRADE]);
    expect(new Set(repo.runs.map((it) => it.head_sha)).size).toBe(3);
    expect(repo.runs).toHaveLength(count);
  });
});

describe.concurrent("a delivery", () => {
  test("that is unsigned, unknown or malformed gets a clear status and starts no work", async () => {
    const repo = await fleet();
    const [[, push]] = await repo.undelivered(() => repo.push(EAST, cart("1.0.0")));
    const signed = (signature) => ({ "x-hub-signature-256": signature });
    for (const [status, text, ...delivery] of [
      [401, "signature", "push", push, signed(`sha256=${"0".repeat(64)}`)],
      [401, "signature", "push", push, signed("sha256=é")],
      [401, "signature", "push", push, signed(null)],
      [400, "X-GitHub-Event", "push", push, { "x-github-event": null }],
      [400, "not JSON", "push", "payload=%7B"],
      [400, "not JSON", "push", ""],
      [400, "payload", "push", "null"],
      [400, '"after"', "push", { ...push, after: "--all" }],
      [400, '"installation"', "push", { ...push, installation: undefined }],
      [400, '"pull_request"', "pull_request", push],
      [200, "Ignored", "constructor", push],
      [200, "Ignored", "ping", example("ping")],
      [200, "Ignored", "check_run", repo.payload("check_run", github.bot, { action: "completed" })],
    ]) {
      expect(await github.deliver(...delivery)).toEqual({ status, text: expect.stringContaining(text) });
    }
    await repo.settled();
    expect(requestsOf(repo)).toEqual([]);
  });

  test("is taken in each form that GitHub has published", async () => {
    const repo = await fleet();
    const { clone_url, full_name, id } = repo.json();
    const events = EXAMPLES.filter(({ name }) => /^(push|pull_request|merge_group|check_run|check_suite)$/.test(name));
    for (const { name, examples } of events) {
      for (const sample of examples) {
        const repository = { ...sample.repository, clone_url, full_name, id };
        const reply = await github.deliver(name, { ...sample, repository, installation: { id: repo.installation } });
        expect([200, 202], `${name}: ${reply.text}`).toContain(reply.status);
      }
    }
    await repo.settled();
    expect(repo.runs).toEqual([]);
  });

  test("for a repository whose name another has taken is not applied to that one", async () => {
    const repo = await fleet();
    const [[, push]] = await repo.undelivered(() => repo.push(EAST, cart("1.0.0")));
    await repo.send([["push", { ...push, repository: { ...push.repository, id: 7 } }]]);
    await HostedRepo.prototype.settled.call({ github, id: 7 });
    expect(repo.runs).toEqual([]);
  });

  test("of an installation brings checks for what is already open, and no token is left anywhere", async () => {
    const bin = scratch("bin");
    const real = (await run("sh", ["-c", "command -v git"])).stdout.trim();
    writeFileSync(join(bin, "git"), `#!/bin/sh\necho "$*" >> "${bin}/arguments"\nexec "${real}" "$@"\n`, {
      mode: 0o755,
    });
    const own = await started({ args: ["--log-level", "debug"], env: { PATH: `${bin}:${process.env.PATH}` } });
    const repo = await fleet({}, own);
    await repo.undelivered(() => repo.propose(EAST, cart("1.1.0"), { isFork: true }));
    own.fail({ on: /git fetch/, status: 401 });
    own.fail({ on: NEW_RUN, status: 500 });
    await repo.send([
      ["installation", { ...example("installation", "created"), installation: { id: repo.installation } }],
    ]);
    await repo.pulls[0].turns("failure");
    expect(await repo.pulls[0].check()).toMatchObject(DOWNGRADE);
    await own.service.kill("SIGTERM");

    const files = readdirSync(own.service.data, { recursive: true, withFileTypes: true }).filter((it) => it.isFile());
    const stored = files.map((file) => readFileSync(join(file.parentPath, file.name), "latin1"));
    const everything = [own.service.log, readFileSync(join(bin, "arguments"), "utf8"), ...stored].join("\n");
    expect(everything).toContain("fetch --quiet");
    expect(everything).toContain("a job failed");
    expect(own.service.log).toMatch(/"event":"installation","delivery":"[0-9a-f-]{36}"/);
    const secrets = [...own.tokens.keys()].flatMap((token) => [token, btoa(`x-access-token:${token}`)]);
    expect([...secrets, own.secret, "PRIVATE KEY"].filter((secret) => everything.includes(secret))).toEqual([]);
  });
});

test("the stand-in refuses what GitHub would, and takes a push and a pull request from an App that may write", async () => {
  const own = await GitHub.start({ permissions: { contents: "write", pull_requests: "write" } });
  const repo = await fleet({}, own);
  const { token } = own.mint(repo.installation);
  const post = async (path, body) => {
    const request = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(body) };
    return (await fetch(own.env.HIGHWATER_GITHUB_API_URL + path, request)).status;
  };
  const head = await repo.commit(EAST, cart("1.3.0"));
  const push = (password) => {
    const url = repo.json().clone_url.replace("//", `//x-access-token:${password}@`);
    return repo.local.git(["push", url, "HEAD:refs/heads/next"]);
  };
  await expect(push("wrong")).rejects.toThrow("Authentication failed");
  await push(token);
  expect(await post(`/repos/${repo.fullName}/pulls`, { head: "next", base: "main", title: "Next" })).toBe(201);
  expect(repo.pulls).toMatchObject([{ head }]);

  const note = { path: "a", start_line: 1, end_line: 1, annotation_level: "notice", message: "m" };
  for (const wrong of [
    { conclusion: "fine" },
    { head: "next" },
    { output: { title: "t", summary: "é".repeat(40_000) } },
    { output: { title: "t", summary: "s", annotations: Array(51).fill(note) } },
  ]) {
    expect(await post(`/repos/${repo.fullName}/check-runs`, { name: "n", head_sha: head, ...wrong })).toBe(422);
  }
  expect(await post(`/app/installations/${repo.installation}/access_tokens`, {})).toBe(422);
  expect(violations.splice(0)).toHaveLength(5);
});

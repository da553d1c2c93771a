import { appendFileSync, chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Libsql from "libsql";
import { beforeAll, describe, expect, test } from "vitest";
import { configure, expectOneError, standIn, withTags } from "../../support/hook.ts";
import { highwater, scratch } from "../../support/process.ts";
import { cart, EAST, OPERATOR, pushedBy, Repo, search, ship, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { installAll, published, snapshot } from "./plain-support.ts";

let service: Service;
beforeAll(async () => {
  service = await Service.start();
});

const hook = (repo, name = "pre-receive") => join(repo.bare, "hooks", name);
const problemsIn = ({ checks }) =>
  checks.filter(({ status }) => status !== "ok").map((it) => `${it.status} ${it.check}`);

async function doctor(repo) {
  const { status, stdout } = await highwater(["doctor", repo.bare, "--format", "json"]);
  const [report] = JSON.parse(stdout).repositories;
  const problems = problemsIn(report);
  expect(status).toBe(problems.some((it) => it.startsWith("fail")) ? 1 : 0);
  return { problems, text: report.checks.map(({ message, fix = "" }) => `${message} ${fix}`).join("\n") };
}

test("a healthy install passes, and neither the repository nor the record changes", async () => {
  const repo = await withTags(service, ["1.1.0", "1.2.0"]);
  // Jobs come and go by the clock, and the tables that they fill follow from these.
  const tables = ["repositories", "segments", "pin_changes", "accepted_pushes", "refused_downgrades", "decisions"];
  const database = new Libsql(join(service.data, "highwater.db"));
  const record = () => tables.map((table) => database.prepare(`select * from ${table}`).all());
  const before = [snapshot(repo.bare), record()];
  const { status, stdout } = await highwater(["doctor", repo.bare]);
  expect(stdout).toMatch(/ok +trial +A downgrade of cart.yaml \(1.2.0 -> 1.1.0\) would be refused/);
  expect(stdout).toContain("0 failures, 0 warnings.");
  expect(status).toBe(0);
  expect([snapshot(repo.bare), record()]).toEqual(before);
  await repo.accepts(pushedBy(WEST, "west"), cart("1.3.0"));
  expect((await doctor(repo)).problems).toEqual([]);
});

describe.concurrent("the trial", () => {
  test.each([
    ["one tag so far", cart("v1.10.0"), "sha256", "cart.yaml (v1.10.0 -> v0.10.0)"],
    ["no ordered pin", cart("latest"), "sha1", "a made-up pin"],
    ["no commit", undefined, "sha1", "a made-up pin"],
  ])("is refused with %s", async (_, files, format, change) => {
    const repo = files ? await Repo.guarded(service, files, { format }) : await Repo.create(service);
    if (!files) await repo.install();
    expect(await doctor(repo)).toEqual({ problems: [], text: expect.stringContaining(`${change} would be refused`) });
  });

  test.each([
    ["a key", "v.yaml", "app: {build: 1.2.0}\n", "key: app.build"],
    ["a pattern", "v.txt", "ship 1.2.0\n", "pattern: '^ship (?P<tag>.+)'"],
    ["a marker", "v.env", "RELEASE=1.2.0 # highwater: acme/web\r\n"],
    ["no extension", "web", "\uFEFFimage_tag: 1.2.0\n"],
    ["a build argument", "Dockerfile", "ARG V=1.2.0\nFROM python:$V\n"],
  ])("lowers a real pin that has %s", async (_, path, text, entry) => {
    const policy = entry && `pins:\n- {paths: [${path}], ${entry}}\n`;
    const repo = await Repo.guarded(service, { [path]: text }, { policy });
    const said = expect.stringContaining(`${path} (1.2.0 -> 0.2.0) would be refused`);
    expect(await doctor(repo)).toEqual({ problems: [], text: said });
  });

  test("fails when an outage would let it through", async () => {
    const repo = await withTags(service, ["1.2.0"], { install: ["--on-error", "accept"] });
    const tip = await repo.git(["rev-parse", "HEAD"]);
    const branches = [{ name: "main", tip, indexed: tip, commits: 1 }];
    const facts = { version: "0.0.0", token: {}, branches, policy: { branch: "main" }, writers: [] };
    const replies = [`highwater 1\nfacts ${JSON.stringify(facts)}\noutcome accept\n`];
    configure(repo, {
      url: await standIn((response) => response.writeHead(replies[0] ? 200 : 502).end(replies.pop())),
    });
    const text = expect.stringContaining("accepted unjudged");
    expect(await doctor(repo)).toEqual({ problems: ["warn versions", "fail trial"], text });
  });
});

describe.concurrent("coverage", () => {
  test("warns of a blind spot, until its entry is in the policy", async () => {
    const repo = await Repo.create(service);
    for (const tag of ["1.0.0", "1.1.0"]) await repo.past(EAST, { ...cart(tag), ...ship(tag) });
    await repo.guard();
    const { status, stdout } = await highwater(["doctor", repo.bare]);
    expect(stdout).toMatch(/warn +coverage +The gate guards 50% of automation's 2 version changes/);
    expect(status).toBe(0);
    await repo.accepts(OPERATOR, { ".highwater.yaml": /^ +pins:\n( {20}.*\n)+/m.exec(stdout)[0] });
    expect(await doctor(repo)).toEqual({ problems: [], text: expect.stringContaining("guards 100%") });
  });

  test("warns of a branch with no pins", async () => {
    const repo = await Repo.guarded(service, ship("1.0.0"));
    expect(await doctor(repo)).toEqual({ problems: ["warn coverage"], text: expect.stringContaining("has no pins") });
  });
});

const automation = (name) => `apiVersion: image.toolkit.fluxcd.io/v1
kind: ImageUpdateAutomation
metadata: {name: ${name}}
spec:
  git:
    commit:
      author: {name: fluxcdbot, email: fluxcdbot@example.test}
`;

async function landUnjudged(repo, files) {
  await repo.commit(OPERATOR, files);
  await repo.bypass();
}

const withFiles = (files) => async (repo) => {
  await landUnjudged(repo, files);
  await highwater(["sync", repo.bare]);
};
const withPolicy = (text) => withFiles({ ".highwater.yaml": text });

test.concurrent.each([
  ["no executable bit", (repo) => chmodSync(hook(repo), 0o644), ["fail hook"], "chmod 755"],
  ["no post-receive", (repo) => rmSync(hook(repo, "post-receive")), ["fail hook"], "post-receive"],
  ["core.hooksPath", (repo) => repo.bareGit("config", "core.hooksPath", repo.root), ["fail hook"], "core.hooksPath"],
  ["push options off", (repo) => repo.bareGit("config", "--remove-section", "receive"), ["warn push-options"], "Off"],
  ["an open config", (repo) => chmodSync(hook(repo, "highwater.conf"), 0o644), ["fail config"], "chmod o-rw"],
  ["no config", (repo) => rmSync(hook(repo, "highwater.conf")), ["fail config", "fail service"], "There is no"],
  ["a damaged token", (repo) => configure(repo, { token: "a.b.c" }), ["fail token"], "damaged"],
  [
    "a token near its end",
    async (repo) => repo.install(["--token", await service.token("--repository", repo.root, "--expires", "2d")]),
    ["warn token"],
    "It expires at",
  ],
  [
    "something else at the URL",
    async (repo) => configure(repo, { url: await standIn((response) => response.writeHead(502).end()) }),
    ["fail service"],
    "HTTP 502",
  ],
  ["an edited hook", (repo) => appendFileSync(hook(repo), "# Edited\n"), ["warn versions"], "differs"],
  [
    "a newer protocol",
    (repo) => writeFileSync(hook(repo), readFileSync(hook(repo), "utf8").replace(/^protocol=\d+/m, "protocol=99")),
    ["fail versions"],
    "Upgrade the service",
  ],
  ["a stale index", (repo) => landUnjudged(repo, cart("1.3.0")), ["fail index"], "highwater sync"],
  ["an invalid policy", withPolicy("mode: loud"), ["fail policy"], "highwater validate"],
  ["warn mode", withPolicy("mode: warn"), ["warn policy", "warn trial"], "mode: enforce"],
  ["a policy that ignores all", withPolicy('ignore: ["**"]'), ["warn coverage", "fail trial"], "would be accepted"],
  ["rollbackBy with no pushers", withPolicy("rollbackBy: [operator]"), ["warn pushers"], "nobody can roll back"],
  ["automation with no pusher", (repo) => repo.accepts(EAST, cart("1.3.0")), ["warn pushers"], "HIGHWATER_PUSHER"],
  [
    "two authors behind one pusher",
    async (repo) => {
      await repo.accepts(pushedBy(EAST, "deploy"), { ...cart("1.3.0"), ...search("1.0.0") });
      await repo.accepts(pushedBy(WEST, "deploy"), cart("1.0.0", "other.yaml"));
    },
    ["warn pushers"],
    "deploy pushes for several authors",
  ],
  [
    "two automations with one author, and does not call them clusters",
    withFiles({ "clusters/east/auto.yaml": automation("east"), "clusters/west/auto.yaml": automation("west") }),
    ["warn pushers"],
    "2 ImageUpdateAutomations commit as",
  ],
])("it reports %s", async (_, spoil, problems, words) => {
  const repo = await withTags(service, ["1.2.0"]);
  await spoil(repo);
  expect(await doctor(repo)).toEqual({ problems, text: expect.stringContaining(words) });
});

test("--all checks each repository by its own install", async () => {
  const root = scratch("host");
  await (await published(service, { at: join(root, "a.git") })).install();
  await published(service, { at: join(root, "b.git"), policy: "mode: enforce" });
  await published(service, { at: join(root, "c.git") });
  await installAll(service, root);
  await published(service, { at: join(root, "d.git") });
  const { status, stdout } = await highwater(["doctor", root, "--all", "--format", "json"]);
  const missing = ["fail hook", "fail hook", "warn push-options", "fail config"];
  expect(JSON.parse(stdout).repositories.map(problemsIn)).toEqual([[], [], ["warn policy"], missing]);
  expect(status).toBe(1);
});

test("a path that is no repository is wrong usage", async () => {
  expectOneError(await highwater(["doctor", scratch()]), /repository/);
});

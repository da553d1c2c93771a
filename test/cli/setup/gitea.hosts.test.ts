import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { Api } from "../../server/api/support.ts";
import { ADMIN, Gitea } from "../../support/gitea.ts";
import { expectOneError, standIn, writeScript } from "../../support/hook.ts";
import { eventually, highwater } from "../../support/process.ts";
import { cart, EAST, OPERATOR, search, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { installAll as installAllUnder } from "./plain-support.ts";

const POLICY = { ".highwater.yaml": "version: 1\n" };
let gitea: Gitea;
let service: Service;

beforeAll(async () => {
  [gitea, service] = await Promise.all([Gitea.start(), Service.start()]);
  for (const bot of [EAST, WEST]) await gitea.addUser(bot);
});

const filesIn = (folder) => readdirSync(folder, { recursive: true }).sort();
const base64 = (text) => Buffer.from(text).toString("base64");

async function seeded(name, files) {
  const repo = await gitea.createRepo(service, name);
  await repo.past(OPERATOR, files);
  await repo.pushPasses(OPERATOR);
  return repo;
}

async function passes(command) {
  const { status, text } = await command;
  expect(status, text).toBe(0);
  return text;
}

describe("one repository", () => {
  let repo: Awaited<ReturnType<Gitea["open"]>>;
  let before: string[];

  beforeAll(async () => {
    repo = await seeded("fleet", { ...cart("1.0.0"), ...search("2.0.0") });
    writeScript(join(repo.bare, "hooks/pre-receive.d/other"), "echo the other hook ran");
    before = filesIn(join(repo.bare, "hooks"));
    await passes(repo.install());
    await passes(repo.install());
  });

  test("of two bot accounts that race, the stale one is refused", async () => {
    const [east, west] = await Promise.all([EAST, WEST].map(({ name }) => gitea.open(service, repo.path, name)));
    // One author for both, so that only the account tells them apart.
    await west.commit(EAST, cart("1.1.0"));
    expect(await east.accepts(EAST, cart("1.2.0"))).toContain("the other hook ran");
    expect((await west.push(EAST)).status).not.toBe(0);
    await west.reset();
    await west.refuses("downgrade", EAST, cart("1.1.0"));
    await west.refuses("window", EAST, cart("1.3.0"));
    expect(await repo.landed("cart.yaml")).toContain("1.2.0");
  });

  test("doctor passes", async () => {
    expect(await passes(highwater(["doctor", repo.bare]))).toMatch(/ok +trial/);
  });

  test("a file edit through the API is judged", async () => {
    const path = `/repos/${repo.path}/contents/search.yaml`;
    const { sha } = await gitea.api("GET", path);
    const edit = (tag) => gitea.request("PUT", path, { sha, content: base64(search(tag)["search.yaml"]) });
    expect((await edit("1.9.0")).text).toContain("[downgrade]");
    expect((await edit("2.1.0")).status).toBe(200);
  });

  test("only an administrator is told why an edit was refused, and the log has it for the others", async () => {
    const path = `/repos/${repo.path}/contents/search.yaml`;
    const { sha } = await gitea.api("GET", path);
    const edit = (user) => gitea.request("PUT", path, { sha, content: base64(search("1.7.0")["search.yaml"]) }, user);
    expect(await edit(ADMIN)).toEqual({ status: 500, text: expect.stringContaining("[downgrade]") });
    const { status, text } = await edit(WEST.name);
    expect([status, JSON.parse(text).message]).toEqual([500, ""]);
    const log = await passes(highwater(["log", "--data", service.data, "--writer", WEST.name, "--place", "search"]));
    expect(log).toMatch(/downgrade.*1\.7\.0/s);
    await eventually("Gitea logs it", () => /\[downgrade\].*1\.7\.0.*flux-west/.test(gitea.log));
  });

  test("a pull request opens, its merge is refused, and a squash with a Rollback line lands", async () => {
    await repo.reset();
    await repo.accepts(OPERATOR, search("1.8.0"), { push: ["HEAD:refs/heads/back"] });
    const pull = { head: "back", base: "main", title: "Go back" };
    const { number } = await gitea.openPull(repo.path, pull);
    for (const user of [ADMIN, WEST.name]) {
      const refused = await gitea.merge(repo.path, number, { Do: "merge" }, user);
      expect(refused).toEqual({ status: 409, text: expect.stringContaining("[downgrade]") });
    }
    const squash = { Do: "squash", MergeMessageField: "Rollback: it crashes" };
    expect(await gitea.merge(repo.path, number, squash)).toMatchObject({ status: 200 });
    expect(await repo.landed("search.yaml")).toContain("1.8.0");
  });

  test("the hook outlasts regenerating Gitea's", async () => {
    await gitea.command("admin", "regenerate", "hooks");
    await repo.reset();
    await repo.refuses("downgrade", OPERATOR, cart("0.9.0"));
  });

  test("a core.hooksPath in Gitea's own gitconfig fails the install", async () => {
    const file = join(gitea.home, ".gitconfig");
    const text = readFileSync(file, "utf8");
    writeFileSync(file, `${text}[core]\nhooksPath = ${join(gitea.work, "elsewhere")}\n`);
    const result = await repo.install();
    writeFileSync(file, text);
    expectOneError(result, /core\.hooksPath .* in .*home\/\.gitconfig/);
  });

  test("uninstall leaves what was there", async () => {
    await passes(highwater(["uninstall", repo.bare]));
    expect(filesIn(join(repo.bare, "hooks"))).toEqual(before);
    await repo.accepts(OPERATOR, cart("0.9.0"));
    rmSync(join(repo.bare, "hooks/pre-receive.d/other"));
  });
});

describe("the whole server", () => {
  let old: Awaited<ReturnType<Gitea["open"]>>;
  let gitconfig: string;
  const installAll = (...args) => installAllUnder(service, gitea.root, ...args);

  beforeAll(async () => {
    old = await seeded("old", { ...POLICY, ...cart("1.2.0") });
    gitconfig = readFileSync(join(gitea.home, ".gitconfig"), "utf8");
    await passes(installAll());
    expect(await passes(installAll())).toMatch(/on gitea .* 1 so far/);
  });

  test("doctor passes, for the server and for one of its repositories", async () => {
    expect(await passes(highwater(["doctor", gitea.root, "--all"]))).toMatch(/ok +trial/);
    expect(await passes(highwater(["doctor", old.bare]))).toMatch(/ok +trial/);
  });

  test("a repository without a policy file costs no request, nor does a wiki with one", async () => {
    let requests = 0;
    const url = await standIn((response) => response.end(String(++requests)));
    const file = join(gitea.home, "highwater/highwater.conf");
    const text = readFileSync(file, "utf8");
    writeFileSync(file, `${text}url='${url}'\n`);
    try {
      const plain = await seeded("plain", cart("1.2.0"));
      await plain.accepts(OPERATOR, cart("1.1.0"));
      await gitea.api("POST", `/repos/${old.path}/wiki/new`, { title: "Home", content_base64: base64("Hello") });
      const wiki = await gitea.open(service, `${old.path}.wiki`);
      await wiki.accepts(OPERATOR, { ...POLICY, ...cart("1.2.0") });
      await wiki.accepts(OPERATOR, cart("1.1.0"));
      expect(requests).toBe(0);
      await old.refuses("undecided", OPERATOR, cart("1.3.0"));
      expect(requests).toBeGreaterThan(0);
    } finally {
      writeFileSync(file, text);
    }
  });

  test("a new repository that opts in is guarded, and keeps its floors through a rename", async () => {
    const repo = await seeded("new", { ...POLICY, ...cart("1.0.0") });
    await repo.accepts(EAST, cart("1.0.1"));
    await repo.accepts(EAST, cart("1.2.0"));
    await repo.refuses("downgrade", EAST, cart("1.1.0"));
    // Back to automation's 1.0.1, which is no deliberate rollback. Only the service now knows of 1.2.0.
    await repo.bareGit("update-ref", "refs/heads/main", "main~");
    await gitea.api("PATCH", `/repos/${repo.path}`, { name: "renamed" });
    const renamed = await gitea.open(service, `${ADMIN}/renamed`);
    await renamed.refuses("downgrade", EAST, cart("1.1.0"));
  });

  test("with --every, a repository that is made later needs no policy file", async () => {
    await passes(installAll("--every"));
    try {
      const repo = await seeded("later", cart("1.2.0"));
      await repo.refuses("downgrade", EAST, cart("1.1.0"));
    } finally {
      await passes(installAll("--reset"));
    }
  });

  test("a fork is guarded", async () => {
    await gitea.api("POST", `/repos/${old.path}/forks`, {}, EAST.name);
    const fork = await gitea.open(service, `${EAST.name}/old`, EAST.name);
    await fork.refuses("downgrade", EAST, cart("1.1.0"));
  });

  test("a repository with its own hook too is judged once", async () => {
    await passes(old.install());
    await passes(installAll());
    const refusals = async () => (await old.refuses("downgrade", EAST, cart("1.1.0"))).match(/\[downgrade\]/g);
    expect(await refusals()).toHaveLength(1);
    const api = await Api.of(service);
    const unguarded = async () => (await api.list("/repositories")).filter(({ guarded }) => !guarded);
    const before = await unguarded();
    const { stdout } = await highwater(["uninstall", old.bare]);
    expect(stdout).toContain("The server-wide hook guards it from now on, under another name");
    expect(await refusals()).toHaveLength(1);
    expect((await unguarded()).slice(before.length)).toHaveLength(1);
  });

  test("branch protection still works", async () => {
    await gitea.api("POST", `/repos/${old.path}/branch_protections`, { rule_name: "main", enable_push: false });
    await old.commit(OPERATOR, cart("1.4.0"));
    expect((await old.push(OPERATOR)).text).toMatch(/protected branch/i);
    expect(await old.landed("cart.yaml")).toContain("1.2.0");
  });

  test("uninstall leaves nothing, in wikis and later repositories either", async () => {
    await passes(highwater(["uninstall", gitea.root, "--all"]));
    expect(filesIn(join(gitea.work, "data")).filter((path) => path.endsWith("/highwater"))).toEqual([]);
    expect(readFileSync(join(gitea.home, ".gitconfig"), "utf8")).toBe(gitconfig);
    await (await gitea.open(service, `${ADMIN}/renamed`)).accepts(EAST, cart("0.1.0"));
  });
});

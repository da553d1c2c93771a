import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { Api } from "../../server/api/support.ts";
import { ADMIN, Gitea } from "../../support/gitea.ts";
import { expectOneError } from "../../support/hook.ts";
import { eventually, run, scratch } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, search, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { waitFor } from "../autocommit/support.ts";
import { command, pageText, passes } from "./support.ts";

const gitea = await Gitea.start({ ssh: true });
const service = await Service.start({ args: ["--stuck-after", "1s"] });
const api = await Api.of(service);
const POLICY = { ".highwater.yaml": "version: 1\n" };
const RENOVATE = { name: "Renovate Bot", email: "bot@example.test" };

const cli = (...args) => command(service, ...args);
const installAll = () => passes(cli("install", gitea.root, "--all", "--name", "gitea", "--deadline", "30s"));
const listed = async (part) => (await api.list("/repositories")).filter(({ name }) => name.includes(part));

async function seeded(name, files = cart("1.2.0")) {
  const repo = await gitea.createRepo(service, name);
  await repo.past(OPERATOR, { ...POLICY, ...files });
  await repo.pushPasses(OPERATOR);
  return repo;
}

async function rename(repo, name) {
  await gitea.api("PATCH", `/repos/${repo.path}`, { name });
  return gitea.open(service, `${ADMIN}/${name}`);
}

let unpushed: Awaited<ReturnType<typeof seeded>>;
beforeAll(async () => {
  for (const name of ["renovate", "ana"]) await gitea.addUser({ name, email: `${name}@example.test` });
  await gitea.api("POST", "/orgs", { username: "platform" });
  unpushed = await seeded("unpushed");
  await installAll();
});

test("a rename before any push is followed, and a fork is not taken for one", async () => {
  await passes(cli("lock", "cart.yaml", "--repository", "unpushed", "--reason", "incident"));
  await eventually("it is read", async () => (await listed("unpushed"))[0].branches.length > 0);
  const repo = await rename(unpushed, "dormant");
  await installAll();
  await gitea.api("POST", `/repos/${repo.path}/forks`, { organization: "platform", name: "forked" });
  await (await gitea.open(service, "platform/forked")).accepts(EAST, cart("1.3.0"));
  await repo.refuses("lock", EAST, cart("1.3.0"));
  expect((await api.list("/repositories")).map(({ shortName }) => shortName)).toEqual([
    "operator/dormant",
    "platform/forked",
  ]);
});

test("names follow a rename and a transfer, with history, tokens and links", async () => {
  const first = await seeded("first", cart("1.1.0"));
  await first.accepts(EAST, cart("1.2.0"));
  await first.accepts(OPERATOR, cart("1.1.0"), DECLARED);
  const own = await Api.of(service, "--repository", "first");

  const second = await rename(first, "second");
  await second.refuses("hold", EAST, cart("1.2.0"));
  await gitea.api("POST", `/repos/${second.path}/transfer`, { new_owner: "platform" });
  await (await gitea.open(service, "platform/second")).refuses("hold", WEST, cart("1.2.0"));
  const all = await own.list("/decisions");
  expect(new Set(all.map(({ repositoryName }) => repositoryName))).toEqual(new Set(["platform/second"]));
  expect(all.filter(({ verdict }) => verdict === "refuse")).toHaveLength(2);
  for (const repository of ["second", "operator/second", "first"]) {
    expect(await api.list("/decisions", { repository })).toHaveLength(all.length);
  }

  await (await seeded("first", cart("5.0.0"))).refuses("downgrade", EAST, cart("4.0.0"));
  expect(await passes(cli("log", "--repository", "first"))).not.toContain("[hold]");
  expect(await pageText(api, "/decisions?repository=@gitea/operator/first")).toContain("hold");
  expect(await pageText(own, "/")).toContain("viewer of platform/second");
  const pages = ["/", "/decisions", "/pins", "/images", "/audit", "/writers", "/repositories"];
  for (const text of [await passes(cli("status")), ...(await Promise.all(pages.map((it) => pageText(api, it))))]) {
    expect(text).toContain("platform/second");
    expect(text).not.toMatch(/@gitea|~2/);
  }
});

test("a repository's own push URL follows its rename", async () => {
  const before = await seeded("shop", { ...cart("1.2.0"), ...search("2.0.0"), ".highwater.yaml": 'salvage: ["*"]\n' });
  await eventually("it is listed", async () => (await listed("shop")).length > 0);
  const key = await deployKey(before);
  await service.kill("SIGTERM");
  service.env = { GIT_SSH_COMMAND: key.command };
  await service.boot();
  expect(await passes(cli("push-url", key.url, "--repository", "shop"))).toContain('"operator/shop"');
  const after = await rename(before, "store");
  // Gitea redirects the old name only until another repository takes it.
  await seeded("shop");
  await after.refuses("downgrade", WEST, { ...cart("1.1.0"), ...search("2.1.0") });
  await waitFor(after, "search.yaml", "2.1.0");
});

test("a repository that is made again has the plain name at once, and the deleted one can be forgotten", async () => {
  const old = await seeded("svc");
  await old.accepts(OPERATOR, cart("1.1.0"), DECLARED);
  await api.filled("/alerts", { repository: "svc", state: "open" });
  await gitea.api("DELETE", `/repos/${old.path}`);
  await (await seeded("svc", cart("0.2.0"))).refuses("downgrade", EAST, cart("0.1.0"));
  expect((await listed("svc")).map(({ shortName }) => shortName)).toEqual(["operator/svc~old", "operator/svc"]);
  expect(await passes(cli("status"))).toContain('run "highwater forget operator/svc~old"');

  expectOneError(await cli("forget", "svc"), /The earlier one is operator\/svc~old/);
  await passes(cli("forget", "svc~old"));
  expect(await passes(cli("status"))).not.toMatch(/svc~|rollback\] operator\/svc/);

  await gitea.api("DELETE", `/repos/${old.path}`);
  await passes(cli("forget", "svc"));
  await (await seeded("svc", cart("0.0.1"))).accepts(EAST, cart("0.0.2"));
  expect(await listed("svc")).toMatchObject([{ name: "@gitea/operator/svc", shortName: "operator/svc" }]);
  expect(await api.list("/decisions", { repository: "svc", verdict: "refuse" })).toEqual([]);
});

test("a bot in history, in two repositories and merged by two people is listed once, in its worst state", async () => {
  const repo = await gitea.createRepo(service, "apps");
  for (const tag of ["1.0.0", "1.1.0"])
    await repo.past(RENOVATE, { ".highwater.yaml": "window: off\n", ...cart(tag), ...search("2.0.0") });
  await repo.pushPasses(OPERATOR);
  const bot = await gitea.open(service, repo.path, "renovate");
  for (const [index, merger] of ["ana", ADMIN].entries()) {
    await bot.reset();
    await bot.accepts(RENOVATE, search(`2.${index + 1}.0`), { push: [`HEAD:refs/heads/update-${index}`] });
    const { number } = await gitea.openPull(
      repo.path,
      { base: "main", head: `update-${index}`, title: "Up" },
      "renovate",
    );
    expect((await gitea.merge(repo.path, number, { Do: "fast-forward-only" }, merger)).status).toBe(200);
  }
  await bot.reset();
  await bot.accepts(RENOVATE, cart("1.2.0"));
  const second = await gitea.open(service, (await seeded("tools")).path, "renovate");
  await eventually("it is stuck", async () => {
    await second.refuses("downgrade", RENOVATE, cart("1.0.0"));
    return (await api.list("/alerts", { event: "stuck", state: "open" })).length > 0;
  });

  expect((await api.list("/writers", { writer: RENOVATE.name })).length).toBeGreaterThanOrEqual(4);
  expect((await passes(cli("status"))).match(/^Renovate.*/gm)).toEqual([
    expect.stringMatching(/via renovate +automation +stuck +operator\/tools \(stuck\), operator\/apps/),
  ]);
  expect((await pageText(api, "/writers")).match(/Renovate Bot/g)).toHaveLength(1);
  const [{ writerIds }] = await api.list("/writer-groups", { writer: "renovate" });
  expect(await pageText(api, `/decisions?writer=${writerIds}`)).toMatch(/via renovate[\s\S]*via ana/);
});

async function deployKey({ path }) {
  const file = join(scratch("key"), "identity");
  await passes(run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", file]));
  const key = await passes(run("ssh-keygen", ["-y", "-f", file]));
  const { id } = await gitea.api("POST", `/repos/${path}/keys`, { title: "key", key, read_only: false });
  const command = `ssh -F none -i ${file} -o UserKnownHostsFile=${file}.hosts -o StrictHostKeyChecking=accept-new`;
  return { id, command, url: `ssh://git@127.0.0.1:${gitea.sshPort}/${path}.git` };
}

test("a deploy key reads by its name, and rollbackBy still goes by its id", async () => {
  const repo = await seeded("keyed", { ...cart("1.2.0"), ".highwater.yaml": "rollbackBy: [flux-eu]\n" });
  const { id, command: ssh, url } = await deployKey(repo);
  await repo.git(["config", "core.sshCommand", ssh]);
  await repo.git(["remote", "set-url", "origin", url]);
  await repo.accepts(EAST, cart("1.3.0"));
  await passes(cli("name-key", `deploy-key-${id}`, "flux-eu"));
  expect(await repo.refuses("downgrade", EAST, cart("1.2.0"), DECLARED)).toContain("flux-east via flux-eu");
  expect(await passes(cli("log", "--writer", "flux-eu"))).toMatch(/accepted .*flux-east via flux-eu/);
});

// The hosts here are a real git with each host's variables. gitea.hosts.test.ts has a real one.

import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { GitLab, POLICY, pushWith, seeded, settingsFor } from "../../cli/setup/gitlab-support.ts";
import { doctorSays } from "../../cli/setup/plain-support.ts";
import { Api } from "../../server/api/support.ts";
import { expectOneError, writeScript } from "../../support/hook.ts";
import { eventually, highwater, scratch } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, search, WEST } from "../../support/repo.ts";
import { watched } from "../alerts/support.ts";
import { command, pageText, passes, post } from "./support.ts";

const { service, receiver } = await watched(["--stuck-after", "1s"]);
const api = await Api.of(service);
const [gitlab, other] = [new GitLab(), new GitLab()];
const FLUX = { name: "flux", email: "flux@example.test", pusher: "operator" };
const [EU, US] = ["key-17", "key-18"].map((key) => ({ ...FLUX, key }));

test("on GitLab, a project that is transferred keeps its history, and gives up its old path", async () => {
  const [moved, next] = [await gitlab.project(POLICY), await gitlab.project(POLICY)];
  await passes(gitlab.installAll(service));
  await moved.refuses("downgrade", WEST, cart("1.1.0"));
  const [{ repository }] = await api.list("/decisions");
  const found = (name) => api.list("/decisions", { repository: name });
  const oldPath = moved.path;

  moved.path = "payments/eu/fleet";
  await moved.refuses("downgrade", WEST, cart("1.0.0"));
  const both = Array(2).fill({ repository, repositoryName: "payments/eu/fleet" });
  for (const name of ["eu/fleet", oldPath, repository]) expect(await found(name)).toMatchObject(both);

  next.path = oldPath;
  await next.accepts(OPERATOR, search("1.0.0"));
  expect(await found(oldPath)).toMatchObject([{ verdict: "accept", repositoryName: oldPath }]);
});

test("the readers of a new project do not get the audit list of a forgotten one that once had its path", async () => {
  const old = await gitlab.project(POLICY);
  const { path } = old;
  await old.accepts(OPERATOR, search("1.0.0"));
  old.path = "finance/payroll";
  await old.accepts(OPERATOR, search("1.1.0"));
  await passes(command(service, "forget", "finance/payroll"));
  const next = Object.assign(await gitlab.project(POLICY), { path });
  await next.accepts(OPERATOR, search("1.0.0"));
  const reader = await Api.of(service, "--repository", `${path}*`);
  expect(await reader.list("/repositories")).toMatchObject([{ shortName: path }]);
  expect(await reader.list("/audit", { event: "forget" })).toEqual([]);
  expect(await api.list("/audit", { event: "forget", repository: "finance/payroll" })).toHaveLength(1);
});

test("on GitHub Enterprise, whose only id is the name, a lock outlasts a rename", async () => {
  const script = `${scratch()}/hook.sh`;
  await passes(highwater(["bundle", "--host", "ghes", "--name", "ghes", "--out", script, ...settingsFor(service)]));
  const repo = await seeded(POLICY);
  writeScript(`${repo.bare}/hooks/pre-receive`, `exec sh "${script}"`);
  const call = (name) => pushWith(repo, (who) => ({ GITHUB_REPO_NAME: name, GITHUB_USER_LOGIN: who.name }));
  call("acme/before");
  await repo.refuses("downgrade", WEST, cart("1.1.0"));
  await passes(command(service, "lock", "cart.yaml", "--repository", "before", "--reason", "incident"));
  await repo.accepts(OPERATOR, search("1.0.0"));
  call("acme/after");
  await repo.refuses("lock", EAST, cart("1.3.0"));
  expect((await api.list("/repositories")).filter(({ host }) => host === "ghes")).toMatchObject([
    { shortName: "acme/after", formerTitles: ["acme/before"] },
  ]);
});

test("on Gitolite, whose directory and id both follow the name, a lock outlasts a rename", async () => {
  const [root, repo] = [scratch("gitolite"), await seeded(POLICY)];
  const call = async (name) => {
    const bare = `${root}/${name}.git`;
    renameSync(repo.bare, bare);
    await Object.assign(repo, { bare }).git(["remote", "set-url", "origin", bare]);
    pushWith(repo, (who) => ({ GL_REPO: name, GL_USER: who.name }));
  };
  await call("north");
  await passes(highwater(["install", root, "--all", "--name", "lite", ...settingsFor(service)]));
  await repo.accepts(OPERATOR, search("1.0.0"));
  await passes(command(service, "lock", "cart.yaml", "--repository", "north", "--reason", "incident"));
  await eventually("its tip is known", async () => {
    const [{ branches }] = (await api.list("/repositories")).filter(({ host }) => host === "lite");
    return branches[0]?.commits === 3;
  });
  await call("south");
  expect((await doctorSays(repo, "index"))[0]).toMatch(/^ok /);
  await passes(highwater(["sync", repo.bare]));
  await repo.refuses("lock", EAST, cart("1.3.0"));
  expect(await api.list("/decisions", { repository: "north", verdict: "refuse" })).toMatchObject([
    { repositoryName: "south" },
  ]);
});

test("a key's name shows everywhere on its host, and changes no verdict", async () => {
  const repo = await gitlab.project({ ".highwater.yaml": "rollbackBy: [flux-eu]\n" });
  const elsewhere = await other.project(POLICY);
  elsewhere.path = "lab/elsewhere";
  await passes(other.installAll(service));
  await repo.accepts(EU, cart("1.3.0"));
  await elsewhere.accepts(EU, cart("1.3.0"));
  await repo.accepts(US, search("1.0.0"));

  const nameKey = (...args) => command(service, "name-key", ...args);
  expectOneError(await nameKey("key-17", "flux-eu"), new RegExp(`--host ${gitlab.name}, --host ${other.name}`));
  expectOneError(await nameKey("operator", "flux-eu"), /must be a key/);
  expectOneError(await nameKey("key-18", "key-17"), /must not look like a key/);
  const ask = async (...grant) => {
    const body = { key: "key-17", name: "mine", repository: repo.path };
    return (await post(service, await service.token("--role", ...grant), "name-key", body)).status;
  };
  expect([await ask("operator"), await ask("admin", "--repository", repo.path)]).toEqual([403, 403]);
  await passes(nameKey("key-17", "flux-eu", "--repository", repo.path));
  await passes(nameKey("key-18", "flux-us"));

  expect(await repo.refuses("window", US, cart("1.4.0"))).toContain("by flux via operator with flux-eu");
  await repo.refuses("downgrade", EU, cart("1.2.0"), DECLARED);
  const stuck = await eventually("it is stuck", async () => {
    await repo.refuses("downgrade", US, cart("1.0.0"));
    return receiver.bodies.find(({ event }) => event === "stuck");
  });
  expect(stuck.text).toContain(`${repo.path}: flux via operator with flux-us is stuck`);
  expect(await api.list("/decisions", { writer: "flux-eu", verdict: "accept" })).toMatchObject([
    { repositoryName: repo.path, writer: { label: "flux via operator with flux-eu", pusher: "operator" } },
  ]);
  const groups = await api.list("/writer-groups", { writer: "flux" });
  expect(groups.map(({ label, state }) => `${state} ${label}`).sort()).toEqual([
    "ok flux via operator with flux-eu",
    "ok flux via operator with key-17",
    "stuck flux via operator with flux-us",
  ]);
  const only = `?repository=${repo.path}`;
  const shown = [
    await passes(command(service, "status", "--repository", repo.path)),
    await passes(command(service, "log", "--repository", repo.path)),
    ...(await Promise.all(["/decisions", "/pins", "/writers"].map((path) => pageText(api, path + only)))),
    await pageText(api, `/decisions/${stuck.decision}`),
  ];
  for (const text of shown) {
    expect(text).toMatch(/flux-(eu|us)/);
    expect(text).not.toMatch(/key-1[78]|@gitlab/);
  }

  await passes(nameKey("key-18", "--remove"));
  expect(await passes(nameKey())).toMatch(/key-17 +flux-eu +host .*\nkey-18 +- /);
  expect(await api.list("/audit", { event: "key-named" })).toHaveLength(3);

  await passes(nameKey("key-99", "finance-prod", "--host", gitlab.name));
  const namesSeen = async (reader) => (await reader.get("/deploy-keys")).items.flatMap(({ name }) => name ?? []);
  expect(await namesSeen(api)).toEqual(["flux-eu", "finance-prod"]);
  expect(await namesSeen(await Api.of(service, "--repository", repo.path))).toEqual(["flux-eu"]);
});

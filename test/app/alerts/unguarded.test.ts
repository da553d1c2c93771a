import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { installAll, published } from "../../cli/setup/plain-support.ts";
import { Api } from "../../server/api/support.ts";
import { ask } from "../../server/web/support.ts";
import { configure, sideCommit, standIn, withoutLines, withTags } from "../../support/hook.ts";
import { eventually, highwater, scratch } from "../../support/process.ts";
import { cart, EAST, OPERATOR } from "../../support/repo.ts";
import { watched } from "./support.ts";

const { receiver, service } = await watched();
const POLICY = { ".highwater.yaml": "mode: enforce\n" };
const NO_POLICY = { ".highwater.yaml": null };
const PATIENT = { timeout: 30_000, interval: 200 };
const WARNING = "this repository is no longer guarded";

/** Waits until the open alerts are `unguarded` ones for just these branches. "" is the whole repository. */
async function expectUnguarded({ api }, ...branches) {
  const open = async () => (await api.list("/alerts", { state: "open" })).map((it) => `${it.event} ${it.branch}`);
  const expected = branches.map((branch) => `unguarded ${branch}`);
  await vi.waitFor(async () => expect(await open()).toEqual(expected), PATIENT);
}

async function optedIn(host) {
  const root = scratch("host");
  const repo = await published(service, { at: join(root, "fleet.git"), policy: POLICY[".highwater.yaml"] });
  await installAll(service, root, "--name", host);
  return Object.assign(repo, { root, api: await Api.of(service, "--host", host) });
}

async function installed(name, policy) {
  const repo = await withTags(service, ["1.2.0"], { policy, install: ["--name", name] });
  return Object.assign(repo, { api: await Api.of(service, "--repository", name) });
}

test.concurrent("deleting the policy under a server-wide hook is shown everywhere, until it is back", async () => {
  const repo = await optedIn("deleted");
  const { api } = repo;
  expect(await repo.accepts(OPERATOR, NO_POLICY)).toContain(WARNING);
  await expectUnguarded(repo, "");
  expect(await api.list("/repositories")).toMatchObject([{ guarded: false }]);
  const { stdout } = await highwater(["status", "--url", service.url, "--token", api.token]);
  expect(stdout).toMatch(/\[unguarded\] fleet,.*has no \.highwater\.yaml.*\(unguarded\)/s);
  for (const path of ["/", "/repositories"]) {
    expect((await ask(service.url + path, { token: api.token })).text).toMatch(/badge[^>]*>unguarded/);
  }
  expect((await highwater(["doctor", repo.bare])).stdout).toMatch(/warn +guard +The repository is no longer guarded/);

  expect(await repo.accepts(OPERATOR, POLICY)).not.toContain("warning");
  await expectUnguarded(repo);
  expect(await api.list("/repositories")).toMatchObject([{ guarded: true }]);
  const events = () => receiver.bodies.filter((it) => it.repository === "@deleted/fleet").map(({ event }) => event);
  await vi.waitFor(() => expect(events()).toEqual(["unguarded", "unguarded-cleared"]), PATIENT);
});

test.concurrent("a hook that reports nothing once the policy is gone still raises it", async () => {
  const repo = await optedIn("silent");
  withoutLines(repo, "scope");
  rmSync(join(repo.bare, "hooks/post-receive"));
  expect(await repo.accepts(OPERATOR, NO_POLICY)).toContain(WARNING);
  await expectUnguarded(repo, "");
});

test.concurrent.each(["push", "sync"])("a new default branch without the file is found by the next %s", async (way) => {
  const repo = await optedIn(`default-${way}`);
  await sideCommit(repo, "bare", NO_POLICY);
  await repo.pushPasses(OPERATOR, ["bare"]);
  await repo.bareGit("symbolic-ref", "HEAD", "refs/heads/bare");
  if (way === "push") expect(await repo.accepts(EAST, cart("1.3.0"))).toContain(WARNING);
  else expect((await highwater(["sync", repo.root, "--all"])).stdout).toContain(WARNING);
  await expectUnguarded(repo, "");
});

test.concurrent("deleting the default branch ends the guard too", async () => {
  const repo = await optedIn("branchless");
  await repo.bareGit("config", "receive.denyDeleteCurrent", "ignore");
  expect(await repo.pushPasses(OPERATOR, [":main"])).toContain(WARNING);
  await expectUnguarded(repo, "");
});

test.concurrent("uninstall raises it and install clears it, while deleting the policy there changes nothing", async () => {
  const repo = await installed("uninstalled", "mode: enforce");
  expect(await repo.accepts(OPERATOR, NO_POLICY)).not.toContain("no longer");
  expect((await highwater(["uninstall", repo.bare])).stderr).toBe("");
  await expectUnguarded(repo, "");
  await repo.install(["--name", "uninstalled"]);
  await expectUnguarded(repo);

  configure(repo, { url: await standIn((response) => response.destroy()) });
  const untold = await highwater(["uninstall", repo.bare]);
  expect(untold).toMatchObject({ status: 0, stderr: expect.stringContaining("The service was not told") });
});

test.concurrent("uninstall --all raises it", async () => {
  const repo = await optedIn("all-gone");
  await highwater(["uninstall", repo.root, "--all"]);
  await expectUnguarded(repo, "");
});

test.concurrent("a branch that the policy drops raises it, unless it was deleted", async () => {
  const covering = { ".highwater.yaml": 'branches: ["release/*"]\n' };
  const repo = await installed("dropped", covering[".highwater.yaml"]);
  await repo.pushPasses(OPERATOR, ["HEAD:refs/heads/release/1", "HEAD:refs/heads/release/2"]);
  await eventually("they are read", async () => (await repo.api.list("/repositories"))[0].branches.length === 3);
  await repo.pushPasses(OPERATOR, [":release/1"]);
  const said = await repo.accepts(OPERATOR, POLICY);
  expect(said.match(/no longer guards \S+/g)).toEqual(["no longer guards release/2"]);
  await expectUnguarded(repo, "release/2");
  await repo.accepts(OPERATOR, covering);
  await expectUnguarded(repo);

  await repo.accepts(OPERATOR, POLICY);
  await expectUnguarded(repo, "release/2");
  await repo.pushPasses(OPERATOR, [":release/2"]);
  await highwater(["sync", repo.bare]);
  await expectUnguarded(repo);
});

test.concurrent("a branch that stops being the default raises it with its next push", async () => {
  const repo = await installed("demoted");
  await repo.bareGit("branch", "trunk", "main");
  await repo.bareGit("symbolic-ref", "HEAD", "refs/heads/trunk");
  await highwater(["sync", repo.bare]);
  await repo.bareGit("symbolic-ref", "HEAD", "refs/heads/main");
  expect(await repo.accepts(EAST, cart("1.3.0"), { push: ["HEAD:trunk"] })).toContain("no longer guards trunk");
  await expectUnguarded(repo, "trunk");
});

test.concurrent("doctor warns of a guarded name that is an alias for an unguarded branch", async () => {
  const repo = await installed("aliased", "branches: [prod]");
  await repo.bareGit("branch", "blue", "main");
  await repo.bareGit("symbolic-ref", "refs/heads/prod", "refs/heads/blue");
  expect((await highwater(["doctor", repo.bare])).stdout).toContain("prod, but that is a symbolic ref for blue");
});

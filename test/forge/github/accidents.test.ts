import { expect, test } from "vitest";
import { Api } from "../../server/api/support.ts";
import { GitHub } from "../../support/github.ts";
import { HostedRepo } from "../../support/github-repo.ts";
import { eventually } from "../../support/process.ts";
import { cart, EAST, OPERATOR } from "../../support/repo.ts";

test("a repository that the App is taken off raises an alert, until it is put back", async () => {
  const github = await GitHub.start();
  const service = await github.serve();
  const [kept, lost] = [await HostedRepo.on(github, cart("1.0.0")), await HostedRepo.on(github, cart("1.0.0"))];
  for (const repo of [kept, lost]) await (await repo.propose(EAST, cart("1.1.0"))).check();
  const headers = { authorization: `Bearer ${await service.token("--role", "viewer")}` };
  const alerts = async () => (await (await fetch(`${service.url}/api/v1/alerts?state=open`, { headers })).json()).items;

  github.repos = [kept];
  await github.deliver("installation", {});
  await eventually("the alert is raised", async () => (await alerts()).length > 0);
  expect(await alerts()).toMatchObject([{ event: "unguarded", repository: `@github/${lost.fullName}` }]);

  github.repos = [kept, lost];
  await github.deliver("installation", {});
  await eventually("the alert clears", async () => (await alerts()).length === 0);
});

test("a repository shows as unguarded while the App's key is rejected, or the service starts without the App", async () => {
  const github = await GitHub.start();
  const service = await github.serve();
  const api = await Api.of(service);
  await (await (await HostedRepo.on(github, cart("1.0.0"))).propose(EAST, cart("1.1.0"))).check();
  const alertSays = (text) =>
    eventually(`the alert says ${text}`, async () => {
      const [alert] = await api.list("/alerts", { state: "open" });
      const [{ guarded }] = await api.list("/repositories");
      return text ? alert?.text.includes(text) && !guarded : !alert && guarded;
    });

  const fault = github.fail({ on: /app\/installations$/, status: 401, times: 1000 });
  await github.deliver("installation", {});
  await alertSays("rejects the service's credentials");
  fault.times = 0;
  await alertSays(undefined);

  await service.kill("SIGTERM");
  service.env = {};
  await service.boot();
  await alertSays("started without the settings");
});

test("a branch that goes back with no push on record is nobody's rollback", async () => {
  const github = await GitHub.start();
  await github.serve();
  const repo = await HostedRepo.on(github, cart("1.0.0"));
  const backup = await repo.push(OPERATOR, { "README.md": "Fleet\n" });
  await repo.push(EAST, cart("1.2.0"));
  await repo.settled();
  await repo.local.bareGit("update-ref", "refs/heads/main", backup);
  [repo.tips, repo.activity] = [await repo.readTips(), []];

  expect(await (await repo.propose(EAST, cart("1.2.0"))).check()).toMatchObject({ conclusion: "success" });
  expect(await (await repo.propose(EAST, cart("1.1.0"))).check()).toMatchObject({ conclusion: "failure" });
  expect(repo.runsOn(backup)).toEqual([]);
});

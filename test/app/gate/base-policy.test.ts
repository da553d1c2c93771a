import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { doctorSays } from "../../cli/setup/plain-support.ts";
import { Api } from "../../server/api/support.ts";
import { baseFile, changeBase, serviceWithBase } from "../../support/base-policy.ts";
import { expectOneError, tokenOf } from "../../support/hook.ts";
import { eventually, highwater, scratch } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, pushedBy, Repo, SHIP_PINS, ship, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const BASE = `branches: [main, prod]\nrollbackBy: [oncall]\nhold: 2d\nfixed: [mode, rollbackBy]\n${SHIP_PINS}`;
const ONCALL = pushedBy(OPERATOR, "oncall");
const TO_PROD = { push: ["HEAD:prod"] };
const shared = await serviceWithBase(BASE);

async function withProd(service, options) {
  const repo = await Repo.create(service);
  await repo.past(EAST, { ...cart("1.2.0"), ...ship("2.0.0") });
  await repo.git(["branch", "prod"]);
  await repo.guard(options);
  return repo;
}

test("a repository with no file gets the base policy's branches, pins and rollbackBy", async () => {
  const repo = await withProd(shared);
  await repo.refuses("downgrade", WEST, cart("1.1.0"), TO_PROD);
  await repo.refuses("downgrade", WEST, ship("1.0.0"));
  await repo.refuses("downgrade", pushedBy(OPERATOR, "guest"), cart("1.1.0"), DECLARED);
  await repo.accepts(ONCALL, cart("1.1.0"), DECLARED);
  expect(await repo.accepts(WEST, cart("0.1.0"), { push: ["HEAD:feature"] })).not.toContain("remote:");
  expect(await doctorSays(repo, "policy")).toEqual(["ok No file, so the base policy holds. "]);
  expect((await highwater(["doctor", repo.bare])).status).toBe(0);
});

test("a fixed key that the file already has is ignored with a warning, and a new one is refused", async () => {
  const repo = await withProd(shared, { policy: "hold: 1h\nmode: warn\n" });
  const warning = '.highwater.yaml, line 2: "mode" is fixed by the base policy, so it is ignored';
  expect(await repo.refuses("downgrade", WEST, cart("1.1.0"))).toContain(warning);
  expect(await repo.accepts(EAST, cart("1.3.0"))).toContain(warning);
  expect((await doctorSays(repo, "policy"))[0]).toMatch(/^warn .* line 2: "mode" is fixed/);
  await repo.accepts(ONCALL, { ".highwater.yaml": "hold: 3h\nmode: warn\n" });
  const refusal = await repo.refuses("policy", ONCALL, { ".highwater.yaml": "mode: warn\nrollbackBy: ['*']\n" });
  expect(refusal).toContain('The base policy fixes "rollbackBy"');
  await repo.accepts(ONCALL, { ".highwater.yaml": null });
  await repo.refuses("downgrade", WEST, cart("1.1.0"), { push: ["HEAD:prod"] });
});

test("a decision, its page, doctor and explain name each setting's layer", async () => {
  const repo = await withProd(shared, { policy: "hold: 1h\n", install: ["--name", "layers"] });
  await repo.refuses("downgrade", WEST, cart("1.1.0"));
  const api = await Api.of(shared);
  const [decision] = await api.filled("/decisions", { repository: "layers" });
  expect(decision.policyVersion).toBe(await repo.git(["rev-parse", "HEAD:.highwater.yaml"]));
  expect(decision.basePolicyVersion).toMatch(/^[0-9a-f]{12}$/);
  expect(decision.settings).toEqual(
    expect.arrayContaining([
      { key: "hold", value: "1h", layer: "repository" },
      { key: "rollbackBy", value: "[oncall]", layer: "base", fixed: true },
      { key: "mode", value: "enforce", layer: "default", fixed: true },
    ]),
  );
  const page = await fetch(`${shared.url}/decisions/${decision.id}`, {
    headers: { authorization: `Bearer ${api.token}` },
  });
  expect(await page.text()).toMatch(/rollbackBy.*\[oncall\].*The base policy, fixed/s);
  for (const command of [
    ["log", decision.id, "--data", shared.data],
    ["doctor", repo.bare],
    ["explain", "cart", "-C", repo.work, "--base-policy", baseFile(BASE)],
  ]) {
    const { stdout } = await highwater(command);
    expect(stdout).toContain("hold: 1h (the repository's file)");
    expect(stdout).toContain("rollbackBy: [oncall] (the base policy, fixed)");
  }
});

test("a new base policy holds from the next push, on a branch that the hook took for unguarded", async () => {
  const service = await serviceWithBase("hold: 2d\n");
  const repo = await withProd(service, { policy: "window: off\n" });
  const api = await Api.of(service);
  await api.filled("/pins");
  await repo.accepts(EAST, cart("1.3.0"), TO_PROD);
  await changeBase(service, "branches: [prod]\nignore: [cart.yaml]\n");
  await eventually("the ignored pin is off the list, with no push", async () => (await api.list("/pins")).length === 0);
  await changeBase(service, "branches: [prod]\n");
  await repo.refuses("downgrade", WEST, cart("1.2.5"), TO_PROD);
});

test("after the base policy's pins change, doctor asks for a sync, and that finds their floors", async () => {
  const service = await serviceWithBase("hold: 2d\n");
  const repo = await Repo.guarded(service, [ship("3.0.0"), ship("2.0.0")]);
  await changeBase(service, SHIP_PINS);
  expect((await doctorSays(repo, "index"))[0]).toMatch(/^warn .*main was read with other "pins".*highwater sync/);
  await highwater(["sync", repo.bare]);
  expect((await doctorSays(repo, "index"))[0]).toMatch(/^ok Up to date/);
  // Without the reread it is refused too, but the service cannot say who set the version.
  expect(await repo.refuses("downgrade", WEST, ship("1.0.0"))).toContain(`by ${OPERATOR.name} in`);
});

test("doctor sends a blind spot to the file that may name it", async () => {
  const history = ["1.0.0", "1.1.0"].map((tag) => ({ ...cart(tag), ...ship(tag) }));
  const repo = await Repo.guarded(await serviceWithBase("fixed: [pins]\n"), history);
  const [advice] = await doctorSays(repo, "coverage");
  expect(advice).toContain('to "pins" in the base policy, or their paths to "ignore" in .highwater.yaml');
});

test("doctor says when the hook has not heard of a first base policy, or is too old to", async () => {
  const service = await Service.start();
  const repo = await withProd(service);
  expect(await doctorSays(repo, "base-policy")).toEqual([]);
  await changeBase(service, BASE);
  expect((await doctorSays(repo, "base-policy"))[0]).toMatch(/^fail .*not yet heard.*prod.*highwater sync/);
  await highwater(["sync", repo.bare]);
  expect((await doctorSays(repo, "base-policy"))[0]).toMatch(/^ok .*fixes mode, rollbackBy/);
  await repo.refuses("downgrade", WEST, cart("1.1.0"), TO_PROD);

  const hook = join(repo.bare, "hooks/pre-receive");
  writeFileSync(hook, readFileSync(hook, "utf8").replace(/^.*'base yes'.*\n/m, ""));
  expect((await doctorSays(repo, "base-policy"))[0]).toMatch(/^fail .*older.*prod.*"highwater install" again/);
  await repo.refuses("downgrade", WEST, cart("1.1.0"));
});

test("with a revoked token or in an outage, only guarded branches are refused", async () => {
  const service = await serviceWithBase(BASE);
  const repo = await withProd(service);
  await service.token("--revoke", tokenOf(repo));
  for (const branch of ["one", "two"]) {
    await repo.refuses("undecided", EAST, cart("1.3.0"), TO_PROD);
    expect(await repo.accepts(EAST, cart("1.3.0"), { push: [`HEAD:${branch}`] })).not.toContain("remote:");
    await repo.reset();
    await service.kill();
  }
});

test("with a revoked token, a push for intake is refused, since it would never land", async () => {
  const repo = await withProd(shared, { policy: 'intake: [{from: "flux/*", to: main, by: [east]}]\n' });
  await shared.token("--revoke", tokenOf(repo));
  const options = { push: ["HEAD:refs/heads/flux/east"] };
  expect(await repo.refuses("undecided", pushedBy(EAST, "east"), cart("1.3.0"), options)).toContain("revoked");
});

test("serve warns of a free key that undoes a fixed one, and does not start on a bad base policy", async () => {
  expect(shared.log).toContain('\\"allowAfter\\" is not fixed, so a repository can undo \\"rollbackBy\\"');
  const serve = (file) =>
    highwater(["serve", "--data", scratch("data"), "--listen", "127.0.0.1:0", "--base-policy", file]);
  expectOneError(await serve(baseFile("mode: enforce\nhold: soon\n")), /base\.yaml is invalid: line 2: hold must be/);
  expectOneError(await serve(join(scratch("none"), "base.yaml")), /Cannot read the base policy .*ENOENT/);
});

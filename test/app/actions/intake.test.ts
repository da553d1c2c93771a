import { describe, expect, test } from "vitest";
import { eventually } from "../../support/process.ts";
import { OPERATOR, search } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { api, EAST, INTAKE, landing, onSide, settled, waitFor } from "../autocommit/support.ts";
import { prod, staging, withOperator } from "./support.ts";

const service = await Service.start();
const PROD = "envs/prod/cart.yaml";

async function fleet(policy = "") {
  const repo = await landing(
    service,
    { ...staging("1.2.0"), ...prod("1.2.0"), ...search("2.0.0") },
    INTAKE("1s") + policy,
  );
  return withOperator(repo, repo.name);
}

function waitsFor(repo, rule) {
  return eventually(`the change waits for ${rule}`, async () =>
    JSON.stringify(await api(repo, "waiting")).includes(`[${rule}]`),
  );
}

async function expectLanded(repo) {
  await waitFor(repo, PROD, "1.3.0");
  await settled(repo);
  expect((await api(repo, "landings")).items.flatMap(({ leftOut }) => leftOut)).toEqual([]);
}

describe.concurrent("intake keeps a change that only waits", () => {
  test("for a lock, and lands the rest meanwhile", async () => {
    const repo = await fleet();
    await repo.act("lock", "prod");
    await onSide(repo, "intake/east", EAST, { ...prod("1.3.0"), ...search("2.1.0") });
    await waitFor(repo, "search.yaml", "2.1.0");
    await waitsFor(repo, "lock");
    expect(await repo.landed(PROD)).toContain("1.2.0");
    await repo.act("unlock", "prod");
    await expectLanded(repo);
  });

  test("for a freeze, until the policy drops it", async () => {
    const repo = await fleet('freeze: [{cron: "0 * * * *", for: 2h, paths: [envs/prod]}]\n');
    await onSide(repo, "intake/east", EAST, prod("1.3.0"));
    await waitsFor(repo, "freeze");
    await repo.accepts(OPERATOR, { ".highwater.yaml": INTAKE("1s") });
    await expectLanded(repo);
  });

  test("for the earlier stage to get it and to soak it", async () => {
    const repo = await fleet("overrides: [{paths: [envs/prod], after: {paths: [envs/staging], soak: 3s}}]\n");
    await onSide(repo, "intake/east", EAST, { ...staging("1.3.0"), ...prod("1.3.0") });
    await waitsFor(repo, "stage");
    await expectLanded(repo);
    const [last, before] = (await repo.bareGit("log", "-2", "--format=%ct", "main")).split("\n");
    expect(last - before).toBeGreaterThanOrEqual(3);
  });
});

import { describe, expect, test } from "vitest";
import { prod, staging, withOperator } from "../../app/actions/support.ts";
import { Api } from "../../server/api/support.ts";
import { GitHub } from "../../support/github.ts";
import { HostedRepo } from "../../support/github-repo.ts";
import { EAST, OPERATOR, WEST } from "../../support/repo.ts";

const github = await GitHub.start();
const service = await github.serve();
const api = await Api.of(service);

async function fleet(policy) {
  const repo = await HostedRepo.on(github, { ...staging("1.2.0"), ...prod("1.2.0") }, { policy });
  await repo.push(OPERATOR, { "README.md": "Fleet\n" });
  await repo.settled();
  const { name } = (await api.list("/repositories")).find(({ title }) => title === repo.fullName);
  return { repo, operator: await withOperator({}, name, service) };
}

/** Waits for the check to pass after it has failed by this rule. */
async function expectRelease(repo, pull, rule) {
  await pull.turns("failure");
  expect(repo.runsOn(pull.head).at(-1).output.title).toContain(rule);
  await pull.turns("success");
}

describe.concurrent("an open pull request is judged again", () => {
  test("when a lock is set and when it is ended", async () => {
    const { repo, operator } = await fleet();
    const pull = await repo.propose(EAST, prod("1.3.0"));
    await pull.turns("success");
    await operator.act("lock", "prod");
    await pull.turns("failure");
    const { summary } = (await pull.check()).output;
    expect(summary).toContain("incident 7");
    expect(summary).not.toContain("label");
    await operator.act("unlock", "prod");
    await pull.turns("success");
  });

  test("when a lock runs out", async () => {
    const { repo, operator } = await fleet();
    const pull = await repo.propose(EAST, prod("1.3.0"));
    await operator.act("lock", "prod", "--for", "8s");
    await expectRelease(repo, pull, "lock");
  });

  test("when a freeze starts and when it ends", async () => {
    const { repo } = await fleet();
    const pull = await repo.propose(EAST, prod("1.3.0"));
    const [from, until] = [10, 16].map((seconds) => new Date(Date.now() + seconds * 1000).toISOString().slice(0, 19));
    await repo.push(OPERATOR, { ".highwater.yaml": `freeze: [{from: "${from}", until: "${until}"}]\n` });
    await expectRelease(repo, pull, "freeze");
  });

  test("when a soak ends", async () => {
    const { repo } = await fleet("overrides: [{paths: [envs/prod], after: {paths: [envs/staging], soak: 5s}}]\n");
    const pull = await repo.propose(EAST, prod("1.3.0"));
    await pull.turns("failure");
    await repo.push(EAST, staging("1.3.0"));
    await expectRelease(repo, pull, "stage");
  });

  test("when a whole file is allowed, and the merge spends that", async () => {
    const { repo, operator } = await fleet();
    const pull = await repo.propose(EAST, { "envs/prod/cart.yaml": 'spec: {image: "x\n' });
    await pull.turns("failure");
    await operator.act("allow", await operator.lastRefusal());
    await pull.turns("success");
    const merged = await pull.merge("operator");
    await repo.settled();
    expect([repo.runsOn(merged), (await operator.get("status")).allowances]).toEqual([[], []]);
  });

  test.each(["squash", "merge"])(
    "when it is allowed, and its %s by someone else lands as a rollback",
    async (method) => {
      const { repo, operator } = await fleet("rollbackBy: [nobody]\n");
      const pull = await repo.propose(EAST, prod("1.1.0"));
      await pull.turns("failure");
      await operator.act("allow", await operator.lastRefusal());
      await pull.turns("success");
      const merged = await pull.merge("operator", method);
      await repo.settled();
      expect(repo.runsOn(merged)).toEqual([]);
      expect((await operator.get("status")).allowances).toEqual([]);
      expect((await (await repo.propose(WEST, prod("1.2.0"))).check()).output.title).toContain("hold");
    },
  );
});

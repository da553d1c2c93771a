import { beforeAll, describe, expect, test } from "vitest";
import { GitHub } from "../../support/github.ts";
import { HostedRepo } from "../../support/github-repo.ts";
import { cart, DECLARED, EAST, OPERATOR, pushedBy, search, WEST } from "../../support/repo.ts";

const GREEN = { status: "completed", conclusion: "success" };
const red = (rule) => ({ conclusion: "failure", output: { title: expect.stringContaining(rule) } });
const POLICY = "rollbackBy: [oncall]\n";
const ONCALL = pushedBy(OPERATOR, "oncall");
const MERGE_BOT = "mergify[bot]";
const METHODS = ["merge", "squash", "rebase"];

let github: GitHub;
beforeAll(async () => {
  github = await GitHub.start();
  await github.serve();
});
const fleet = () => HostedRepo.on(github, { ...cart("1.2.0"), ...search("2.0.0") }, { policy: POLICY });

/** 1.2.0 of the cart is held. */
async function rolledBack() {
  const repo = await fleet();
  await repo.push(ONCALL, cart("1.1.0"), DECLARED);
  await repo.settled();
  return repo;
}

describe.concurrent("the rollback label", () => {
  test.each([
    ["a branch", false, false],
    ["a fork", true, false],
    ["a branch, when its webhook is lost", false, true],
    ["a fork, when its webhook is lost", true, true],
  ])("covers what the pull request held when it was added, from %s", async (_, isFork, isLost) => {
    const repo = await fleet();
    const pull = await repo.propose(EAST, cart("1.1.0"), { isFork });
    const pushes = async (files, from) => {
      const head = await repo.commit(WEST, files, { from });
      await (isFork ? pull.moveTo("flux-west", head) : repo.setBranch("flux-west", pull.branch, head));
      return pull.check();
    };
    await (isLost ? repo.undelivered(() => pull.label("oncall")) : pull.label("oncall"));
    const riding = await pushes(search("1.0.0"), pull.head);
    expect(riding).toMatchObject(red("downgrade"));
    expect(riding.annotations.map((it) => `${it.path} ${it.annotation_level}`)).toEqual([
      "cart.yaml notice",
      "search.yaml failure",
    ]);
    expect(riding.output.summary).toContain("remove the label and add it again");
    await repo.push(OPERATOR, search("2.1.0"));
    expect(await pushes(cart("1.0.0"), "main")).toMatchObject(red("downgrade"));
    // The labelled commit had search at 2.0.0 too, but did not change it.
    expect(await pushes({ ...cart("1.1.0"), ...search("2.0.0") }, "main")).toMatchObject(red("downgrade"));
    expect(await pushes(cart("1.1.0"), "main")).toMatchObject(GREEN);
    await pushes(cart("1.0.0"), "main");
    await pull.unlabel("oncall");
    await pull.label("oncall");
    expect(await pull.check()).toMatchObject(GREEN);
  });

  test("does not count where nothing tells what the pull request held", async () => {
    const repo = await fleet();
    let pull: Awaited<ReturnType<HostedRepo["propose"]>>;
    await repo.undelivered(async () => {
      pull = await repo.propose(EAST, cart("1.1.0"), { isFork: true });
      await pull.label("oncall");
    });
    await repo.push(OPERATOR, { "notes.txt": "text" });
    expect(await pull.check()).toMatchObject(red("downgrade"));
    expect((await pull.check()).output.summary).toContain("not known what the pull request held");
  });

  test("covers each commit on the way to the labelled value, when they land one by one", async () => {
    const repo = await fleet();
    const pull = await repo.propose(EAST, cart("1.1.0"));
    await repo.push(EAST, cart("1.0.0"), { branch: pull.branch });
    await pull.label("oncall");
    await repo.settled();
    const first = await repo.commit(EAST, cart("1.1.0"), { message: "Rebased" });
    const last = await repo.commit(EAST, cart("1.0.0"), { from: first });
    expect(await repo.check(await pull.land(MERGE_BOT, last))).toBeUndefined();
  });

  test("lets a person end a hold with a bot's pull request, whoever merges it", async () => {
    const repo = await rolledBack();
    const pull = await repo.propose(EAST, cart("1.2.0"));
    expect((await pull.check()).output.summary).toContain("To end the hold, a person in rollbackBy can add the label");
    await pull.label("oncall");
    expect(await pull.check()).toMatchObject({
      ...GREEN,
      annotations: [{ message: expect.stringContaining("oncall ends the hold") }],
    });
    expect(await repo.check(await pull.merge(MERGE_BOT))).toBeUndefined();
  });
});

describe.concurrent("a person's pull request that passed", () => {
  const changes = { ...cart("1.2.0"), ...search("latest"), ".highwater.yaml": `${POLICY}flap: 5m\n` };

  test.each(METHODS)("stays green when a bot lands it by %s", async (method) => {
    const repo = await rolledBack();
    const pull = await repo.propose(ONCALL, changes);
    expect(await pull.check()).toMatchObject(GREEN);
    expect(await repo.check(await pull.merge(MERGE_BOT, method))).toBeUndefined();
  });

  test("stays green when a bot puts it in the queue", async () => {
    const repo = await rolledBack();
    const pull = await repo.propose(ONCALL, changes);
    await repo.settled();
    const group = await pull.enqueue(MERGE_BOT);
    expect(await repo.check(group.head)).toMatchObject(GREEN);
    await group.land();
    expect(await repo.check(group.head)).toMatchObject(GREEN);
  });

  test("keeps its subject's rollback through a bot's squash", async () => {
    const repo = await fleet();
    const pull = await repo.propose(ONCALL, cart("1.1.0"), { message: "Cart needs a downgrade" });
    expect(await pull.check()).toMatchObject({
      ...GREEN,
      annotations: [{ message: expect.stringContaining("If it lands, it holds 1.2.0") }],
    });
    expect(await repo.check(await pull.merge(MERGE_BOT))).toBeUndefined();
    expect(await (await repo.propose(EAST, cart("1.2.0"))).check()).toMatchObject(red("hold"));
  });

  test("does not excuse a bot that pushes the same change itself", async () => {
    const repo = await rolledBack();
    await (await repo.propose(ONCALL, cart("1.2.0"))).check();
    expect(await repo.check(await repo.push(EAST, cart("1.2.0")))).toMatchObject(red("hold"));
  });
});

test.concurrent("a subject that a bot pushed under a person's name sets no hold, even if that bot merges it", async () => {
  const repo = await HostedRepo.on(github, cart("1.2.0"), { policy: "window: off\n" });
  const pull = await repo.propose(pushedBy(OPERATOR, "ci"), cart("1.1.0"), { message: 'Revert "blue button"' });
  expect(await pull.check()).toMatchObject(GREEN);
  await pull.merge("ci");
  expect(await (await repo.propose(EAST, cart("1.2.0"))).check()).toMatchObject(GREEN);
});

describe.concurrent("a bot's pull request for a held tag", () => {
  test.each(METHODS.flatMap((method) => ["oncall", "visitor", MERGE_BOT].map((merger) => [method, merger])))(
    "that lands by %s ends the hold only if %s is a person in rollbackBy",
    async (method, merger) => {
      const repo = await rolledBack();
      const pull = await repo.propose(EAST, cart("1.2.0"));
      expect(await pull.check()).toMatchObject(red("hold"));
      const run = await repo.check(await pull.merge(merger, method));
      expect(run?.output.title).toBe(merger === "oncall" ? undefined : "Refused: hold");
    },
  );
});

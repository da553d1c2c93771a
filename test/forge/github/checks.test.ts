import { beforeAll, describe, expect, test } from "vitest";
import { GitHub } from "../../support/github.ts";
import { example, HostedRepo } from "../../support/github-repo.ts";
import { cart, DECLARED, EAST, manifest, OPERATOR, pushedBy, search, WEST } from "../../support/repo.ts";

const GREEN = { status: "completed", conclusion: "success" };
const red = (rule) => ({ conclusion: "failure", output: { title: expect.stringContaining(rule) } });
const UNDECIDED = red("Could not decide");
const RESTRICTED = { policy: "rollbackBy: [oncall]\n" };
const ONCALL = pushedBy(OPERATOR, "oncall");

let github: GitHub;
beforeAll(async () => {
  github = await GitHub.start();
  await github.serve();
});
const fleet = (options) => HostedRepo.on(github, { ...cart("1.2.0"), ...search("2.0.0") }, options);

/** One that the service has already looked at. */
async function knownFleet(options) {
  const repo = await fleet(options);
  await repo.push(OPERATOR, { "README.md": "Fleet\n" });
  await repo.settled();
  return repo;
}

describe.concurrent("a pull request", () => {
  test("gets a table and an annotation, from a fork too, and passes once it is put right", async () => {
    const repo = await fleet();
    const pull = await repo.propose(EAST, cart("1.1.0"), { isFork: true });
    const run = await pull.check();
    expect(run).toMatchObject({ name: "highwater/main", ...red("downgrade") });
    expect(run.output.summary).toContain("| cart.yaml:7 | registry.example/shop/cart | 1.2.0 | 1.1.0 |");
    expect(run.annotations).toMatchObject([{ path: "cart.yaml", start_line: 7, annotation_level: "failure" }]);
    await pull.moveTo("flux-east", await repo.commit(EAST, cart("1.3.0"), { from: pull.head }));
    expect(await pull.check()).toMatchObject({ ...GREEN, annotations: [] });
  });

  test("gets every annotation, past the limits of one request", async () => {
    const all = (tag) => ({
      "all.yaml": manifest(Object.fromEntries(Array.from({ length: 420 }, (_, n) => [`app${n}`, tag]))),
    });
    const repo = await HostedRepo.on(github, all("2.0.0"));
    const { annotations, output } = await (await repo.propose(EAST, all("1.0.0"))).check();
    expect(annotations.map((it) => it.start_line)).toEqual(Array.from({ length: 420 }, (_, n) => 7 + 2 * n));
    expect(output.summary).toMatch(/And 400 more findings: downgrade 400/);
  });

  test("is judged on the merge, and annotated on its own lines", async () => {
    const repo = await fleet();
    const behind = await repo.propose(OPERATOR, { "notes.txt": "text\n" });
    const lower = await repo.propose(OPERATOR, cart("1.1.0"));
    await repo.push(OPERATOR, { ...search("2.1.0"), "cart.yaml": `# one\n# two\n${cart("1.2.0")["cart.yaml"]}` });
    expect(await behind.check()).toMatchObject(GREEN);
    expect(repo.runsOn(behind.head)).toHaveLength(1);
    expect((await lower.check()).annotations).toMatchObject([{ start_line: 7 }]);
  });

  test("turns red once a higher one for the same pin merges", async () => {
    const repo = await fleet();
    const [lower, higher] = [await repo.propose(WEST, cart("1.3.0")), await repo.propose(EAST, cart("1.4.0"))];
    expect([await lower.check(), await higher.check()]).toMatchObject([GREEN, GREEN]);
    const merged = await higher.merge("operator");
    expect(await lower.check()).toMatchObject(UNDECIDED);
    expect((await lower.check()).output.summary).toContain("conflict in cart.yaml");
    await repo.push(WEST, cart("1.3.0"), { branch: lower.branch, from: "main" });
    expect(await lower.check()).toMatchObject(red("downgrade"));
    expect(repo.runsOn(merged)).toEqual([]);
  });

  test("turns red when the base's floor rises, though the merge stays clean", async () => {
    const repo = await fleet();
    const pull = await repo.propose(OPERATOR, cart("1.3.0"));
    expect(await pull.check()).toMatchObject(GREEN);
    await repo.push(EAST, cart("1.4.0"));
    await repo.push(WEST, cart("1.2.0"));
    expect(await pull.check()).toMatchObject(red("downgrade"));
  });

  test("gets a check named for each base that it is given, and none for an unguarded one", async () => {
    const repo = await fleet({ policy: 'branches: ["release/*"]\nrollbackBy: [oncall]\n' });
    await repo.setBranch("operator", "release/1", repo.tips.get("main"));
    await repo.setBranch("operator", "sandbox", repo.tips.get("main"));
    const pull = await repo.propose(ONCALL, cart("1.1.0"), { ...DECLARED, base: "sandbox", isFork: true });
    await repo.settled();
    expect(repo.runs).toEqual([]);
    for (const base of ["release/1", "sandbox", "main"]) {
      await pull.retarget("operator", base);
      await repo.settled();
    }
    expect(repo.runs).toMatchObject([
      { name: "highwater/release/1", ...GREEN },
      { name: "highwater/main", ...GREEN },
    ]);
  });

  test("gets one new run for each re-run", async () => {
    const repo = await fleet();
    const pull = await repo.propose(EAST, cart("1.3.0"));
    await repo.settled();
    for (const event of ["check_run", "check_suite"]) {
      const subject = { ...example(event, "rerequested")[event], head_sha: pull.head };
      await repo.emit(event, "operator", { action: "rerequested", [event]: subject });
      await repo.settled();
    }
    await pull.label("operator", "chore");
    await repo.settled();
    expect(repo.runs).toMatchObject([GREEN, GREEN, GREEN]);
  });

  test("has the event's sender as its pusher, whatever the author and whoever acts later", async () => {
    const repo = await fleet(RESTRICTED);
    const posing = pushedBy({ name: "oncall", email: "oncall@example.test" }, "visitor");
    const refused = await repo.propose(posing, cart("1.1.0"), { ...DECLARED, isFork: true });
    const allowed = await repo.propose(ONCALL, cart("1.0.0"), { ...DECLARED, isFork: true });
    await refused.label("oncall", "chore");
    expect([await refused.check(), await allowed.check()]).toMatchObject([red("downgrade"), GREEN]);
  });

  test("keeps Markdown and HTML in a tag, path and author as text", async () => {
    const path = "a|b/<img src=x>[link](y)`*_.yaml";
    const who = { name: "**bot** [x](https://x.example) @acme/all &lt;", email: "bot@example.test", pusher: "ci" };
    const pin = (tag) => ({ [path]: `image:\n  repository: shop/cart\n  tag: "${tag}"\n` });
    const repo = await HostedRepo.on(github, pin("1.0.0"));
    await repo.push(who, pin("1.2.0"));
    const { output, annotations } = await (await repo.propose(WEST, pin("<b>{{|`x`}}"))).check();
    expect(annotations[0].path).toBe(path);
    expect(annotations[0].title + annotations[0].message).not.toContain("\n");
    expect(output.summary).not.toMatch(/[<>[\]`*_@]|https:\/\/|&lt;|^::/m);
    const rows = output.summary.split("\n").filter((line) => line.startsWith("|"));
    expect(new Set(rows.map((row) => row.split("|").length))).toEqual(new Set([9]));
    const shown = output.summary.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
    for (const text of [path, "**bot** [x]", "<b>{{|`x`}}"]) expect(shown).toContain(text);
  });
});

describe.concurrent("the rollback label", () => {
  test("counts only while someone in rollbackBy was the last to add it", async () => {
    const repo = await fleet(RESTRICTED);
    const pull = await repo.propose(EAST, cart("1.1.0"));
    await pull.label("visitor");
    expect((await pull.check()).output.summary).toContain("does not count: visitor");
    await pull.unlabel("visitor");
    await pull.label("oncall");
    expect(await pull.check()).toMatchObject({ ...GREEN, annotations: [{ annotation_level: "notice" }] });
    await pull.unlabel("visitor");
    expect(await pull.check()).toMatchObject(red("downgrade"));
    await pull.label("visitor");
    expect(await pull.check()).toMatchObject(red("downgrade"));
  });

  test.each(["squash", "merge"])("lowers the floor after a %s by someone else", async (method) => {
    const repo = await fleet(RESTRICTED);
    const pull = await repo.propose(OPERATOR, cart("1.0.0"));
    await pull.label("oncall");
    expect(await pull.check()).toMatchObject(GREEN);
    expect(await repo.check(await pull.merge("reviewer", method))).toBeUndefined();
    expect(await (await repo.propose(EAST, cart("1.1.0"))).check()).toMatchObject(GREEN);
    expect(await (await repo.propose(EAST, cart("1.2.0"))).check()).toMatchObject(red("hold"));
  });

  test("does not cover the same change pushed directly", async () => {
    const repo = await fleet(RESTRICTED);
    const pull = await repo.propose(OPERATOR, cart("1.0.0"));
    await pull.label("oncall");
    await repo.settled();
    expect(await repo.check(await repo.push(EAST, cart("1.0.0")))).toMatchObject(red("downgrade"));
  });

  test("does not turn another pull request of the same commit green", async () => {
    const repo = await fleet(RESTRICTED);
    const first = await repo.propose(EAST, cart("1.1.0"));
    const twin = await repo.openPull("visitor", { branch: "copy", head: first.head, isFork: true });
    await repo.settled();
    await first.label("oncall");
    expect(await twin.check()).toMatchObject(red("downgrade"));
    await twin.close("visitor");
    expect(await first.check()).toMatchObject(GREEN);
  });
});

describe.concurrent("a merge group", () => {
  test("is judged with the pull requests ahead of it", async () => {
    const repo = await fleet();
    const [east, west] = [await repo.propose(EAST, cart("1.3.0")), await repo.propose(WEST, search("1.9.0"))];
    const first = await east.enqueue("operator");
    const second = await west.enqueue("operator", first);
    expect(await repo.check(first.head)).toMatchObject(GREEN);
    expect(await repo.check(second.head)).toMatchObject({
      ...red("downgrade"),
      annotations: [{ path: "search.yaml" }],
    });
  });

  test("is judged again when its pull request is labelled in the queue", async () => {
    const repo = await fleet(RESTRICTED);
    const pull = await repo.propose(ONCALL, cart("1.0.0"));
    const group = await pull.enqueue("oncall");
    expect(await repo.check(group.head)).toMatchObject(red("downgrade"));
    await pull.label("oncall");
    expect(await repo.check(group.head)).toMatchObject(GREEN);
  });

  test("keeps a label's rollback, and a person's policy change, when the queue's bot lands them", async () => {
    const repo = await fleet(RESTRICTED);
    const pull = await repo.propose(ONCALL, { ...cart("1.0.0"), ".highwater.yaml": `${RESTRICTED.policy}flap: 5m\n` });
    await pull.label("oncall");
    const group = await pull.enqueue("oncall");
    expect(await repo.check(group.head)).toMatchObject(GREEN);
    await group.land();
    expect(await repo.check(group.head)).toMatchObject(GREEN);
    expect(await (await repo.propose(EAST, cart("1.1.0"))).check()).toMatchObject(GREEN);
  });
});

describe.concurrent("a push past the check", () => {
  test("gets a failed check, also as the first event, and the floor stays", async () => {
    const repo = await fleet();
    const run = await repo.check(await repo.push(EAST, cart("1.0.0")));
    expect(run).toMatchObject({ ...red("downgrade"), annotations: [{ path: "cart.yaml", start_line: 7 }] });
    expect(await repo.check(await repo.push(WEST, search("2.1.0")))).toBeUndefined();
    expect(await (await repo.propose(EAST, cart("1.1.0"))).check()).toMatchObject(red("downgrade"));
  });

  test("is annotated on the lines of its last commit", async () => {
    const repo = await fleet();
    const from = await repo.commit(EAST, cart("1.0.0"));
    const tip = await repo.push(EAST, { "cart.yaml": `# one\n${cart("1.0.0")["cart.yaml"]}` }, { from });
    expect((await repo.check(tip)).annotations).toMatchObject([{ start_line: 8 }]);
  });

  test("counts as declared only for a sender in rollbackBy", async () => {
    const repo = await fleet(RESTRICTED);
    expect(await repo.check(await repo.push(ONCALL, cart("1.1.0"), DECLARED))).toBeUndefined();
    expect(await repo.check(await repo.push(OPERATOR, cart("1.0.0"), DECLARED))).toMatchObject(red("downgrade"));
  });

  test("gets a failed check after a force push, forward or back", async () => {
    const repo = await knownFleet();
    const from = repo.tips.get("main");
    await repo.push(EAST, cart("1.4.0"));
    await repo.settled();
    expect(await repo.check(await repo.push(WEST, cart("1.3.0"), { from }))).toMatchObject(red("downgrade"));
    await repo.setBranch("flux-west", "main", from);
    expect(await repo.check(from)).toMatchObject(red("downgrade"));
  });

  test("gets a failed check when a force push is the first event", async () => {
    const repo = await HostedRepo.on(github, [cart("1.0.0"), cart("1.4.0")]);
    const from = await repo.local.bareGit("rev-parse", "main~");
    expect(await repo.check(await repo.push(WEST, cart("1.3.0"), { from }))).toMatchObject(red("downgrade"));
  });

  test("gets a failed check when it forces away a push that was never fetched", async () => {
    const repo = await knownFleet();
    const from = repo.tips.get("main");
    const deliveries = await repo.undelivered(async () => {
      await repo.push(EAST, cart("1.4.0"));
      await repo.push(WEST, cart("1.3.0"), { from });
    });
    await repo.send(deliveries.reverse());
    expect(await repo.check(repo.tips.get("main"))).toMatchObject(red("downgrade"));
  });

  test("stays failed while GitHub still lists its pull request as open", async () => {
    const repo = await fleet();
    const pull = await repo.propose(EAST, cart("1.0.0"));
    await repo.settled();
    await repo.setBranch("flux-east", "main", pull.head);
    await repo.settled();
    await pull.label("operator", "chore");
    await repo.settled();
    expect(repo.runs.map(({ conclusion }) => conclusion)).toEqual(["failure", "failure"]);
  });

  test.each(["delivered", "lost"])("is judged when it makes a guarded branch, and is %s", async (fate) => {
    const repo = await knownFleet({ policy: 'branches: ["release/*"]\n' });
    const deliveries = await repo.undelivered(() =>
      repo.push(EAST, cart("1.0.0"), { branch: "release/1", from: "main" }),
    );
    if (fate === "delivered") await repo.send(deliveries);
    else await repo.setBranch("operator", "other", repo.tips.get("main"));
    expect(await repo.check(repo.tips.get("release/1"), "release/1")).toMatchObject(red("downgrade"));
  });
});

// Apart from the rest, so that the first check is not queued until the wait is over.
describe("a pull request that has to wait", () => {
  test.concurrent.each([
    ["window", "window: 6s\n", EAST, "1.3.0", {}, "1.4.0"],
    ["hold", "hold: 6s\n", OPERATOR, "1.1.0", DECLARED, "1.2.0"],
  ])("turns green with no event when a %s ends", async (rule, policy, who, landed, options, wanted) => {
    const repo = await knownFleet({ policy });
    const first = await repo.commit(who, cart(landed), options);
    const head = await repo.commit(WEST, cart(wanted), { from: first });
    await repo.setBranch(who.name, "main", first);
    await (await repo.openPull("flux-west", { branch: "next", head, isFork: true })).turns("success");
    expect(repo.runsOn(head)).toMatchObject([red(rule), GREEN]);
  });

  test.concurrent("turns green with no event after allowAfter", async () => {
    const repo = await fleet({ policy: "allowAfter: 2s\n" });
    const pull = await repo.propose(EAST, cart("1.1.0"));
    await pull.turns("success");
    expect(repo.runsOn(pull.head)[0]).toMatchObject(red("downgrade"));
  });
});

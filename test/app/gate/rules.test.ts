import { describe, expect, test } from "vitest";
import { sideCommit, withTags } from "../../support/hook.ts";
import { eventually } from "../../support/process.ts";
import { cart, DECLARED, EAST, manifest, OPERATOR, pushedBy, Repo, search, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const service = await Service.start();
const both = (tag) => ({ ...cart(tag), ...search(tag) });
const policyFile = (text) => ({ ".highwater.yaml": text });

describe.concurrent("downgrade", () => {
  test("a clean push is silent, and a refusal gives place, facts, way out and what it holds up", async () => {
    const repo = await Repo.guarded(service, both("3.0.0"));
    expect(await repo.accepts(EAST, cart("3.2.0"))).not.toContain("remote:");
    const text = await repo.refuses("downgrade", WEST, both("3.1.0"));
    expect(text).toContain("highwater: refused refs/heads/main");
    expect(text).toContain("cart.yaml:7  registry.example/shop/cart  3.2.0 -> 3.1.0");
    expect(text).toMatch(/3\.2\.0 was set \S+ ago by flux-east/);
    expect(text).toMatch(/ImageRepository still scans.*a person can use "git revert"/);
    expect(text).toContain("Held up with it: registry.example/shop/search 3.0.0 -> 3.1.0");
    expect(await repo.landed("search.yaml")).toContain(":3.0.0");
  });

  test("the floor outlasts an unordered tag, a deletion and a rename", async () => {
    const repo = await withTags(service, ["3.2.0", "nightly"]);
    await repo.refuses("downgrade", OPERATOR, cart("3.1.0"));
    await repo.accepts(OPERATOR, { "cart.yaml": null });
    await repo.refuses("downgrade", OPERATOR, cart("3.1.0"));
    await repo.accepts(OPERATOR, cart("3.2.0"));
    await repo.refuses("downgrade", OPERATOR, { "cart.yaml": null, ...cart("3.1.0", "moved/cart.yaml") });
  });

  test("a dip inside a push is refused, and the refused push raises no floor", async () => {
    const repo = await withTags(service, ["3.0.0"]);
    for (const tag of ["3.5.0", "3.4.0", "3.6.0"]) await repo.commit(EAST, cart(tag));
    expect(await repo.pushFails("downgrade", EAST)).toContain("3.5.0 -> 3.4.0");
    await repo.accepts(WEST, cart("3.1.0"));
  });

  test("a stale write in history leaves the floor, and blocks no other change", async () => {
    const repo = await Repo.create(service);
    await repo.past(EAST, cart("3.4.0"));
    await repo.commit(EAST, cart("3.1.0"), { secondsAgo: 86_400 });
    await repo.guard();
    await repo.accepts(EAST, { "notes.txt": "hello" });
    await repo.refuses("downgrade", EAST, cart("3.3.0"));
  });
});

describe.concurrent("window", () => {
  test("it stops a competitor, but not the same writer or a person", async () => {
    const repo = await withTags(service, ["1.0.0"], { policy: "window: 1h" });
    await repo.accepts(pushedBy(EAST, "key-1"), cart("1.1.0"), { secondsAgo: 86_400 });
    expect(await repo.refuses("window", WEST, cart("1.2.0"))).toContain("A retry will pass in");
    await repo.refuses("window", pushedBy(EAST, "key-2"), cart("1.2.0"));
    await repo.accepts(pushedBy(EAST, "key-1"), cart("1.2.0"));
    await repo.accepts(OPERATOR, cart("1.3.0"));
  });

  test("it ends, and commits of one push do not compete", async () => {
    const repo = await withTags(service, ["1.0.0"], { policy: "window: 1s" });
    await repo.commit(WEST, cart("1.1.0"));
    await repo.accepts(EAST, cart("1.2.0"));
    await repo.commit(WEST, cart("1.3.0"));
    await eventually("the retry passes", async () => (await repo.push(WEST)).status === 0);
    expect(await repo.landed("cart.yaml")).toContain(":1.3.0");
  });

  test.each([
    ["pin", true, true],
    ["file", false, true],
    ["branch", false, false],
  ])("windowScope: %s", async (scope, sameFile, otherFile) => {
    const pod = (one, two) => ({ "pod.yaml": manifest({ one, two }) });
    const policy = `window: 1h\nwindowScope: ${scope}`;
    const repo = await Repo.guarded(service, { ...pod("1.0", "1.0"), ...search("1.0") }, { policy });
    await repo.accepts(EAST, pod("1.1", "1.0"));
    await (sameFile ? repo.accepts(WEST, pod("1.1", "1.1")) : repo.refuses("window", WEST, pod("1.1", "1.1")));
    await (otherFile ? repo.accepts(WEST, search("1.1")) : repo.refuses("window", WEST, search("1.1")));
  });
});

describe.concurrent("declared rollbacks", () => {
  test("a line or a push option declares, given a reason, and lowers the floor", async () => {
    const repo = await withTags(service, ["5.0.0"]);
    await repo.refuses("downgrade", EAST, cart("4.0.0"), { message: "Back\n\nRollback:\nSigned-off-by: nobody" });
    await repo.refuses("downgrade", EAST, cart("4.0.0"), { push: ["-o", "rollback= ", "HEAD"] });
    expect(await repo.accepts(EAST, cart("4.0.0"), { message: "Back\n\nROLLBACK: leaks" })).toContain("leaks");
    await repo.accepts(EAST, cart("3.0.0"), { push: ["-o", "ci.skip", "-o", "rollback=still leaks", "HEAD"] });
    await repo.accepts(EAST, cart("3.0.1"));
  });

  test("a revert covers only the pins of the commit that it names", async () => {
    const repo = await Repo.guarded(service, [both("2.0.0"), cart("2.1.0")]);
    const message = `Undo\n\nThis reverts commit ${await repo.git(["rev-parse", "HEAD"])}.`;
    const text = await repo.refuses("downgrade", OPERATOR, both("1.9.0"), { message });
    expect(text).toMatch(/search\.yaml.*operator\)/);
    expect(text).toMatch(/cart\.yaml.*allowed\)/);
    await repo.git(["revert", "--no-edit", "HEAD"]);
    await repo.pushPasses(OPERATOR);
  });

  test.each([40, 10])("so does a revert of a commit on a side branch, named by %i digits", async (digits) => {
    const repo = await Repo.guarded(service, both("2.0.0"));
    await sideCommit(repo, "side", search("2.5.0"));
    const id = await sideCommit(repo, "side", cart("2.5.0"), { from: "side" });
    await repo.pushPasses(OPERATOR, ["side"]);
    const message = `Undo\n\nThis reverts commit ${id.slice(0, digits)}.`;
    await repo.refuses("downgrade", OPERATOR, search("1.9.0"), { message });
    await repo.accepts(OPERATOR, cart("1.9.0"), { message });
  });

  test("rollbackBy looks at the pusher, never the author", async () => {
    const repo = await withTags(service, ["2.0.0"], { policy: "rollbackBy: [oper*]" });
    expect(await repo.refuses("downgrade", OPERATOR, cart("1.0.0"), DECLARED)).toContain("no known pusher");
    await repo.refuses("downgrade", pushedBy(OPERATOR, "guest"), cart("1.0.0"), DECLARED);
    await repo.accepts(pushedBy(EAST, "operations"), cart("1.0.0"), DECLARED);
  });

  test("with floor: all-time, a rollback lands but lowers nothing", async () => {
    const repo = await withTags(service, ["2.0.0"], { policy: "floor: all-time" });
    await repo.accepts(OPERATOR, cart("1.0.0"), DECLARED);
    await repo.refuses("downgrade", EAST, cart("1.0.1"));
  });
});

describe.concurrent("policy", () => {
  test("ignore and overrides reach only what they select, and a warning lowers no floor", async () => {
    const policy =
      'ignore: ["lab/**"]\noverrides:\n  - {paths: ["dev/**"], mode: warn}\n  - {images: ["**/search"], mode: enforce}';
    const files = { ...cart("2.0", "lab/a.yaml"), ...cart("2.0", "dev/a.yaml"), ...search("2.0", "dev/b.yaml") };
    const repo = await Repo.guarded(service, files, { policy });
    expect(await repo.accepts(EAST, cart("1.0", "lab/a.yaml"))).not.toContain("remote:");
    expect(await repo.accepts(EAST, cart("1.0", "dev/a.yaml"))).toContain("with warnings");
    await repo.refuses("downgrade", EAST, search("1.0", "dev/b.yaml"));
    await repo.accepts(OPERATOR, policyFile(null));
    await repo.refuses("downgrade", EAST, cart("1.5", "dev/a.yaml"));
  });

  test("no push chooses its own rules, and neither automation nor a typo changes them", async () => {
    const repo = await withTags(service, ["2.0.0"], { policy: "window: 5m" });
    await repo.commit(OPERATOR, policyFile("mode: warn"));
    await repo.refuses("downgrade", OPERATOR, cart("1.0.0"));
    await repo.refuses("policy", EAST, policyFile("mode: warn"), DECLARED);
    await repo.refuses("policy", EAST, policyFile(null));
    const text = await repo.refuses("policy", OPERATOR, policyFile("mode: warn\nwindwo: 5m"));
    expect(text).toMatch(/\.highwater\.yaml:2[\s\S]*"?window"?/);
  });

  test("only rollbackBy may change it, and a pusher listed by name may though it is automation", async () => {
    const policy = "rollbackBy: [config-bot]\n";
    const repo = await withTags(service, ["2.0.0"], { policy });
    await repo.refuses("policy", pushedBy(OPERATOR, "guest"), policyFile(`${policy}window: 2m`));
    await repo.accepts(pushedBy(EAST, "config-bot"), policyFile(`${policy}window: 2m`));
  });

  test("after an invalid file got past the hook, the last valid one holds until it is mended", async () => {
    const repo = await withTags(service, ["2.0.0"], { policy: "mode: warn" });
    await repo.commit(OPERATOR, policyFile("mode: ["));
    await repo.bypass();
    expect(await repo.accepts(EAST, cart("1.0.0"))).toContain("the last valid one holds");
    expect(await repo.accepts(OPERATOR, policyFile("mode: enforce"))).not.toContain("remote:");
    await repo.refuses("downgrade", EAST, cart("1.5.0"));
  });
});

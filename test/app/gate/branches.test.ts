import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runHook, sideCommit, withTags, writeScript } from "../../support/hook.ts";
import { cart, DECLARED, EAST, OPERATOR, Repo, search, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const service = await Service.start();
const RELEASES = { policy: 'branches: ["release/*"]' };
const FORCE = ["--force", "HEAD:main"];
const toRelease = { push: ["HEAD:refs/heads/release/1"] };
const merge = (repo, ...args) => repo.git(["merge", "-q", "--no-ff", "--no-edit", ...args]);

describe.concurrent("merges", () => {
  test("a merge is one step, so a dip on the side does not count, and its result does", async () => {
    const repo = await withTags(service, ["2.0.0"]);
    await sideCommit(repo, "side", cart("1.0.0"));
    await sideCommit(repo, "side", cart("2.1.0"), { from: "side" });
    await merge(repo, "side");
    await repo.pushPasses(OPERATOR);
    await sideCommit(repo, "side", cart("2.0.5"));
    await repo.pushPasses(OPERATOR, ["side"]);
    await merge(repo, "side");
    await repo.pushFails("downgrade", OPERATOR);
  });

  test("a merge of main into a stale branch is judged against main", async () => {
    const repo = await withTags(service, ["1.0.0", "1.4.0"]);
    await sideCommit(repo, "stale", search("1.0.0"), { from: "main~" });
    await repo.git(["checkout", "-q", "stale"]);
    await merge(repo, "-s", "ours", "main");
    expect(await repo.pushFails("downgrade", OPERATOR, ["HEAD:main"])).toContain("1.4.0 -> 1.0.0");
    await repo.git(["checkout", "-q", "-B", "stale", "stale~"]);
    await merge(repo, "main");
    await repo.pushPasses(OPERATOR, ["HEAD:main"]);
  });

  test("an octopus is declared file by file", async () => {
    const repo = await Repo.guarded(service, { ...cart("2.0.0"), ...search("2.0.0") });
    await sideCommit(repo, "declared", cart("1.0.0"), DECLARED);
    await sideCommit(repo, "silent", search("1.0.0"));
    await sideCommit(repo, "notes", { "notes.txt": "hello" }, DECLARED);
    await merge(repo, "declared", "silent", "notes");
    expect(await repo.pushFails("downgrade", OPERATOR)).toMatch(/search\.yaml.*operator\)/);
    await merge(repo, "declared", "notes");
    await repo.pushPasses(OPERATOR);
  });
});

describe.concurrent("rewritten history", () => {
  test("a rewind is a downgrade that no old message declares", async () => {
    const repo = await withTags(service, ["1.1.0"]);
    await repo.accepts(OPERATOR, cart("1.0.0"), DECLARED);
    await repo.accepts(EAST, cart("1.2.0"));
    await repo.pushFails("downgrade", OPERATOR, ["--force", "HEAD~:main"]);
    await repo.pushPasses(OPERATOR, ["--force", "-o", "rollback=bad release", "HEAD~:main"]);
    await repo.reset();
    await repo.accepts(EAST, cart("1.0.1"));
  });

  test("a force push erases no floor", async () => {
    const repo = await withTags(service, ["1.0.0", "1.4.0"]);
    await repo.git(["reset", "-q", "--hard", "HEAD~"]);
    await repo.accepts(OPERATOR, cart("nightly"), { push: FORCE });
    await repo.refuses("downgrade", EAST, cart("1.2.0"));
  });

  test("nor does a rewind that went past the hook", async () => {
    const repo = await withTags(service, ["1.0.0", "1.4.0"]);
    await repo.git(["reset", "-q", "--hard", "HEAD~"]);
    await repo.bypass();
    await repo.refuses("downgrade", EAST, cart("1.2.0"));
    await repo.accepts(EAST, cart("1.5.0"));
  });

  test("a replace ref does not change what is judged", async () => {
    const repo = await withTags(service, ["2.0.0"]);
    const good = await sideCommit(repo, "good", cart("2.1.0"));
    const bad = await sideCommit(repo, "bad", cart("1.0.0"));
    await repo.pushPasses(OPERATOR, [`${good}:refs/replace/${bad}`]);
    await repo.pushFails("downgrade", OPERATOR, ["bad:main"]);
  });
});

describe.concurrent("branches", () => {
  test("one push reports on all its refs and lands none, and other refs are not judged", async () => {
    const repo = await withTags(service, ["2.0.0"], RELEASES);
    await sideCommit(repo, "release/1", cart("1.1.0"));
    await sideCommit(repo, "release/2", cart("1.2.0"));
    await repo.commit(EAST, cart("2.1.0"));
    const text = await repo.pushFails("downgrade", EAST, ["main", "release/1", "release/2"]);
    for (const line of ["held up refs/heads/main", "refused refs/heads/release/1", "refused refs/heads/release/2"]) {
      expect(text).toContain(line);
    }
    expect(await repo.landed("cart.yaml")).toContain(":2.0.0");
    await repo.pushPasses(EAST, ["release/1:refs/heads/topic", "release/1:refs/tags/v1", "release/1:refs/pull/1/head"]);
  });

  test("a new branch has the floors of the point where it leaves", async () => {
    const repo = await withTags(service, ["1.2.0", "2.0.0"], RELEASES);
    const start = await repo.git(["rev-parse", "HEAD~2"]);
    await sideCommit(repo, "release/1", cart("1.1.0"), { from: start });
    await repo.pushFails("downgrade", OPERATOR, ["release/1"]);
    await sideCommit(repo, "release/1", cart("1.2.1"), { from: start });
    await repo.pushPasses(OPERATOR, ["release/1"]);
  });

  test("an orphan's first push is its history", async () => {
    const repo = await withTags(service, ["9.0.0"], RELEASES);
    await repo.git(["checkout", "-q", "--orphan", "fresh"]);
    await repo.commit(EAST, cart("1.4.0"));
    await repo.accepts(EAST, cart("1.1.0"), toRelease);
    await repo.refuses("downgrade", EAST, cart("1.2.0"), toRelease);
  });

  test.each([
    ["heard", () => {}],
    ["did not hear", (repo) => rmSync(join(repo.bare, "hooks/post-receive"))],
  ])("a deleted branch keeps its floors, when the service %s of its last push", async (_, prepare) => {
    const repo = await withTags(service, ["1.0.0"], RELEASES);
    prepare(repo);
    await repo.accepts(EAST, cart("1.4.0"), toRelease);
    await repo.pushPasses(OPERATOR, [":release/1"]);
    await repo.reset();
    await repo.refuses("downgrade", EAST, cart("1.2.0"), toRelease);
    await repo.accepts(EAST, cart("1.5.0"), toRelease);
  });

  test("a branch that comes back is one step from its last tip", async () => {
    const repo = await withTags(service, ["1.0.0"], RELEASES);
    await repo.accepts(EAST, cart("1.4.0"), toRelease);
    await repo.pushPasses(OPERATOR, [":release/1"]);
    await repo.commit(EAST, cart("1.2.0"));
    await repo.accepts(EAST, cart("1.5.0"), toRelease);
    await repo.refuses("downgrade", EAST, cart("1.4.0"), toRelease);
  });

  test.each(["sha1", "sha256"])("an empty %s repository is guarded from its first push on", async (format) => {
    const repo = await Repo.create(service, { format });
    expect((await repo.install()).status).toBe(0);
    await repo.accepts(EAST, cart("1.4.0"));
    await repo.refuses("downgrade", EAST, cart("1.2.0"));
    await repo.accepts(EAST, cart("1.5.0"));
  });
});

describe.concurrent("races for the ref", () => {
  test("a stale old id is judged from that id, and is no reason to refuse", async () => {
    const repo = await withTags(service, ["1.2.0", "1.6.0"]);
    const old = await repo.git(["rev-parse", "HEAD~"]);
    const up = await sideCommit(repo, "up", cart("1.3.0"), { from: old });
    const down = await sideCommit(repo, "down", cart("1.1.0"), { from: old });
    await repo.pushPasses(OPERATOR, ["up", "down"]);
    expect(await runHook(repo, old, up)).toMatchObject({ status: 0, text: "" });
    expect(await runHook(repo, old, down)).toMatchObject({ status: 1, text: expect.stringContaining("[downgrade]") });
    await repo.refuses("downgrade", EAST, cart("1.4.0"));
  });

  test("a push that was accepted but never landed sets no floor and starts no window", async () => {
    const repo = await withTags(service, ["1.0.0"]);
    const lateRefusal = join(repo.bare, "hooks/update");
    writeScript(lateRefusal, "exit 1");
    await repo.commit(EAST, cart("1.9.0"));
    expect((await repo.push(EAST)).text).toContain("hook declined to update");
    rmSync(lateRefusal);
    await repo.reset();
    await repo.accepts(WEST, cart("1.1.0"));
  });
});

import { randomBytes } from "node:crypto";
import { readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sideCommit, withTags } from "../../support/hook.ts";
import { highwater, run } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, Repo, search } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const service = await Service.start();
const mirrors = join(service.data, "mirrors");
const remove = (path) => rmSync(path, { recursive: true, force: true, maxRetries: 5 });

/** Without post-receive, the service is idle between pushes, and its disk can be changed safely. */
async function quietRepo(tags, options) {
  remove(mirrors);
  const repo = await withTags(service, tags, options);
  remove(join(repo.bare, "hooks/post-receive"));
  return repo;
}

const mirror = () => join(mirrors, readdirSync(mirrors)[0]);

function garble(path) {
  if (statSync(path).isDirectory()) return readdirSync(path).map((name) => garble(join(path, name)));
  remove(path);
  writeFileSync(path, "[ not what git wrote");
}

/** Adds commits that change nothing to main. */
function addCommits(repo, count) {
  const commit = (index) =>
    `commit refs/heads/main\ncommitter operator <operator@example.test> ${1_700_000_000 + index} +0000\ndata 0\n`;
  const commits = Array.from({ length: count }, (_, index) => commit(index));
  commits[0] += "from refs/heads/main^0\n";
  return repo.git(["fast-import", "--quiet"], OPERATOR, { input: commits.join("\n") });
}

describe("a mirror that is lost", () => {
  test.each([
    ["is deleted", () => remove(mirrors)],
    ["has garbled objects", () => garble(join(mirror(), "objects"))],
    ["has no objects folder", () => remove(join(mirror(), "objects"))],
    ["has a garbled config", () => garble(join(mirror(), "config"))],
  ])("plain, merge and force pushes are judged when it %s", async (_, damage) => {
    const repo = await quietRepo(["1.0.0", "1.2.0", "1.4.0"]);
    damage();
    await repo.refuses("downgrade", EAST, cart("1.3.0"));
    damage();
    await repo.accepts(EAST, cart("1.5.0"));
    await sideCommit(repo, "side", search("1.0.0"), { from: "main~2" });
    await repo.git(["merge", "-q", "--no-edit", "side"]);
    damage();
    await repo.pushPasses(OPERATOR);
    damage();
    await repo.pushFails("downgrade", OPERATOR, ["--force", "side:main"]);
  });

  test.each([
    ["gone", remove],
    ["a file", (path) => [remove(path), writeFileSync(path, "")]],
  ])("a push is judged when the objects folder is %s under a git that runs", async (_, damage) => {
    const repo = await quietRepo(["1.0.0", "1.2.0"]);
    await repo.accepts(EAST, cart("1.3.0"));
    damage(join(mirror(), "objects"));
    await repo.refuses("downgrade", EAST, cart("1.2.0"));
  });

  test("a large push is taken in over garbled objects", async () => {
    const repo = await quietRepo(["1.0.0"]);
    await addCommits(repo, 120);
    await repo.refuses("downgrade", EAST, cart("0.9.0"));
    garble(join(mirror(), "objects"));
    await addCommits(repo, 120);
    await repo.accepts(EAST, cart("1.1.0"));
  });
});

test("with the database lost, floors and rollbacks come back from git, by a push or by sync", async () => {
  const [pushed, synced] = [await quietRepo(["1.0.0", "2.0.0"]), await quietRepo(["3.0.0"])];
  await pushed.accepts(OPERATOR, cart("1.5.0"), DECLARED);
  await service.kill();
  for (const name of readdirSync(service.data)) if (name !== "secret") remove(join(service.data, name));
  await service.boot();
  await pushed.refuses("downgrade", EAST, cart("1.4.0"));
  await pushed.accepts(EAST, cart("1.6.0"));
  expect(await highwater(["sync", synced.bare])).toMatchObject({ status: 0, stdout: "main: 1 commit, 1 pin\n" });
  await synced.refuses("downgrade", EAST, cart("2.0.0"));
});

describe("large pushes", () => {
  test("a manifest over 1 MiB is judged", async () => {
    const large = (tag) => ({ "cart.yaml": `${cart(tag)["cart.yaml"]}${`# ${"-".repeat(999)}\n`.repeat(1200)}` });
    const repo = await Repo.guarded(service, large("2.0.0"));
    remove(join(repo.bare, "hooks/post-receive"));
    await repo.accepts(EAST, large("2.2.0"));
    remove(mirrors);
    await repo.refuses("downgrade", EAST, large("2.1.0"));
  });

  test("a large binary does not travel", async () => {
    const repo = await quietRepo(["1.0.0"]);
    await repo.accepts(EAST, { ...cart("1.1.0"), "firmware.bin": randomBytes(2 << 20) });
    const isMirrored = async (path) =>
      (await run("git", ["--git-dir", mirror(), "cat-file", "-e", await repo.git(["rev-parse", `HEAD:${path}`])]))
        .status === 0;
    expect([await isMirrored("cart.yaml"), await isMirrored("firmware.bin")]).toEqual([true, false]);
  });

  test("10,001 commits never pass at once, but do in parts", async () => {
    const repo = await quietRepo(["1.0.0"], { install: ["--on-error", "accept"] });
    await addCommits(repo, 10_001);
    const { status, text } = await repo.push(OPERATOR);
    expect(text).toMatch(/\[undecided\].*limit of 10,000/);
    expect(status).toBe(1);
    expect(await repo.pushPasses(OPERATOR, ["HEAD~:main"])).not.toContain("remote:");
    expect(await repo.pushPasses(OPERATOR)).not.toContain("remote:");
  });
});

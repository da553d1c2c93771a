import { cpSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { highwater } from "../../support/process.ts";
import { cart, EAST, OPERATOR, pushedBy, Repo, search, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const service = await Service.start();
const remove = (path) => rmSync(path, { recursive: true, force: true, maxRetries: 5 });
const ONCALL = pushedBy(OPERATOR, "oncall");
const GUEST = pushedBy(OPERATOR, "guest");

/** The repository is restored to cart 1.2.0. It loses two upgrades, a new pin, and a rollback that git knows nothing of. */
async function restored({ losesMirror = false } = {}) {
  const repo = await Repo.guarded(service, cart("1.2.0"), { policy: "rollbackBy: [oncall]\n" });
  // Without post-receive, nothing runs in the repository while it is copied.
  remove(join(repo.bare, "hooks/post-receive"));
  cpSync(repo.bare, `${repo.bare}.backup`, { recursive: true });
  await repo.accepts(EAST, { ...cart("1.3.0"), ...search("1.0.0") });
  await repo.accepts(EAST, cart("1.5.0"));
  await repo.accepts(ONCALL, cart("1.4.0"), { push: ["HEAD", "-o", "rollback=it crashes"] });
  expect(await highwater(["sync", repo.bare])).toMatchObject({ status: 0 });
  remove(repo.bare);
  renameSync(`${repo.bare}.backup`, repo.bare);
  const mirrors = join(service.data, "mirrors");
  if (losesMirror) for (const name of readdirSync(mirrors)) remove(join(mirrors, name));
  return repo;
}

async function expectFloorAndHold(repo) {
  await repo.refuses("downgrade", WEST, cart("1.3.0"));
  await repo.refuses("hold", EAST, cart("1.5.0"));
  await repo.accepts(EAST, cart("1.4.1"));
}

test.each([
  ["at once", {}, ["HEAD"]],
  ["one by one, with the mirror lost too", { losesMirror: true }, ["HEAD~2", "HEAD~", "HEAD"]],
])("after a restore, anyone can push the lost commits %s", async (_, options, tips) => {
  const repo = await restored(options);
  for (const tip of tips) expect(await repo.pushPasses(GUEST, [`${tip}:main`])).not.toContain("remote:");
  await expectFloorAndHold(repo);
});

test("with new commits on top, they can be merged one by one", async () => {
  const repo = await restored({ losesMirror: true });
  const other = await repo.clone();
  await other.commit(OPERATOR, { "notes.txt": "restored\n" });
  await other.bypass();
  expect(await highwater(["sync", repo.bare])).toMatchObject({ stdout: expect.stringContaining("1 pin\n") });
  await repo.git(["branch", "lost"]);
  await repo.reset();
  for (const commit of ["lost~2", "lost~", "lost"]) {
    await repo.git(["merge", "-q", "--no-edit", commit]);
    expect(await repo.pushPasses(GUEST)).not.toContain("remote:");
  }
  await expectFloorAndHold(repo);
});

test("lost commits that come back round the gate set no new hold", async () => {
  const repo = await restored();
  await highwater(["sync", repo.bare]);
  await repo.bypass();
  await expectFloorAndHold(repo);
});

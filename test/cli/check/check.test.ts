import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { highwater, run, scratch } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, Repo, search, WEST } from "../../support/repo.ts";

async function check(directory, ...args) {
  const { status, stdout } = await highwater(["check", "-C", directory, "--format", "json", ...args]);
  return { status, ...JSON.parse(stdout) };
}

/** The clone is left on `topic`, which main has moved on from if `later` is given. */
async function branched(first, later, options) {
  const repo = await Repo.create(undefined, options);
  await repo.past(OPERATOR, first);
  await repo.git(["branch", "topic"]);
  if (later) await repo.past(EAST, later);
  await repo.git(["checkout", "-q", "topic"]);
  return repo;
}

const undecided = (cause) => ({ status: 2, verdict: "undecided", findings: [], message: expect.stringMatching(cause) });

test("judges each commit under the base's policy, with the given pusher and reason", async () => {
  const repo = await branched({ ...cart("2.0.0"), ".highwater.yaml": "rollbackBy: [oncall]\n" });
  await repo.commit(OPERATOR, { ".highwater.yaml": "mode: warn\n" });
  await repo.commit(OPERATOR, cart("1.0.0"));
  await repo.commit(OPERATOR, cart("2.1.0"));
  const asOncall = ["main", "topic", "--pusher", "oncall"];
  expect(await check(repo.work, ...asOncall)).toMatchObject({ status: 1, findings: [{ rule: "downgrade" }] });
  expect(await check(repo.work, ...asOncall, "--rollback", "crash")).toMatchObject({ status: 0, verdict: "accept" });
  expect((await check(repo.work, "main", "topic", "--rollback", "crash")).verdict).toBe("refuse");
  expect(await check(repo.work, "topic", "main")).toMatchObject({ status: 0, findings: [] });
  const text = await highwater(["check", "-C", repo.work, ...asOncall]);
  expect(text.stdout).toContain("highwater: refused topic on top of main\n  [downgrade] cart.yaml:7");
});

test.each(["sha1", "sha256"])("merges as one step, declared file by file, and writes nothing (%s)", async (format) => {
  const shifted = { "cart.yaml": `# one\n# two\n${cart("2.0.0")["cart.yaml"]}` };
  const repo = await branched({ ...cart("2.0.0"), ...search("2.0.0") }, shifted, { format });
  await repo.commit(OPERATOR, search("1.0.0"), DECLARED);
  const commit = await repo.commit(WEST, cart("1.0.0"));
  const files = () => readdirSync(repo.work, { recursive: true }).sort();
  const before = files();
  expect(await check(repo.work, "main", "topic")).toMatchObject({
    status: 1,
    findings: [
      { file: "cart.yaml", line: 7, level: "refuse", commit, writer: WEST.name },
      { file: "search.yaml", level: "allow" },
    ],
  });
  expect(files()).toEqual(before);
});

test("a bot may bring main's newer policy to another branch, but none that main has left behind", async () => {
  const policy = (text) => ({ ".highwater.yaml": text });
  const repo = await branched({ ...cart("1.0.0"), ...policy("window: 1m\n") });
  await repo.git(["checkout", "-q", "main"]);
  for (const text of ["mode: warn\n", "window: 2m\n"]) await repo.past(OPERATOR, policy(text));
  await repo.git(["branch", "alias"]);
  const verdictOn = async (base, text) => {
    await repo.git(["checkout", "-q", "--detach", base]);
    await repo.commit(EAST, policy(text));
    return (await check(repo.work, base, "HEAD")).verdict;
  };
  expect(await verdictOn("topic", "window: 2m\n")).toBe("accept");
  expect(await verdictOn("topic", "mode: warn\n")).toBe("refuse");
  expect(await verdictOn("alias", "mode: warn\n")).toBe("refuse");
  const ahead = await repo.commit(OPERATOR, policy("window: 3m\n"));
  expect(await verdictOn(ahead, "window: 2m\n")).toBe("refuse");
  // Now nothing says which branch is the default one.
  await repo.git(["branch", "master", "topic"]);
  expect(await verdictOn("topic", "window: 2m\n")).toBe("refuse");
});

test("is undecided on a conflict, unrelated histories or an unknown name", async () => {
  const repo = await branched(cart("1.0.0"), cart("1.2.0"));
  await repo.commit(OPERATOR, cart("1.1.0"));
  await repo.git(["checkout", "-q", "--orphan", "other"]);
  await repo.commit(OPERATOR, search("1.0.0"));
  expect(await check(repo.work, "main", "topic")).toEqual(undecided(/conflict in cart\.yaml/));
  expect(await check(repo.work, "main", "other")).toEqual(undecided(/no history in common/));
  expect(await check(repo.work, "mian", "topic")).toEqual(undecided(/"mian" names no commit/));
});

test("is undecided when the clone lacks what floors come from, but not for a foreign revert", async () => {
  const repo = await branched(cart("3.0.0"), cart("1.0.0"));
  await repo.git(["checkout", "-q", "main"]);
  await repo.past(EAST, search("1.0.0"), { message: `Undo\n\nThis reverts commit ${"a".repeat(40)}.` });
  await repo.commit(EAST, cart("0.9.0"));
  expect((await check(repo.work, "main~", "main")).verdict).toBe("refuse");

  await repo.git(["config", "uploadpack.allowFilter", "true"]);
  for (const [flag, cause] of [
    ["--depth=2", /git fetch --unshallow/],
    ["--filter=blob:none", /full clone/],
  ]) {
    const clone = join(scratch(), "clone");
    await run("git", ["clone", "-q", flag, `file://${repo.work}`, clone]);
    expect(await check(clone, "main~", "main")).toEqual(undecided(cause));
  }
  const blob = await repo.git(["rev-parse", "topic:cart.yaml"]);
  rmSync(join(repo.work, ".git/objects", blob.slice(0, 2), blob.slice(2)));
  expect(await check(repo.work, "main~", "main")).toEqual(undecided(/objects are missing.*full clone/));
  await repo.git(["checkout", "-q", "-f", "main"]);
  const pushed = await repo.git(["rev-parse", "main:cart.yaml"]);
  rmSync(join(repo.work, ".git/objects", pushed.slice(0, 2), pushed.slice(2)));
  expect(await check(repo.work, "main~", "main")).toEqual(undecided(new RegExp(`${pushed}.*full clone`)));
});

test("is undecided past the limit of commits", async () => {
  const repo = await branched(cart("1.0.0"));
  const commit = "commit refs/heads/long\ncommitter operator <operator@example.test> 1700000000 +0000\ndata 0\n";
  const input = `${commit}from refs/heads/main\n${commit.repeat(10_000)}`;
  await repo.git(["fast-import", "--quiet"], OPERATOR, { input });
  expect(await check(repo.work, "main", "long")).toEqual(undecided(/limit of 10,000/));
});

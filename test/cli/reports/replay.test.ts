import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { share } from "../../../service/core/format/text.ts";
import { highwater } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, Repo, search, WEST } from "../../support/repo.ts";

const DAY = 24 * 60;

/** Each row is `[minute, writer, files, options]`. */
async function history(rows) {
  const repo = await Repo.create();
  for (const [minute, who, files, options] of rows) {
    await repo.commit(who, files, { secondsAgo: (30 * DAY - minute) * 60, ...options });
  }
  return repo;
}

async function report(repo, policy) {
  const file = join(repo.root, "policy.yaml");
  if (policy) writeFileSync(file, policy);
  const { status, stdout, text } = await highwater(["replay", "-C", repo.work, ...(policy ? ["--policy", file] : [])]);
  expect(status, text).toBe(0);
  return stdout;
}

describe("a history with a loop, a stale push and rollbacks", () => {
  let repo: Repo;
  beforeAll(async () => {
    repo = await history([
      [0, OPERATOR, { ...cart("9f2c1ab"), ...search("1.0.0") }],
      ...[2, 4, 6, 8, 10, 12].map((minute, index) => [minute, EAST, cart(index % 2 ? "9f2c1ab" : "4e7d0c3")]),
      [DAY, EAST, search("1.2.0")],
      [2 * DAY, WEST, search("1.1.0")],
      [4 * DAY, EAST, search("1.3.0")],
      [5 * DAY, OPERATOR, search("1.2.0")],
      [6 * DAY, OPERATOR, search("1.1.0"), DECLARED],
      [7 * DAY, OPERATOR, { "search.yaml": 'image: "broken\n' }],
    ]);
  });

  test("is counted by rule and writer, with the loop as one episode", async () => {
    const text = await report(repo);
    expect(text).toContain("The gate would have refused 5 commits.");
    expect(text).toContain("Automation: 55.5% of 9 commits pass. 4 refused, in 2 episodes.");
    expect(text).toContain('People: 1 of 3 commits refused. 1 downgrade needed only a "Rollback: <reason>" line');
    expect(text).toContain("Accepted with a warning: 1 commit (unreadable 1).");
    expect(text).toContain("Accepted as a declared rollback: 1 commit.");
    expect(text).toMatch(/\[flap\] +3 +0 .*\n +\[downgrade\] +1 +1 /);
    expect(text).toMatch(/flux-east +3 +8\n +flux-west +1 +1\n/);
    expect(text).toMatch(/3 commits in 8m.*, on 1 pin, starting with\n +\[flap\] cart.yaml/);
    expect(text).toMatch(/in place for 2d\n +\[downgrade\] search.yaml.*1.2.0 -> 1.1.0/);
    expect(text).not.toContain("A retry will pass");
  });

  test("under mode: warn, says what enforcing would stop and keeps true warnings apart", async () => {
    const text = await report(repo, "mode: warn");
    expect(text).toContain("Enforcing, the gate would have refused 5 commits.");
    expect(text).toContain("turns all of these refusals into warnings");
    expect(text).toContain("4 refused, in 2 episodes.");
    expect(text).toContain("Accepted with a warning: 1 commit (unreadable 1).");
    expect(text).toContain('set "mode: enforce"');
  });

  test("says how many refusals an override turns into warnings", async () => {
    const text = await report(repo, "overrides: [{paths: [cart.yaml], mode: warn}]");
    expect(text).toContain("turns 3 of these refusals into warnings");
  });

  test("explains why rollbackBy refuses declared rollbacks", async () => {
    expect(await report(repo, "rollbackBy: [operator]")).toContain('"rollbackBy" admitted nobody');
  });

  test("says so when the policy ignores every pin", async () => {
    expect(await report(repo, 'ignore: ["*.yaml"]')).toContain('in files under "ignore"');
  });
});

test("a commit on two pins joins their episodes, and a quiet day ends one", async () => {
  const both = (tag) => ({ ...cart(tag), ...search(tag) });
  const repo = await history([
    [0, OPERATOR, both("2.0.0")],
    [60, EAST, cart("1.1.0")],
    [120, EAST, search("1.1.0")],
    [180, EAST, both("1.2.0")],
    [240, EAST, search("1.3.0")],
    [3 * DAY, EAST, cart("1.4.0")],
  ]);
  const text = await report(repo);
  expect(text).toContain("0% of 5 commits pass. 5 refused, in 2 episodes.");
  expect(text).toMatch(/4 commits in 3h, on 2 pins/);
  expect(text).toMatch(/still in place\n.*1.2.0 -> 1.4.0/);
});

test("a clean history passes whole, and a writer's name stays text", async () => {
  const writer = { name: "flux\u001b[2Jeu", email: "flux@example.test" };
  const text = await report(
    await history([
      [0, OPERATOR, cart("1.0.0")],
      [5, writer, cart("1.1.0")],
    ]),
  );
  expect(text).toContain("refused none");
  expect(text).toContain("100% of 1 commit");
  expect(text).toContain("flux\\u{1b}[2Jeu");
});

test.each([
  ["no files", {}, "Found no pins"],
  ["no pins", { "notes.yaml": "owner: platform\n" }, "Found no pins"],
  ["pins that never change", cart("1.0.0"), "No commit changed"],
])("a history with %s is not called a pass", async (_, files, words) => {
  const text = await report(await history([[0, OPERATOR, files]]));
  expect(text).toContain(words);
  expect(text).not.toMatch(/%|refused/);
});

test("a repository with no commits gets one clear error", async () => {
  const { status, text } = await highwater(["replay", "-C", (await Repo.create()).work]);
  expect(text).toMatch(/no commits/i);
  expect(status).toBe(2);
});

test("a share is 100% only when all pass", () => {
  expect([share(99_999, 100_000), share(3, 3)]).toEqual(["99.9%", "100%"]);
});

test("the last valid policy holds from the first commit on, also when the latest file is invalid", async () => {
  const repo = await history([
    [0, OPERATOR, cart("1.2.0")],
    [DAY, EAST, cart("1.1.0")],
    [2 * DAY, OPERATOR, { ".highwater.yaml": "mode: warn\n" }],
  ]);
  const levels = async () => {
    const { stdout } = await highwater(["replay", "-C", repo.work, "--format", "jsonl"]);
    const findings = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    return findings.filter(({ rule }) => rule === "downgrade").map(({ level }) => level);
  };
  expect(await levels()).toEqual(["warn"]);
  await repo.commit(OPERATOR, { ".highwater.yaml": "mode: [\n" });
  expect(await levels()).toEqual(["warn"]);
  await repo.commit(OPERATOR, { ".highwater.yaml": null });
  expect(await levels()).toEqual(["refuse"]);
});

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { sideCommit } from "../../support/hook.ts";
import { policyOf } from "../../support/policy.ts";
import { highwater } from "../../support/process.ts";
import { cart, EAST, OPERATOR, Repo, ship } from "../../support/repo.ts";

async function say(repo, args, policy?) {
  const file = join(repo.root, "policy.yaml");
  if (policy) writeFileSync(file, policy);
  const result = await highwater([...args, "-C", repo.work, ...(policy ? ["--policy", file] : [])]);
  expect(result.status, result.text).toBe(0);
  return result;
}

const report = async (repo, policy?) => (await say(repo, ["replay"], policy)).stdout;
const ALL = ["replay", "--format", "jsonl", "--all"];
const allLines = async (repo, policy?) =>
  (await say(repo, ALL, policy)).stdout.match(/.+/g).map((it) => JSON.parse(it));

test("a person's merge of automation's branch counts as automation's change", async () => {
  const repo = await Repo.create();
  await repo.past(OPERATOR, { ...cart("1.0.0"), ...ship("1.0.0") });
  await repo.past(EAST, cart("1.1.0"));
  await sideCommit(repo, "update", ship("1.1.0"), { who: EAST });
  await repo.git(["merge", "-q", "--no-ff", "-m", "Merge update", "update"]);
  expect(await report(repo)).toContain("guards 50% of automation's 2 version changes");
  expect((await allLines(repo)).at(-1)).toMatchObject({ level: "unseen", automation: false });
});

describe("a history with pins and blind spots", () => {
  let repo: Repo;
  const commits = [];
  const release = (n) => ({
    ...cart(`1.${n}.0`),
    ...ship(`2.${n}.0`),
    "odd\nmode: warn.yaml": `app:\n  build: ${40 + Math.min(n, 2)}\n  replicas: ${n}\n`,
    "tools.sh": `curl https://example.test/jq/v1.${Math.min(n, 1)}/jq\n`,
    "logo.bin": Buffer.from(`\0\0\0 1.${n}.0\n`),
  });
  beforeAll(async () => {
    repo = await Repo.create();
    await repo.past(OPERATOR, { ...release(0), ".gitattributes": "*.txt -diff\n" });
    for (const n of [1, 2, 3]) commits.push(await repo.past(EAST, release(n)));
    commits.push(await repo.past(OPERATOR, { ...cart("1.0.5"), ...ship("2.9.0") }));
  });

  test("--all has a line for each change, in commit order, and for people only those of pins", async () => {
    const lines = await allLines(repo);
    expect(lines.map(({ commit, level }) => `${commits.indexOf(commit)} ${level}`).join(", ")).toBe(
      "0 pass, 0 unseen, 0 unseen, 0 unseen, 1 pass, 1 unseen, 1 unseen, 2 pass, 2 unseen, 3 refuse",
    );
    const common = { rule: null, digest: "", order: "up", automation: true, writer: "flux-east" };
    expect(lines.slice(0, 2)).toMatchObject([
      { ...common, file: "cart.yaml", line: 7, kind: "image", from: "1.0.0", to: "1.1.0", pin: expect.any(String) },
      { ...common, file: "deploy/list.txt", line: 1, image: "acme/api", from: "2.0.0", to: "2.1.0" },
    ]);
  });

  test("--all needs jsonl", async () => {
    const result = await highwater(["replay", "--all", "-C", repo.work]);
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining("--format jsonl") });
  });

  test("replay's entries, once pasted, guard everything", async () => {
    const text = await report(repo);
    expect(text).toContain("The gate guards 33.3% of automation's 9 version changes.");
    expect(text).toMatch(/# 3 changes.*deploy\/list.*# 2 changes.*key: 'app.build'.*# 1 change.*kind: other/s);
    const [pins] = /^pins:\n( .*\n)+/m.exec(text);
    const guarded = await report(repo, pins);
    expect(guarded).toContain("guards 100% of automation's 9 version changes.");
    expect(guarded).toContain("For 11.1% of the guarded ones it only warns");
    expect(await report(repo, `${pins}kinds: {other: off}`)).toContain("guards 100% of automation's 8 version");
    const files = (await allLines(repo, `${pins}kinds: {other: off}`)).map(({ file }) => file);
    expect(files).not.toContain("tools.sh");
  });

  test("init has them in comments, which work when uncommented", async () => {
    const { stdout } = await say(repo, ["init", "--stdout"]);
    expect(stdout).toContain("\nkinds: {chart: warn, other: warn}\n");
    expect(stdout).toContain("# The gate guards 33.3%");
    expect(policyOf(stdout)).toMatchObject({ mode: "enforce", pins: [] });
    const uncommented = stdout.replace(/^# pins:\n(# {3}.*\n)+/m, (block) => block.replace(/^# /gm, ""));
    expect(await report(repo, uncommented)).toContain("guards 100%");
  });

  test("ignored paths count for neither side", async () => {
    expect(await report(repo, "ignore: [deploy]")).toContain("guards 50% of automation's 6 version changes");
    expect(await report(repo, "ignore: [cart.yaml]")).toContain("guards 0% of automation's 6 version changes");
  });
});

test("with no pins and no automation, it says so and counts everyone's changes", async () => {
  const repo = await Repo.create();
  for (const tag of ["1.0.0", "1.1.0"]) await repo.past(OPERATOR, ship(tag));
  expect(await report(repo)).toMatch(/Found no pins.*recognised as automation.*guards 0% of all writers'.*pattern/s);
  expect((await say(repo, ALL)).stderr).toContain("No writer is recognised as automation");
});

test("a file that is too large to compare is owned up to", async () => {
  const repo = await Repo.create();
  for (const tag of ["1.0.0", "1.1.0"]) await repo.past(EAST, { ...cart(tag), "big.txt": `${tag}\n`.repeat(400_000) });
  expect(await report(repo)).toContain("Not looked at: 1 edit");
  expect((await say(repo, ALL)).stderr).toContain("Did not look at 1 edit");
});

test("a chart's downgrade is a warning, until the policy enforces charts", async () => {
  const repo = await Repo.create();
  for (const tag of ["2.0.0", "1.0.0"])
    await repo.past(EAST, { "Chart.yaml": `apiVersion: v2\nname: shop\nversion: ${tag}\n` });
  expect(await report(repo, "mode: warn")).toMatch(/For 100% of the guarded.*refused none.*with a warning: 1/s);
  expect(await report(repo, "kinds: {chart: enforce}")).toContain("refused 1 commit");
  expect(await report(repo, "kinds: {chart: off}")).toContain("of a kind that is off");
  expect((await say(repo, ["pins"])).stdout).toContain("shop (chart)");
});

test("pins gives kinds, and names the files that it could not read", async () => {
  const repo = await Repo.create();
  const broken = 'image: "acme/web:1.0\n';
  await repo.past(OPERATOR, {
    ...cart("1.0.0"),
    "bad.yaml": broken,
    "lab/bad.yaml": broken,
    ".highwater.yaml": "ignore: [lab]",
  });
  expect((await say(repo, ["pins"])).stdout).toMatch(/Could not read 1 file.*\n {2}bad.yaml: line \d/);
  const { stdout, stderr } = await say(repo, ["pins", "--format", "json"]);
  expect(JSON.parse(stdout)).toMatchObject([{ file: "cart.yaml", kind: "image" }]);
  expect(stderr).toMatch(/^highwater: warning: Could not read bad.yaml: line \d.*\n$/);
});

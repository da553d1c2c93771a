import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { formatCheckGithub } from "../../../service/cli/check/format-github.ts";
import { highwater, scratch } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, Repo, search } from "../../support/repo.ts";

async function branched(files) {
  const repo = await Repo.create();
  await repo.past(OPERATOR, files);
  await repo.git(["checkout", "-q", "-b", "topic"]);
  return repo;
}

async function check(repo, args, summary = join(scratch(), "summary")) {
  const env = { GITHUB_STEP_SUMMARY: summary };
  return { ...(await highwater(["check", "-C", repo.work, "main", ...args], { env })), summary };
}

const commandsIn = (log) => log.split(/[\r\n]/).filter((line) => /^\s*::|##\[/.test(line));

test("github: annotates each line, and appends to the summary", async () => {
  const repo = await branched({ ...cart("2.0.0"), ...search("2.0.0") });
  await repo.commit(EAST, cart("1.0.0"));
  await repo.commit(OPERATOR, search("1.0.0"), DECLARED);
  const summary = join(scratch(), "summary");
  writeFileSync(summary, "earlier");
  const { status, text } = await check(repo, ["topic", "--format", "github"], summary);
  expect(status).toBe(1);
  expect(commandsIn(text)).toEqual([
    expect.stringMatching(/^::error file=cart.yaml,line=7,title=\[downgrade\] \S+ 2.0.0 -> 1.0.0::/),
    expect.stringMatching(/^::notice file=search.yaml,line=7,/),
  ]);
  expect(readFileSync(summary, "utf8")).toMatch(/^earlier\n### Highwater: refused[\s\S]*\| refused \| cart.yaml:7 /);
  const unwritable = await check(repo, ["topic", "--format", "github"], scratch());
  expect(unwritable).toMatchObject({ status: 1, stdout: expect.stringContaining("Cannot write the job summary") });
});

test("github: paths, authors and the policy's text stay text", async () => {
  const path = "a,b%0A\n::notice::<b>|*x*.yaml";
  const repo = await branched({ ...cart("2.0.0", path), ".highwater.yaml": '"##[group]x": 1\n' });
  await repo.commit({ name: "bot ##[group]x", email: "bot@example.test" }, cart("1.0.0", path));
  const { text, summary } = await check(repo, ["topic", "--format", "github"]);
  expect(commandsIn(text)).toEqual([
    expect.stringContaining("::error file=a%2Cb%250A%0A%3A%3Anotice%3A%3A<b>|*x*.yaml,line=7,"),
    expect.stringMatching(/^::warning title=Highwater::The policy file is invalid/),
  ]);
  expect(text).not.toContain("##[");
  expect(readFileSync(summary, "utf8")).not.toMatch(/<b>|\*x\*|\n::/);
});

test("github: a message that starts with a tag is no command", ({ onTestFinished }) => {
  const before = process.env;
  process.env = { ...before, GITHUB_STEP_SUMMARY: "" };
  onTestFinished(() => {
    process.env = before;
  });
  const finding = { rule: "flap", level: "refuse", commit: "abc", file: "a.yaml", line: 1, message: "::notice::100%" };
  const log = formatCheckGithub({ verdict: "refuse", message: "refused", warnings: [], findings: [finding] });
  expect(commandsIn(log)).toEqual(["::error file=a.yaml,line=1,title=[flap]::\\u{3a}:notice::100%25"]);
});

test("gitlab: fingerprints are unique, and outlast moved lines and new commits", async () => {
  const repo = await branched(cart("2.0.0"));
  const reportOn = async (prefix) => {
    await repo.git(["reset", "-q", "--hard", "main"]);
    for (const tag of ["1.0.0", "2.0.0", "1.0.0"])
      await repo.commit(EAST, { "cart.yaml": prefix + cart(tag)["cart.yaml"] });
    const issues = JSON.parse((await check(repo, ["topic", "--format", "gitlab"])).stdout);
    return issues.filter((issue) => issue.check_name === "highwater/downgrade");
  };
  const first = await reportOn("");
  const fingerprints = first.map((issue) => issue.fingerprint);
  expect(first[0]).toMatchObject({ severity: "blocker", location: { path: "cart.yaml", lines: { begin: 7 } } });
  expect(new Set(fingerprints).size).toBe(2);
  expect((await reportOn("# note\n")).map((issue) => issue.fingerprint)).toEqual(fingerprints);
});

test("undecided looks like a pass in neither", async () => {
  const repo = await branched(cart("2.0.0"));
  const gitlab = await check(repo, ["missing", "--format", "gitlab"]);
  expect(JSON.parse(gitlab.stdout)).toMatchObject([{ check_name: "highwater/undecided", severity: "blocker" }]);
  const github = await check(repo, ["missing", "--format", "github"]);
  expect(github.stdout).toContain("::error title=Highwater could not decide::");
  expect(readFileSync(github.summary, "utf8")).toContain("could not decide");
  expect([gitlab.status, github.status]).toEqual([2, 2]);
});

test("--merge judges only the outcome", async () => {
  const repo = await branched(cart("2.0.0"));
  for (const tag of ["1.0.0", "2.1.0"]) await repo.commit(EAST, cart(tag));
  expect((await check(repo, ["topic"])).status).toBe(1);
  expect((await check(repo, ["topic", "--merge"])).status).toBe(0);
});

test("--rollback-by weighs the labeller, not the pusher", async () => {
  const repo = await branched({ ...cart("2.0.0"), ".highwater.yaml": "rollbackBy: [oncall]\n" });
  await repo.commit(EAST, cart("1.0.0"));
  expect((await check(repo, ["topic", "--pusher", "flux", "--rollback-by", "oncall"])).status).toBe(0);
  const refused = await check(repo, ["topic", "--pusher", "oncall", "--rollback-by", "visitor"]);
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining("does not count: visitor") });
});

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parsePolicy } from "../../../service/core/policy-file/parse.ts";
import { readBasePolicy } from "../../../service/infra/policy/files.ts";
import { baseFile } from "../../support/base-policy.ts";
import { expectOneError, sideCommit } from "../../support/hook.ts";
import { highwater, scratch } from "../../support/process.ts";
import { cart, EAST, OPERATOR, Repo, SHIP_PINS, ship, WEST } from "../../support/repo.ts";

const BASE = ["--base-policy", baseFile(`\uFEFF${SHIP_PINS}fixed: [mode]\n`.replaceAll("\n", "\r\n"))];
const repo = await Repo.create();
await repo.past(OPERATOR, { ".highwater.yaml": "mode: warn\n" });
for (const tag of ["2.0.0", "1.0.0", "2.1.0"]) await repo.past(EAST, { ...ship(tag), ...cart("1.0.0") });
await sideCommit(repo, "stale", ship("1.5.0"), { who: WEST });
const inRepo = (...args) => highwater([...args, "-C", repo.work]);

test("check, replay and pins take the base policy's pins, and ignore the fixed key", async () => {
  expect((await inRepo("check", "main", "stale")).status).toBe(0);
  const checked = await inRepo("check", "main", "stale", ...BASE);
  expect(checked).toMatchObject({ status: 1, stdout: expect.stringContaining("[downgrade]") });
  expect(checked.stderr).toContain('line 1: "mode" is fixed by the base policy');
  const replayed = await inRepo("replay", "--format", "jsonl", ...BASE);
  expect(JSON.parse(replayed.stdout.split("\n")[0])).toMatchObject({ rule: "downgrade", level: "refuse", to: "1.0.0" });
  expect((await inRepo("pins", ...BASE)).stdout).toContain("acme/api");
});

test.each([
  ["check", "main", "stale"],
  ["replay"],
  ["pins"],
  ["explain", "cart"],
  ["compare", "abc1234", "def5678"],
  ["init", "--stdout"],
])("%s names the line of an invalid base policy", async (...command) => {
  const { status, text } = await inRepo(...command, "--base-policy", baseFile("\nhold: soon\n"));
  expect(text).toContain("line 2: hold must be");
  expect(status).toBe(2);
});

test("init drafts a file that changes nothing of the base policy", async () => {
  const path = baseFile("mode: warn\nkinds: {chart: enforce}\nautomation: [shipper]\n");
  const { stdout } = await inRepo("init", "--stdout", "--base-policy", path);
  expect(stdout).toContain("#   kinds.chart: enforce (the base policy)");
  expect(parsePolicy(stdout, readBasePolicy({ basePolicy: path })).policy.layers.own).toEqual({});
  expectOneError(await inRepo("init", "--stdout", "--mode", "warn", ...BASE), /fixes "mode" at enforce/);
});

test("validate checks both layers, and warns of ignored keys and of loopholes", async () => {
  const { status, stdout, stderr } = await inRepo("validate", ...BASE);
  expect({ status, stdout }).toEqual({
    status: 0,
    stdout: `${BASE[1]}: valid as a base policy\n.highwater.yaml: valid\n`,
  });
  expect(stderr).toContain('"ignore" is not fixed, so a repository can undo "mode"');
  expect(stderr).toContain('.highwater.yaml: line 1: "mode" is fixed');
});

test("validate takes a base policy by itself, but no fixed key in a repository's file", async () => {
  const folder = scratch("plain");
  for (const args of [BASE, [BASE[1]]]) {
    const result = await highwater(["validate", "-C", folder, ...args]);
    expect(result).toMatchObject({ status: 0, stderr: expect.stringContaining('"ignore" is not fixed') });
  }
  const bad = await highwater(["validate", "--base-policy", baseFile("\nfixed: [mood]\n")]);
  expect(bad).toMatchObject({ status: 1, stdout: expect.stringContaining("base.yaml:2: fixed[0] must be one of") });
  writeFileSync(join(folder, ".highwater.yaml"), readFileSync(BASE[1]));
  const own = await highwater(["validate", "-C", folder]);
  expect(own).toMatchObject({ status: 1, stdout: expect.stringContaining("belongs in a base policy") });
});

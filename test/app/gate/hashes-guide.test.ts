// The job in docs/guides/pipelines.md, run as it is printed.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { highwater, ROOT, run, scratch } from "../../support/process.ts";
import { cart, DECLARED, OPERATOR, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const script = /```sh\n(#!\/bin\/sh\n.*?)```/s.exec(readFileSync(join(ROOT, "docs/guides/pipelines.md"), "utf8"))[1];
const CI = { name: "ci", email: "ci@example.test" };
const source = await Repo.create();
const commits = [];
for (const version of "abcd") commits.push(await source.past(OPERATOR, { "main.js": version }));
await source.bypass();
const [first, older, newer, fixed] = commits;
const policy = `sources: [{repository: "${source.bare}"}]\n`;
const service = await Service.start({ args: ["--allow-source", source.bare] });

async function deploy(repo, tag, prepare) {
  const job = await repo.clone();
  await job.git(["config", "user.name", CI.name]);
  await job.git(["config", "user.email", CI.email]);
  prepare?.(job);
  const identity = { GIT_AUTHOR_NAME: CI.name, GIT_AUTHOR_EMAIL: CI.email };
  const env = { ...identity, IMAGE: "registry.example/shop/cart", TAG: tag, FILE: "cart.yaml" };
  return run("sh", ["-c", script], { cwd: job.work, env });
}

test("a late build succeeds and writes nothing, and a build that was rolled back fails", async () => {
  const repo = await Repo.guarded(service, cart(first), { policy });
  expect(await deploy(repo, newer)).toMatchObject({ status: 0 });
  expect(await deploy(repo, older)).toMatchObject({ status: 0, text: expect.stringContaining("deployed already") });
  expect(await repo.landed("cart.yaml")).toContain(newer);

  await repo.reset();
  await repo.accepts(OPERATOR, cart(first), DECLARED);
  expect(await deploy(repo, newer)).toMatchObject({ status: 1, text: expect.stringContaining("[hold]") });
  expect((await deploy(repo, fixed)).status).toBe(0);
  expect(await repo.landed("cart.yaml")).toContain(fixed);
});

test("a job that loses git's race starts again", async () => {
  const repo = await Repo.guarded(service, cart(first), { policy });
  await repo.commit(OPERATOR, { "README.md": "Another push" });
  const race = `#!/bin/sh\nrm "$0"\nenv -u GIT_INDEX_FILE git -C "${repo.work}" push -q origin HEAD:main\n`;
  const result = await deploy(repo, newer, ({ work }) =>
    writeFileSync(join(work, ".git/hooks/post-commit"), race, { mode: 0o755 }),
  );
  expect(result).toMatchObject({ status: 0, text: expect.stringContaining("fetch first") });
  expect(await repo.landed("cart.yaml")).toContain(newer);
});

test("replay tries a policy's sources on the history", async () => {
  const repo = await Repo.create();
  for (const tag of [first, newer, older]) await repo.past(CI, cart(tag));
  const file = join(scratch(), "policy.yaml");
  writeFileSync(file, policy);
  const { stdout } = await highwater(["replay", "-C", repo.work, "--policy", file, "--allow-source", source.bare]);
  expect(stdout).toContain("The gate would have refused 1 commit.");
});

test("a preview of a branch gives way to the default branch's next build, and a revert rolls that back", async () => {
  await source.git(["checkout", "-q", "-b", "topic"]);
  const preview = await source.past(OPERATOR, { "main.js": "preview" });
  await source.bypass("topic");
  const repo = await Repo.guarded(service, cart(first), { policy });
  for (const tag of [preview, newer, fixed]) await repo.accepts(CI, cart(tag));
  await repo.git(["revert", "--no-edit", "HEAD"]);
  await repo.pushPasses(OPERATOR);
  await repo.refuses("hold", CI, cart(fixed));
});

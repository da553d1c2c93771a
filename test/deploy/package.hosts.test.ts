import { cpSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, run, scratch } from "../support/process.ts";

const SLOW = 400_000;

async function mustRun(command, args, cwd) {
  const result = await run(command, args, { cwd, env: { NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS } });
  expect(result.status, result.text).toBe(0);
  return result.stdout;
}

/** The project's files in a repository of their own, so that building there leaves this checkout's dist alone. */
async function checkout() {
  const folder = scratch("checkout");
  const files = await mustRun("git", ["ls-files", "-z", "--cached"], ROOT);
  for (const file of files.split("\0").filter(Boolean)) cpSync(join(ROOT, file), join(folder, file));
  await mustRun("git", ["init", "-q"], folder);
  await mustRun("git", ["add", "-A"], folder);
  await mustRun("git", ["-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "-qm", "Copy"], folder);
  return folder;
}

async function expectWorkingInstallOf(source) {
  const project = join(scratch("user"), "project");
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), "{}");
  await mustRun("npm", ["install", "--no-audit", "--no-fund", "--prefer-offline", source], project);
  const highwater = join(project, "node_modules/.bin/highwater");
  expect(await mustRun(highwater, ["demo"], project)).toContain("[downgrade]");
  const policy = "node_modules/highwater/policies/warn-only.yaml";
  expect(await mustRun(highwater, ["validate", policy], project)).toContain("valid");
}

test(
  "the demo runs from a packed tarball",
  async () => {
    const folder = await checkout();
    await mustRun("npm", ["ci", "--no-audit", "--no-fund", "--prefer-offline", "--ignore-scripts"], folder);
    await mustRun("npm", ["pack"], folder);
    const tarball = readdirSync(folder).find((name) => name.endsWith(".tgz"));
    await expectWorkingInstallOf(join(folder, tarball));
  },
  SLOW,
);

test(
  "the demo runs from an install out of git",
  async () => expectWorkingInstallOf(`git+file://${await checkout()}`),
  SLOW,
);

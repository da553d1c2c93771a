import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { moveTo } from "../../cli/setup/plain-support.ts";
import { expectOneError, tokenOf, withoutLines, withTags } from "../../support/hook.ts";
import { eventually, highwater, run, scratch } from "../../support/process.ts";
import { cart, EAST, OPERATOR } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { Api } from "../api/support.ts";

const service = await Service.start();
const guarded = (name) => withTags(service, ["1.0.0", "1.2.0"], { policy: "window: off", install: ["--name", name] });
const isRead = ({ bare }) =>
  eventually("the service has read it", async () => (await highwater(["doctor", bare])).stdout.includes("Up to date"));

/** Copies the bare repository with its hook and token, and gives a clone of the copy. */
async function copyOf(repo) {
  const bare = join(scratch("copy"), "a copy.git");
  await run("cp", ["-a", repo.bare, bare]);
  const copy = Object.assign(await repo.clone(), { bare });
  await copy.git(["remote", "set-url", "origin", bare]);
  return copy;
}

test.concurrent("a copy is told what to do, and changes nothing of its original", async () => {
  const repo = await guarded("copied");
  const copy = await copyOf(repo);
  // A new token for the original does not hide it.
  expect((await repo.install()).status).toBe(0);
  expect(await copy.refuses("undecided", EAST, cart("9.0.0"))).toMatch(/a copy of .*fleet\.git.*"highwater install"/);
  await copy.commit(EAST, cart("9.0.0"));
  await copy.bypass();
  expectOneError(await highwater(["sync", copy.bare]), /a copy of/);
  for (const args of [
    ["--name", "copied"],
    ["--token", tokenOf(repo)],
  ]) {
    expectOneError(await copy.install(args), /a copy of/);
  }
  expect(await highwater(["uninstall", copy.bare])).toMatchObject({ status: 0, stderr: "" });
  const api = await Api.of(service, "--repository", "copied");
  expect(await api.list("/repositories")).toMatchObject([{ guarded: true }]);
  await repo.accepts(EAST, cart("1.3.0"));
});

test.concurrent("install gives a copy a name and floors of its own", async () => {
  const repo = await guarded("forked");
  const copy = await copyOf(repo);
  expect((await copy.install()).stderr).toContain('is a copy of "forked"');
  await copy.refuses("downgrade", EAST, cart("1.1.0"));
  await copy.accepts(EAST, cart("9.0.0"));
  await isRead(copy);
  await repo.accepts(EAST, cart("1.3.0"));
});

test.concurrent("a copy whose hook does not look for the original cannot lock it out", async () => {
  const repo = await guarded("unseen");
  const copy = await copyOf(repo);
  withoutLines(copy, "original");
  await copy.accepts(OPERATOR, { "README.md": "copy" });
  await isRead(copy);
  await repo.accepts(EAST, cart("1.3.0"));
  await isRead(repo);
  expect(await copy.refuses("undecided", EAST, cart("9.0.0"))).toContain("If it is a copy");
  await repo.accepts(EAST, cart("1.4.0"));
});

test.concurrent("an older backup works at a new path after install, under the floors that it lacks", async () => {
  const repo = await guarded("restored");
  const backup = await copyOf(repo);
  await repo.accepts(EAST, cart("1.4.0"));
  await isRead(repo);
  rmSync(repo.bare, { recursive: true });
  expect(await backup.refuses("undecided", EAST, cart("1.5.0"))).toMatch(/restored.*"highwater install"/);
  expect((await backup.install()).stdout).toContain('as "restored"');
  await backup.refuses("downgrade", EAST, cart("1.3.0"));
  await backup.accepts(EAST, cart("1.5.0"));
});

test.concurrent("a restored repository is known by its first commit if it has moved on since", async () => {
  const repo = await guarded("diverged");
  const backup = await copyOf(repo);
  await repo.accepts(EAST, cart("1.4.0"));
  await isRead(repo);
  await highwater(["uninstall", repo.bare]);
  await backup.commit(OPERATOR, { "README.md": "restored" });
  await backup.bypass();
  expect((await backup.install()).stdout).toContain('as "diverged"');
  await backup.accepts(EAST, cart("1.5.0"));
});

test.concurrent("a move works, also with a link or another repository left at the old path", async () => {
  const repo = await guarded("moved");
  const [first, second] = [repo.bare, join(scratch("moved"), "second.git")];
  await moveTo(repo, second);
  symlinkSync(second, first);
  await repo.accepts(EAST, cart("1.3.0"));
  await isRead(repo);
  await moveTo(repo, join(scratch("moved"), "third.git"));
  await run("git", ["init", "-q", "--bare", second]);
  await repo.refuses("downgrade", EAST, cart("1.2.0"));
  rmSync(first);
  await run("cp", ["-a", repo.bare, first]);
  expectOneError(await highwater(["sync", first]), /a copy of .*third\.git/);
});

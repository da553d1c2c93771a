import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { expectOneError, standIn, writeScript } from "../../support/hook.ts";
import { highwater, scratch } from "../../support/process.ts";
import { cart, OPERATOR } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { installAll, published, snapshot } from "./plain-support.ts";

let service: Service;
beforeAll(async () => {
  service = await Service.start();
});

const POLICY = "mode: enforce";

test.each([undefined, "false", "true"])("uninstall restores every byte, with push options %s", async (value) => {
  const repo = await published(service);
  if (value) await repo.bareGit("config", "receive.advertisePushOptions", value);
  writeScript(join(repo.bare, "hooks/pre-receive"), "exit 0");
  writeScript(join(repo.bare, "hooks/pre-receive.d/lint"), "exit 0");
  const before = snapshot(repo.bare);
  for (const _ of [1, 2]) expect((await repo.install()).status).toBe(0);
  await repo.refuses("downgrade", OPERATOR, cart("1.1.0"));
  expect((await highwater(["uninstall", repo.bare])).status).toBe(0);
  expect(snapshot(repo.bare)).toEqual(before);
});

test("hooks that were there still run, and their refusal stands", async () => {
  const repo = await published(service);
  writeScript(join(repo.bare, "hooks/pre-receive"), '[ ! -e frozen ] || { echo "[freeze]"; exit 1; }');
  writeScript(join(repo.bare, "hooks/post-receive"), "echo deployed");
  for (const _ of [1, 2]) await repo.install();
  expect(await repo.accepts(OPERATOR, cart("1.3.0"))).toContain("deployed");
  writeFileSync(join(repo.bare, "frozen"), "");
  await repo.refuses("freeze", OPERATOR, cart("1.4.0"));
});

test("--all guards those that opt in, and leaves one that was installed by name alone", async () => {
  const root = scratch("host");
  const named = await published(service, { at: join(root, "a.git"), tag: "5.0.0" });
  const optedIn = await published(service, { at: join(root, "b.git"), policy: POLICY });
  const other = await published(service, { at: join(root, "c.git") });
  await named.install();
  const before = snapshot(root);
  await installAll(service, root, "--name", "fleet");
  expect((await installAll(service, root)).stdout).toContain('as "fleet"');
  expect((await highwater(["sync", root, "--all"])).stdout).toMatch(/^a +main.*\nb +main.*\n$/);
  expect((await highwater(["uninstall", root, "--all"])).stdout).toContain("a.git was installed by name");
  expect(snapshot(root)).toEqual(before);
  await named.refuses("downgrade", OPERATOR, cart("1.1.0"));

  await installAll(service, root, "--name", "fleet");
  await optedIn.refuses("downgrade", OPERATOR, cart("1.1.0"));
  await other.accepts(OPERATOR, cart("1.1.0"));
  await other.accepts(OPERATOR, { ".highwater.yaml": POLICY });
  await other.refuses("downgrade", OPERATOR, cart("1.0.0"));
});

/** Root writes whatever the mode says, but not into a file. */
function blockHooks({ bare }) {
  if (process.getuid() !== 0) return chmodSync(join(bare, "hooks"), 0o555);
  rmSync(join(bare, "hooks"), { recursive: true });
  writeFileSync(join(bare, "hooks"), "");
}

test.concurrent.each([
  ["a wrong URL", async () => ["--url", await standIn((response) => response.writeHead(404).end())], /HTTP 404/],
  ["a wrong token", async () => ["--token", `${await service.token("--host", "wrong")}x`], /token is damaged/],
  ["an unwritable hooks folder", async (repo) => blockHooks(repo), /Cannot write .*b\.git\/hooks/],
  ["core.hooksPath", (repo) => repo.bareGit("config", "core.hooksPath", repo.root), /core\.hooksPath/],
])("%s leaves nothing half installed", async (_, spoil, cause) => {
  const root = scratch("host");
  const first = await published(service, { at: join(root, "a.git"), policy: POLICY });
  writeScript(join(first.bare, "hooks/pre-receive"), "exit 0");
  const repo = await published(service, { at: join(root, "b.git"), policy: POLICY });
  const args = (await spoil(repo)) || [];
  const before = snapshot(root);
  const results = [await repo.install(args), await installAll(service, root, ...args)];
  const after = snapshot(root);
  chmodSync(join(repo.bare, "hooks"), 0o755);
  for (const result of results) expectOneError(result, cause);
  expect(after).toEqual(before);
});

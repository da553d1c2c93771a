import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { highwater } from "../../support/process.ts";
import { cart, EAST, OPERATOR, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const service = await Service.start();

function link(repo, path, target) {
  rmSync(join(repo.work, path), { recursive: true, force: true });
  symlinkSync(target, join(repo.work, path));
}

test.each([
  ["a manifest", "prod/cart.yaml", "../old/cart.yaml", "it is now a symbolic link"],
  ["an env file", "prod/.env", "../old/.env", "it is now a symbolic link"],
  ["a folder", "prod", "old", "prod is now a symbolic link"],
])("%s with pins that becomes a link is unreadable", async (_, path, target, cause) => {
  const files = (folder, tag) => ({ ...cart(tag, `${folder}/cart.yaml`), [`${folder}/.env`]: `WEB_TAG=${tag}\n` });
  const repo = await Repo.guarded(service, { ...files("old", "1.0.0"), ...files("prod", "2.0.0") });
  link(repo, path, target);
  expect(await repo.refuses("unreadable", EAST, {})).toContain(cause);
});

test("a link in place of a file with no pins passes in silence", async () => {
  const repo = await Repo.guarded(service, { ...cart("1.0.0"), "notes.yaml": "a: b\n" });
  link(repo, "notes.yaml", "cart.yaml");
  expect(await repo.accepts(EAST, {})).not.toContain("remote:");
});

test("a policy file may not become a link, and validate says why", async () => {
  const repo = await Repo.guarded(service, { ...cart("1.0.0"), "lax.yaml": "mode: warn\n" }, { policy: "hold: 1h\n" });
  link(repo, ".highwater.yaml", "lax.yaml");
  const validated = await highwater(["validate", "-C", repo.work]);
  expect([validated.status, validated.text]).toEqual([1, expect.stringContaining("symbolic link")]);
  expect(await repo.refuses("policy", OPERATOR, {})).toContain("symbolic link");
});

test("a policy that was a link from the start draws a warning until it is deleted", async () => {
  const repo = await Repo.create(service);
  link(repo, ".highwater.yaml", "lax.yaml");
  await repo.past(OPERATOR, { ...cart("2.0.0"), "lax.yaml": "mode: warn\n" });
  await repo.guard();
  expect(await repo.refuses("downgrade", EAST, cart("1.0.0"))).toContain("symbolic link");
  await repo.accepts(OPERATOR, { ".highwater.yaml": null });
  expect(await repo.accepts(EAST, cart("3.0.0"))).not.toContain("[policy]");
});

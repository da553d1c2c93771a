import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Api } from "../../server/api/support.ts";
import { serviceWithBase } from "../../support/base-policy.ts";
import { expectOneError } from "../../support/hook.ts";
import { eventually, highwater, scratch } from "../../support/process.ts";
import { cart, EAST, OPERATOR, WEST } from "../../support/repo.ts";
import { doctorSays, installAll, published } from "./plain-support.ts";

const service = await serviceWithBase("hold: 2d\n");

test("--every guards repositories that have no policy file or lose it, until --reset", async () => {
  const root = scratch("host");
  const bare = await published(service, { at: join(root, "bare.git") });
  const filed = await published(service, { at: join(root, "filed.git"), policy: "window: off" });
  expect((await installAll(service, root, "--every", "--name", "every")).text).toContain("All are guarded");
  await bare.refuses("downgrade", WEST, cart("1.1.0"));
  expect(await filed.accepts(OPERATOR, { ".highwater.yaml": null })).not.toContain("no longer guarded");
  await filed.refuses("downgrade", WEST, cart("1.1.0"));
  expect(await doctorSays(bare, "policy")).toEqual(["ok No file, so the base policy holds. "]);

  expect((await installAll(service, root)).text).toContain("Kept from the last install: --every.");
  await bare.refuses("downgrade", WEST, cart("1.1.0"));

  expect((await installAll(service, root, "--reset")).stderr).toContain(
    "bare has no .highwater.yaml, and is no longer",
  );
  const api = await Api.of(service, "--host", "every");
  await eventually("both are shown as unguarded", async () => {
    return (await api.list("/repositories")).filter(({ guarded }) => !guarded).length === 2;
  });
  await bare.accepts(EAST, cart("1.1.0"));
});

test("a repository with its own hook is not listed a second time", async () => {
  const root = scratch("host");
  const [own] = await Promise.all(
    ["own", "other"].map((name) => published(service, { at: join(root, `${name}.git`) })),
  );
  await own.install();
  expect((await installAll(service, root, "--every", "--name", "mixed")).stdout).toContain("own  keeps its own hook");
  expect(await (await Api.of(service, "--host", "mixed")).list("/repositories")).toMatchObject([{ title: "other" }]);
});

test("in an outage, --every lets a branch pass only once the hook has heard that it is unguarded", async () => {
  const own = await serviceWithBase("branches: [prod]\n");
  const root = scratch("host");
  const [known, fresh] = await Promise.all(["a", "b"].map((name) => published(own, { at: join(root, `${name}.git`) })));
  await installAll(own, root, "--every", "--name", "outage");
  rmSync(join(fresh.bare, "highwater-branches"));
  await own.kill();
  await known.accepts(EAST, cart("1.1.0"), { push: ["HEAD:feature"] });
  for (const repo of [known, fresh]) await repo.refuses("undecided", EAST, cart("1.0.0"), { push: ["HEAD:prod"] });
});

test("--every is an error for one repository", async () => {
  const repo = await published(service);
  expectOneError(await repo.install(["--every"]), /--every is for a whole server/);
  const flags = ["--url", service.url, "--data", service.data, "--out", join(repo.root, "hooks.tar"), "--every"];
  expectOneError(await highwater(["bundle", "--host", "gitlab", ...flags]), /--every is for a whole server/);
});

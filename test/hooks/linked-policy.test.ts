import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { installAll, published } from "../cli/setup/plain-support.ts";
import { Api } from "../server/api/support.ts";
import { configure, standIn } from "../support/hook.ts";
import { highwater, scratch } from "../support/process.ts";
import { cart, EAST, OPERATOR } from "../support/repo.ts";
import { Service } from "../support/service.ts";

const service = await Service.start();

test("a policy file that becomes a link still opts in, is reported, and leaves the last valid one in force", async () => {
  const root = scratch("host");
  const repo = await published(service, { at: join(root, "fleet.git"), policy: "branches: [prod]" });
  await repo.commit(OPERATOR, { ".highwater.yaml": null, "config/policy.yaml": "mode: warn" });
  symlinkSync("config/policy.yaml", join(repo.work, ".highwater.yaml"));
  await repo.git(["add", "-A"]);
  await repo.git(["commit", "-q", "--amend", "--no-edit"]);
  await repo.pushPasses(OPERATOR);
  expect((await installAll(service, root)).stdout).toMatch(/1 so far.*symbolic link/s);

  expect(await repo.accepts(EAST, cart("1.3.0"))).toMatch(/\[policy\] .*symbolic link/);
  await repo.refuses("downgrade", EAST, cart("1.1.0"));
  expect((await highwater(["doctor", repo.bare])).stdout).toMatch(/fail +policy .*symbolic link/);
  expect(await (await Api.of(service)).list("/repositories")).toMatchObject([{ guarded: true }]);

  configure(repo, { url: await standIn((response) => response.destroy()) });
  await repo.refuses("undecided", EAST, cart("1.1.0"), { push: ["HEAD:refs/heads/prod"] });
  await repo.accepts(EAST, cart("1.1.0"), { push: ["HEAD:refs/heads/topic"] });
});

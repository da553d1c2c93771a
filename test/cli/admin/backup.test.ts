import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectOneError } from "../../support/hook.ts";
import { highwater, scratch } from "../../support/process.ts";
import { cart, EAST, OPERATOR, Repo, search } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

test("a running service's backup has what git lacks, and catches up with later pushes", async () => {
  const service = await Service.start();
  const repo = await Repo.guarded(service, { ...cart("1.2.0"), ...search("2.0.0") });
  await repo.accepts(OPERATOR, cart("1.1.0"), { push: ["-o", "rollback=it crashes", "HEAD"] });
  await repo.refuses("hold", EAST, cart("1.2.0"));
  const folder = join(scratch(), "backup");
  expect(await highwater(["backup", folder, "--data", service.data])).toMatchObject({ status: 0 });
  expect([readdirSync(folder), statSync(folder).mode & 0o777]).toEqual([["highwater.db", "secret"], 0o700]);
  expectOneError(await highwater(["backup", folder, "--data", service.data]), /exists/);
  await repo.accepts(OPERATOR, search("2.5.0"));

  await service.kill();
  rmSync(service.data, { recursive: true });
  service.data = folder;
  await service.boot();
  expect((await highwater(["log", "--data", folder, "--rule", "hold"])).stdout).toContain("flux-east");
  await repo.refuses("hold", EAST, cart("1.2.0"));
  await repo.refuses("downgrade", EAST, search("2.4.0"));
  await repo.accepts(OPERATOR, search("2.6.0"));
});

test("backup refuses a wrong folder and PostgreSQL, and writes nothing", async () => {
  const empty = scratch();
  const backup = (...args) => highwater(["backup", join(empty, "backup"), ...args]);
  expectOneError(await backup("--data", empty), /Found no database/);
  expectOneError(await backup("--database", "postgres://"), /pg_dump/);
  expect(readdirSync(empty)).toEqual([]);
});

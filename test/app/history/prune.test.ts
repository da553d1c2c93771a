import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { collectGarbage } from "../../../service/infra/git/compact.ts";
import { Mirror } from "../../../service/infra/git/mirror.ts";
import { MissingObjects, Repository } from "../../../service/infra/git/repository.ts";
import { eventually, run } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, Repo, search } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const kibIn = async (path) => Number.parseInt((await run("du", ["-sk", path])).stdout, 10);
const isPacked = async (objects) => (await run("ls", [objects])).stdout === "pack\n";

test.each(["sha1", "sha256"])("refused pushes leave the disk, and the floors stay (%s)", async (format) => {
  const service = await Service.start();
  const repo = await Repo.guarded(service, [cart("1.0.0"), search("1.0.0"), cart("2.0.0")], { format });
  const root = join(service.data, "mirrors");
  const mirror = join(root, readdirSync(root)[0]);
  const before = await kibIn(root);
  for (let index = 0; index < 4; index++) {
    await repo.refuses("downgrade", EAST, { ...cart(`1.${index}.0`), "noise.bin": randomBytes(400_000) });
  }
  expect(await kibIn(root)).toBeGreaterThan(before + 1500);
  const leftovers = [`${mirror}.new-abcdef`, join(mirror, "objects/pack/tmp_pack_abcdef")];
  mkdirSync(leftovers[0]);
  utimesSync(leftovers[0], 0, 0);
  writeFileSync(leftovers[1], "cut off");

  await service.kill();
  service.args = ["--prune-every", "1s"];
  await service.boot();
  const pruned = () => eventually("it is pruned", () => isPacked(join(mirror, "objects")));
  await pruned();
  await eventually("the disk is freed", async () => (await kibIn(root)) <= before);
  expect(leftovers.filter(existsSync)).toEqual([]);
  expect(await repo.git(["--git-dir", mirror, "show", `${await repo.git(["rev-parse", "HEAD"])}:cart.yaml`])).toContain(
    "2.0.0",
  );

  await repo.refuses("downgrade", EAST, cart("1.9.0"));
  await repo.git(["checkout", "-q", "-b", "side", "HEAD~1"]);
  await repo.commit(EAST, search("1.1.0"));
  await repo.git(["checkout", "-q", "main"]);
  await repo.git(["merge", "-q", "--no-edit", "side"]);
  await repo.pushPasses(EAST);
  await pruned();
  await repo.git(["reset", "-q", "--hard", "HEAD~2"]);
  await repo.pushFails("downgrade", EAST, ["-f", "HEAD"]);
  await repo.git(["commit", "-q", "--amend", "-m", "Reword"]);
  await repo.pushPasses(OPERATOR, ["-f", "HEAD"]);
  await repo.refuses("downgrade", EAST, search("1.0.0"));
  expect(service.log).not.toMatch(/could not prune|discarding/);
});

test("pushes that race with pruning are decided, also on a mirror that lacks history", async () => {
  const service = await Service.start({ args: ["--prune-every", "1s"] });
  const repo = await Repo.guarded(service, [cart("0.1.0"), cart("0.2.0"), cart("1.0.0")]);
  await service.kill();
  rmSync(join(service.data, "mirrors"), { recursive: true });
  await service.boot();
  for (let minor = 1; minor <= 8; minor++) {
    await repo.accepts(EAST, cart(`1.${minor}.0`));
    await repo.refuses("downgrade", EAST, cart(`1.${minor - 1}.0`));
  }
  await repo.accepts(OPERATOR, cart("1.0.0"), DECLARED);
  expect(service.log).not.toMatch(/could not prune|discarding/);
});

test("a gap in a mirror's history does not make old commits part of a merge", async () => {
  const repo = await Repo.create(undefined);
  const old = await repo.commit(OPERATOR, cart("1.0.0"), DECLARED);
  const gap = await repo.commit(EAST, cart("2.0.0"));
  const base = await repo.commit(EAST, cart("3.0.0"));
  const side = await repo.git(["commit-tree", "-m", "Side", "-p", old, `${old}^{tree}`]);
  const merge = await repo.git(["commit-tree", "-m", "Merge", "-p", base, "-p", side, `${old}^{tree}`]);
  const repository = new Repository(join(repo.work, ".git"));
  expect([...(await repository.graph(merge, [base])).keys()]).toEqual([side, merge]);
  rmSync(join(repository.gitDir, "objects", gap.slice(0, 2), gap.slice(2)));
  await expect(repository.graph(merge, [base])).rejects.toThrow(MissingObjects);
});

test("a clone loses old objects that no ref reaches, and keeps new ones", async () => {
  const repo = await Repo.create(undefined);
  await repo.commit(OPERATOR, cart("1.0.0"));
  await repo.pushPasses(OPERATOR);
  const inClone = (args, input) => repo.git(["--git-dir", repo.bare, ...args], OPERATOR, { input });
  const blobs = [];
  for (let index = 0; index < 12; index++) {
    blobs.push(await inClone(["hash-object", "-w", "--stdin"], `blob ${index}`));
    const pack = await inClone(["pack-objects", "-q", join(repo.bare, "objects/pack/pack")], `${blobs[index]}\n`);
    if (index === 0) utimesSync(join(repo.bare, `objects/pack/pack-${pack}.pack`), 1, 1);
  }
  await inClone(["prune-packed"]);
  await collectGarbage(new Mirror(repo.bare, "sha1"));
  const found = await inClone(["cat-file", "--batch-check=%(objecttype)"], `${blobs[0]}\n${blobs[1]}\nmain\n`);
  expect(found.split("\n")).toEqual([`${blobs[0]} missing`, "blob", "commit"]);
});

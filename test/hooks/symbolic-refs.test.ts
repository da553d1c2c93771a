import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EAST as FLUX, INTAKE, landing, shop, waitFor } from "../app/autocommit/support.ts";
import { Api } from "../server/api/support.ts";
import { configure, standIn, withTags, writeScript } from "../support/hook.ts";
import { baseEnv, eventually, run } from "../support/process.ts";
import { cart, EAST, OPERATOR } from "../support/repo.ts";
import { Service } from "../support/service.ts";

const service = await Service.start();
const to = (ref) => ({ push: [`HEAD:${ref}`] });
const alias = (repo, name, target) => repo.bareGit("symbolic-ref", name, target);

test.concurrent("every kind of alias for a guarded branch is that branch", async () => {
  const repo = await withTags(service, ["2.0.0"]);
  await alias(repo, "refs/heads/live", "refs/heads/main");
  await alias(repo, "refs/env/prod", "refs/heads/live");
  await alias(repo, "refs/heads/chain", "refs/env/prod");
  await alias(repo, "refs/heads/current", "HEAD");
  symlinkSync("refs/heads/main", join(repo.bare, "refs/heads/link"));
  await repo.bareGit("pack-refs", "--all");
  for (const ref of ["refs/heads/live", "refs/env/prod", "refs/heads/chain", "refs/heads/current", "refs/heads/link"]) {
    expect(await repo.refuses("downgrade", EAST, cart("1.0.0"), to(ref))).toContain("refs/heads/main");
  }
  configure(repo, { url: await standIn((response) => response.destroy()) });
  await repo.refuses("undecided", EAST, cart("1.0.0"), to("live"));
});

test.concurrent("an alias gets no ledger, and a push to both names is one push", async () => {
  const repo = await withTags(service, ["2.0.0"], { policy: 'branches: ["*"]', install: ["--name", "both"] });
  await alias(repo, "refs/heads/master", "refs/heads/main");
  await repo.accepts(EAST, cart("2.1.0"), { push: ["HEAD:main", "HEAD:master"] });
  await repo.accepts(EAST, cart("2.2.0"), to("master"));
  const api = await Api.of(service, "--repository", "both");
  await eventually("it lands", async () => (await api.list("/pins")).some(({ tag }) => tag === "2.2.0"));
  expect((await api.list("/decisions")).map(({ branch }) => branch)).toEqual(["main", "main"]);
  expect((await api.list("/repositories"))[0].branches.map(({ name }) => name)).toEqual(["main"]);
});

test.concurrent("a HEAD that names an alias makes its branch the default", async () => {
  const repo = await withTags(service, ["2.0.0"]);
  await repo.bareGit("branch", "trunk", "main");
  await alias(repo, "refs/heads/default", "refs/heads/trunk");
  await alias(repo, "HEAD", "refs/heads/default");
  await repo.refuses("downgrade", EAST, cart("1.0.0"), to("trunk"));
});

test.concurrent("a branch that is deleted and made again through an alias keeps its floor", async () => {
  const repo = await withTags(service, ["1.0.0"], { policy: "branches: [prod]" });
  await repo.pushPasses(EAST, ["HEAD:refs/heads/prod"]);
  await alias(repo, "refs/heads/live", "refs/heads/prod");
  await repo.commit(EAST, cart("2.0.0"));
  // Only the deletion tells the service where the branch stood.
  await repo.bypass("prod");
  await repo.pushPasses(OPERATOR, [":live"]);
  expect(await repo.bareGit("branch", "--list", "prod")).toBe("");
  await repo.reset();
  await repo.refuses("downgrade", EAST, cart("1.5.0"), to("refs/heads/live"));
});

test.concurrent("a push to an alias for an intake branch lands", async () => {
  const repo = await landing(service, shop({ cart: "1.0.0" }), INTAKE("1s"));
  await alias(repo, "refs/heads/updates", "refs/heads/intake/east");
  await repo.accepts(FLUX, shop({ cart: "1.1.0" }), to("refs/heads/updates"));
  await waitFor(repo, "shop.yaml", "1.1.0");
});

test.concurrent("looking for aliases starts no git", async () => {
  const repo = await withTags(service, ["2.0.0"]);
  const [bin, calls] = [join(repo.root, "bin"), join(repo.root, "calls")];
  const git = (await run("sh", ["-c", "command -v git"])).stdout.trim();
  writeScript(join(bin, "git"), `echo "$1" >>'${calls}'\nexec '${git}' "$@"`);
  const [old, tip] = [await repo.git(["rev-parse", "HEAD"]), await repo.commit(EAST, cart("2.1.0"))];
  await repo.bypass("topic");
  await alias(repo, "refs/heads/live", "refs/heads/main");
  const env = { GIT_DIR: ".", PATH: `${bin}:${baseEnv.PATH}` };
  const input = `${old} ${tip} refs/heads/live\n`;
  expect((await run("sh", ["hooks/pre-receive"], { cwd: repo.bare, env, input })).status).toBe(0);
  expect(readFileSync(calls, "utf8")).toBe("for-each-ref\npack-objects\n");
});

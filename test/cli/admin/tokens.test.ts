import { join } from "node:path";
import jwt from "jsonwebtoken";
import { describe, expect, test } from "vitest";
import { readSecret } from "../../../service/infra/auth/secret.ts";
import { mintToken, peekToken } from "../../../service/infra/auth/tokens.ts";
import { post, prod } from "../../app/actions/support.ts";
import { Api, SPEC } from "../../server/api/support.ts";
import { ask } from "../../server/web/support.ts";
import { configure, expectOneError, tokenOf } from "../../support/hook.ts";
import { eventually, highwater, scratch } from "../../support/process.ts";
import { EAST, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const service = await Service.start({ args: ["--private-metrics"] });
const secret = readSecret(service);
const repos = {};
for (const name of ["git01/ops/fleet", "git01/ops/shop", "git01/lab/shop"]) {
  repos[name] = await Repo.guarded(service, prod("1.2.0"), { install: ["--name", name] });
  await repos[name].refuses("downgrade", EAST, prod("1.1.0"));
}

const run = (...args) => highwater(["token", "--data", service.data, ...args]);
const listed = async () => JSON.parse(await service.token("--list", "--format", "json"));
const entryOf = async (token) => (await listed()).find(({ id }) => id === peekToken(token).id);
const clientOf = (token) => Object.assign(new Api(), { service, token });
const seenBy = async (token) => (await clientOf(token).list("/repositories")).map(({ name }) => name);
/** As the first release signed them. */
const released = (claims) => jwt.sign(claims, secret, { audience: "highwater", jwtid: crypto.randomUUID() });

describe("the list", () => {
  test("has what token, install and bundle minted, and no token itself", async () => {
    const token = await service.token(
      "--role",
      "viewer",
      "--user",
      "night-shift",
      "--repository",
      "ops/*",
      "--expires",
      "1d",
    );
    const out = join(scratch(), "hook.sh");
    await highwater(["bundle", "--host", "ghes", "--url", service.url, "--data", service.data, "--out", out]);
    const entry = await entryOf(token);
    expect(entry).toMatchObject({
      user: "night-shift",
      role: "viewer",
      scope: { glob: "ops/*", repository: null },
      revoked: null,
    });
    expect(Date.parse(entry.expires) - Date.parse(entry.made)).toBe(86_400_000);
    expect(await entryOf(tokenOf(repos["git01/ops/fleet"]))).toMatchObject({
      scope: { repository: "git01/ops/fleet" },
    });
    const text = await service.token("--list");
    expect(text).toMatch(new RegExp(`${entry.id} +night-shift +viewer +repositories that fit ops/\\*`));
    expect(text).toMatch(/hook +the host github-enterprise .* never/);
    expect(text + JSON.stringify(await listed())).not.toContain(token.split(".")[2]);
  });

  test("gains other tokens once they are used, but not those that commands mint for themselves", async () => {
    const before = (await listed()).length;
    await highwater(["status", "--url", service.url, "--data", service.data]);
    const viewer = (
      await highwater(["token", "--secret-file", join(service.data, "secret"), "--role", "viewer"])
    ).stdout.trim();
    const hook = released({ role: "hook", repository: "git01/ops/shop" });
    expect(await entryOf(viewer)).toBeUndefined();
    await seenBy(viewer);
    configure(repos["git01/ops/shop"], { token: hook });
    await repos["git01/ops/shop"].accepts(EAST, prod("1.3.0"));
    await eventually("both are listed", async () => (await entryOf(viewer)) && entryOf(hook));
    expect(await listed()).toHaveLength(before + 2);
  });

  test("shows a revocation, and one of an id that it lacks says so and still holds", async () => {
    const [known, unknown] = [await service.token("--role", "viewer"), released({ role: "viewer" })];
    const revoke = (token) => service.token("--revoke", peekToken(token).id);
    expect(await revoke(known)).toMatch(/^Revoked token/);
    expect(await revoke(known)).toContain("already revoked");
    expect((await entryOf(known)).revoked).toEqual(expect.any(String));
    expect(await revoke(unknown)).toContain("is not on the list");
    expect((await clientOf(unknown).request("/status")).status).toBe(401);
  });

  test("needs a database, and takes no other flags", async () => {
    expectOneError(await highwater(["token", "--list", "--data", scratch()]), /Found no database/);
    expectOneError(await run("--format", "json"), /only for --list/);
    expect(await run("--list", "--user", "oncall")).toMatchObject({ status: 2, stdout: "" });
  });
});

describe("minting", () => {
  const mint = (...args) => run("--role", "viewer", ...args);

  test("resolves a short name, and lists what an ambiguous one fits", async () => {
    const { stdout, stderr } = await mint("--repository", "fleet");
    expect([await seenBy(stdout.trim()), stderr]).toEqual([
      ["git01/ops/fleet"],
      "This token is for git01/ops/fleet.\n",
    ]);
    expectOneError(await mint("--repository", "shop"), /lab\/shop.*ops\/shop/);
    expectOneError(await mint("--repository", "ops/*,lab/*"), /a comma/);
  });

  test("takes a hook's name as it is", async () => {
    for (const name of ["fleet", "ops/*"]) {
      expect(peekToken(await service.token("--repository", name))).toMatchObject({ repository: name, isGlob: false });
    }
  });

  test.each([
    ["--repository", "flet"],
    ["--repository", "dev/*"],
    ["--host", "gitae"],
  ])("warns of %s %s, and nothing then looks as if all is well", async (flag, name) => {
    const { stdout, stderr } = await mint(flag, name);
    expect(stderr).toMatch(/warning: No repository/);
    const token = stdout.trim();
    const status = (...args) => highwater(["status", "--url", service.url, "--token", token, ...args]);
    expect((await status()).stdout).toMatch(/^This token sees no repository[^\n]+\n$/);
    expect((await status("--format", "json")).stderr).toContain(name);
    expect((await clientOf(token).get("/status")).repositoryCount).toBe(0);
    for (const path of ["/", "/decisions", "/pins", "/repositories"]) {
      const { text } = await ask(service.url + path, { token });
      expect(text).toContain("You can see no repository");
      expect(text).not.toMatch(/Nothing needs attention|No repository is guarded/);
    }
  });

  test("says so when it cannot look a name up", async () => {
    const args = ["--secret-file", join(service.data, "secret"), "--role", "viewer", "--repository", "fleet"];
    expect((await highwater(["token", ...args])).stderr).toContain('Could not look up "fleet"');
  });
});

describe("a glob", async () => {
  const token = await service.token("--role", "admin", "--repository", "ops/*");
  const everything = await Api.of(service);
  const lock = (repository, by = token) =>
    post(service, by, "lock", { repository, target: "envs", reason: "incident" });
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };

  test("holds for actions", async () => {
    expect([(await lock("git01/lab/shop")).status, (await lock("shop")).body.repository]).toEqual([
      404,
      "git01/ops/shop",
    ]);
    const [{ id }] = await everything.list("/decisions", { repository: "lab/shop" });
    expect((await post(service, token, "allow", { decision: id, reason: "incident" })).status).toBe(404);
  });

  test("holds on every list and page", async () => {
    expect((await lock("lab/shop", mintToken(secret, { role: "operator" }))).status).toBe(200);
    const [pin] = await everything.filled("/pins", { repository: "lab/shop" });
    const [decision] = await everything.list("/decisions", { repository: "lab/shop" });
    expect(await seenBy(token)).toEqual(["git01/ops/fleet", "git01/ops/shop"]);
    const lists = Object.keys(SPEC.paths).filter((path) => SPEC.paths[path].get && /^\/[\w-]+$/.test(path));
    expect(lists).toEqual(expect.arrayContaining(["/status", "/audit", "/images"]));
    const pages = ["/", "/decisions", "/pins", "/images", "/audit", "/writers", "/repositories"];
    for (const path of [...lists.map((it) => `/api/v1${it}`), ...pages]) {
      const { status, text } = await ask(service.url + path, { token });
      expect([status, text.includes("lab/shop")], path).toEqual([200, false]);
    }
    for (const path of [`/pins/${pin.id}`, `/decisions/${decision.id}`].flatMap((it) => [it, `/api/v1${it}`])) {
      expect((await ask(service.url + path, { token })).status, path).toBe(404);
    }
    expect((await ask(`${service.url}/metrics`, { token })).status).toBe(403);
  });

  test.each([
    [{ repository: "git01/ops/fleet" }, 200],
    [{ repository: "git01/ops/next" }, 200],
    [{ repository: "git01/lab/shop" }, 403],
    [{ repository: "@gitea/ops/next" }, 403],
    [{ host: "gitea" }, 403],
  ])("gets, for the push URL of %j, %i", async (owner, status) => {
    const body = JSON.stringify({ ...owner, url: null });
    expect((await fetch(`${service.url}/api/v1/push-url`, { method: "PUT", headers, body })).status).toBe(status);
  });

  test("takes in a later repository, while a released token's name stays a name", async () => {
    const old = released({ role: "viewer", repository: "git01/ops/*" });
    expect(await seenBy(old)).toEqual([]);
    await Repo.guarded(service, prod("1.2.0"), { install: ["--name", "git01/ops/*"] });
    expect([await seenBy(old), (await seenBy(token)).length]).toEqual([["git01/ops/*"], 3]);
    expect(await seenBy(await service.token("--role", "viewer", "--repository", "git01/ops/*"))).toEqual([
      "git01/ops/*",
    ]);
  });

  test("holds for forget, and keeps a forgotten repository's audit entries", async () => {
    const forget = async (repository, purge) => (await post(service, token, "forget", { repository, purge })).status;
    expect([await forget("git01/lab/shop"), await forget("fleet")]).toEqual([404, 200]);
    expect(await seenBy(token)).not.toContain("git01/ops/fleet");
    expect(await clientOf(token).list("/audit", { event: "forget" })).toHaveLength(1);
    expect(await forget("fleet", true)).toBe(200);
  });
});

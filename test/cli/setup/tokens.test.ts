import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { configure, expectOneError, tokenOf } from "../../support/hook.ts";
import { eventually, highwater, scratch } from "../../support/process.ts";
import { cart, OPERATOR } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { moveTo, published } from "./plain-support.ts";

let service: Service;
beforeAll(async () => {
  service = await Service.start();
});

async function guardedWith(grant, options) {
  const repo = await published(service, options);
  const { status, text } = await repo.install(["--token", await service.token(...grant)]);
  expect(status, text).toBe(0);
  return repo;
}

async function send(token, phase, lines) {
  const body = ["highwater 1", `phase ${phase}`, "head refs/heads/main", ...lines, "", ""].join("\n");
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/x-highwater" };
  return (await fetch(`${service.url}/hook`, { method: "POST", headers, body })).text();
}

test("an expired token is refused, even with --on-error accept", async () => {
  const repo = await guardedWith(["--repository", "expiring"]);
  const token = await service.token("--repository", "expiring", "--expires", "1s");
  configure(repo, { token, on_error: "accept" });
  await eventually("it expires", async () => (await send(token, "doctor", [])).includes("expired"));
  expect(await repo.refuses("undecided", OPERATOR, cart("1.3.0"))).toContain("The token expired at");
});

test("revocation, by token or id, holds at once and after a restart, and a new token keeps the floors", async () => {
  const [one, other] = [await guardedWith(["--repository", "revoked"]), await guardedWith(["--host", "revoked"])];
  const id = /with the id ([\w-]+)/.exec((await highwater(["doctor", other.bare])).stdout)[1];
  await service.token("--revoke", tokenOf(one));
  expect(await one.refuses("undecided", OPERATOR, cart("1.3.0"))).toContain("revoked");
  await other.accepts(OPERATOR, cart("1.3.0"));
  await service.token("--revoke", id);
  expect(await other.refuses("undecided", OPERATOR, cart("1.4.0"))).toContain("revoked");
  await service.kill();
  await service.boot();
  for (const repo of [one, other])
    expect(await repo.refuses("undecided", OPERATOR, cart("1.4.0"))).toContain("revoked");
  expect((await one.install()).stdout).toContain('as "revoked"');
  await one.refuses("downgrade", OPERATOR, cart("1.1.0"));
});

test.each([
  ["repository", "repository"],
  ["repository", "host"],
  ["host", "host"],
  ["host", "repository"],
])("a %s token neither reads nor changes what another %s token guards", async (own, theirs) => {
  const name = `${own}-${theirs}`;
  const repo = await guardedWith([`--${theirs}`, name]);
  const tip = await repo.git(["rev-parse", "HEAD"]);
  const claims = [`directory ${repo.bare}`, `title ${name}`, `tip ${tip} refs/heads/main`];
  const before = await send(tokenOf(repo), "doctor", claims);
  expect(before).toContain(`"indexed":"${tip}"`);
  // Across kinds, even the same name is another grant.
  const token = await service.token(`--${own}`, own === theirs ? `${name}-2` : name);
  const seen = await send(token, "doctor", [...claims, `id ${name}`, `repository ${name}`, `host ${name}`]);
  expect(seen).toContain('"commits":0');
  expect(seen).not.toContain("cart.yaml");
  const stranger = await published(service, { tag: "9.0.0" });
  expect((await stranger.install(["--token", token])).status).toBe(0);
  expect(await send(token, "sync", claims)).toContain("need ");
  expect(await send(tokenOf(repo), "doctor", claims)).toBe(before);
  await repo.accepts(OPERATOR, cart("1.3.0"));
});

test("a token in the wrong repository is rejected, while a moved repository keeps working", async () => {
  const repo = await guardedWith(["--repository", "moving"]);
  const wrong = await published(service, { tag: "9.0.0" });
  expectOneError(await wrong.install(["--token", tokenOf(repo)]), /The token is for "moving"/);
  await wrong.install();
  configure(wrong, { token: tokenOf(repo) });
  expect(await wrong.refuses("undecided", OPERATOR, cart("9.1.0"))).toContain("a token of its own");
  await moveTo(repo, join(scratch("moved"), "moved.git"));
  await repo.refuses("downgrade", OPERATOR, cart("1.1.0"));
  await repo.accepts(OPERATOR, cart("1.3.0"));
});

test("a hook's token with no name given is still for one repository", async () => {
  const { stdout, stderr } = await highwater(["token", "--data", service.data]);
  const { role, repository, host } = JSON.parse(Buffer.from(stdout.split(".")[1], "base64url"));
  expect({ role, host }).toEqual({ role: "hook", host: undefined });
  expect(stderr).toContain(`"${repository}"`);
});

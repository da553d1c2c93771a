// Real pushes, through the hook and the service, against docker-registry with a password and TLS.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { certificate } from "../../support/certificates.ts";
import { eventually, scratch } from "../../support/process.ts";
import { EAST, OPERATOR, Repo, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { LOGIN, Registry } from "../../writers/support/registry.ts";

let registry: Registry;
let ca: Awaited<ReturnType<typeof certificate>>;
beforeAll(async () => {
  [registry, ca] = await Promise.all([Registry.start(), certificate("Test CA")]);
});

/** A registry's secured port, a service that may ask it, and a repository that pins the image `name` there. */
async function start(name, { args = [] } = {}) {
  const { host, daemon } = await registry.secured(await certificate("127.0.0.1", ca));
  const DOCKER_CONFIG = scratch("docker");
  const signIn = (login) =>
    writeFileSync(join(DOCKER_CONFIG, "config.json"), JSON.stringify({ auths: { [host]: login } }));
  signIn(LOGIN);
  const env = { DOCKER_CONFIG, REGISTRY_AUTH_FILE: "", NODE_EXTRA_CA_CERTS: ca.certFile };
  const service = await Service.start({ args: ["--allow-registry", host, ...args], env });
  const pin = (value, marker = "") => ({ "app.yaml": `image: ${host}/${name}:${value}${marker}\n` });
  return { host, daemon, service, signIn, pin, repo: await Repo.create(service) };
}

test("of two digests of a tag, the registry's wins, whichever is pushed last", async () => {
  const { repo, pin } = await start("shop/cart");
  const rebuild = async () => {
    await registry.publish("shop/cart", "stable");
    return pin(`stable@${await registry.digest("shop/cart", "stable")}`);
  };
  await repo.past(EAST, await rebuild());
  await repo.guard({ policy: "window: off\n" });
  const [older, newer] = [await rebuild(), await rebuild()];
  await repo.accepts(EAST, newer);
  expect(await repo.refuses("downgrade", WEST, older)).toContain("is stale");
  expect(await repo.accepts(WEST, await rebuild())).not.toContain("[");
});

test("a tag is refused until its image is published", async () => {
  const { repo, pin, host } = await start("shop/search");
  await registry.publish("shop/search", "3.0.0");
  await repo.past(EAST, pin("3.0.0"));
  await repo.guard({ policy: "missing: refuse\n" });
  expect(await repo.refuses("missing", EAST, pin("3.1.0"))).toContain(`${host} does not have 3.1.0`);
  await registry.publish("shop/search", "3.1.0");
  await repo.commit(EAST, pin("3.1.0"));
  await eventually("a retry lands", async () => (await repo.push(EAST)).status === 0);
  expect(await repo.landed("app.yaml")).toContain(":3.1.0");
});

test("automation may go down only once the floor is withdrawn", async () => {
  const { repo, pin } = await start("shop/pay");
  await registry.publish("shop/pay", "2.4.0", "2.5.0");
  await repo.past(EAST, pin("2.5.0"));
  await repo.guard({ policy: "withdrawn: allow\n" });
  await repo.refuses("downgrade", EAST, pin("2.4.0"));
  await registry.withdraw("shop/pay", "2.5.0");
  expect(await repo.accepts(EAST, pin("2.4.0"))).toContain("gone from the registry");
});

test("a wrong password and an outage are no withdrawal, and stop an upgrade only if evidence is required", async () => {
  const { repo, pin, signIn, daemon, service } = await start("shop/mail");
  await registry.publish("shop/mail", "1.0.0");
  await repo.past(EAST, pin("1.1.0"));
  await repo.guard({ policy: "withdrawn: allow\nmissing: refuse\n" });
  signIn({ ...LOGIN, password: "mistyped" });
  await repo.refuses("downgrade", EAST, pin("1.0.0"));
  const denied = await repo.accepts(EAST, pin("1.2.0"));
  expect(denied).toContain("[unverified]");
  expect(denied + service.log).not.toContain("mistyped");
  signIn(LOGIN);
  await repo.refuses("missing", EAST, pin("1.3.0"));

  await daemon.stop();
  await repo.refuses("downgrade", EAST, pin("1.0.0"));
  const down = await repo.accepts(EAST, pin("1.4.0"));
  expect(down).toContain("[unverified]");
  expect(down).not.toContain("ECONN");
  await repo.accepts(OPERATOR, { ".highwater.yaml": "evidence: required\n" });
  await repo.refuses("undecided", EAST, pin("1.5.0"));
});

test("a writer that has stopped is behind the registry", async () => {
  const { repo, pin, service } = await start("shop/ship", { args: ["--behind-after", "2s"] });
  await registry.publish("shop/ship", "4.0.9", "4.0.10", "5.0.0");
  const imagePolicy = `apiVersion: image.toolkit.fluxcd.io/v1
kind: ImagePolicy
metadata: {name: ship, namespace: shop}
spec:
  imageRepositoryRef: {name: ship}
  policy: {semver: {range: 4.x}}
`;
  await repo.past(EAST, { ...pin("4.0.9", ' # {"$imagepolicy": "shop:ship"}'), "image-policy.yaml": imagePolicy });
  await repo.guard();
  const headers = { authorization: `Bearer ${await service.token("--role", "viewer")}` };
  const behind = async () => {
    const { items } = await (await fetch(`${service.url}/api/v1/alerts`, { headers })).json();
    return items.find(({ event }) => event === "behind");
  };
  expect(JSON.stringify(await eventually("the alert is raised", behind, 60))).toContain("4.0.10");
});

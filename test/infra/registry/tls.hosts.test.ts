import { beforeAll, describe, expect, test } from "vitest";
import { Registries } from "../../../service/infra/registry/registries.ts";
import { certificate } from "../../support/certificates.ts";
import { byName, proxyEnv, TestProxy } from "../../support/proxy.ts";
import { LOGIN, Registry } from "../../writers/support/registry.ts";
import { ABSENT, askInProcess, dockerConfig, present, setUp, signal, unknown, WEB } from "./support.ts";

let ca: Awaited<ReturnType<typeof certificate>>;
beforeAll(async () => {
  ca = await certificate("Test CA");
});

describe("docker-registry", () => {
  let registry: Registry;
  let host: string;
  beforeAll(async () => {
    registry = await Registry.start();
    await registry.publish(WEB, "1.0", "1.1");
    ({ host } = await registry.secured(await certificate("127.0.0.1", ca)));
  });
  const ask = (tag, login, trusted = ca.certFile) => {
    const env = { NODE_EXTRA_CA_CERTS: trusted, DOCKER_CONFIG: dockerConfig({ auths: { [host]: login } }) };
    return askInProcess(`${host}/${WEB}`, { tag, env });
  };

  test("answers over TLS, with a private CA and a password", async () => {
    expect([await ask("1.0", LOGIN), await ask("2.0", LOGIN)]).toEqual([
      present(await registry.digest(WEB, "1.0")),
      ABSENT,
    ]);
  });

  test("is unknown without the CA or the password", async () => {
    expect(await ask("2.0", LOGIN, "")).toEqual(unknown("put its CA in NODE_EXTRA_CA_CERTS"));
    expect(await ask("2.0", { ...LOGIN, password: "wrong" })).toEqual(unknown("the credentials are wrong"));
    expect(await ask("2.0", undefined)).toEqual(unknown("has no credentials for it"));
  });

  test("gives details and tags, and tells a withdrawn image from an unknown repository", async () => {
    const [client, name] = [new Registries({ allowed: [registry.host] }), registry.image("acme/api")];
    await registry.publish("acme/api", "1.0", "1.1");
    expect(await client.details(name, "1.0", { signal })).toEqual(present({ created: expect.any(Number) }));
    expect((await client.tags(name, { signal, maxAge: 0 })).value.sort()).toEqual(["1.0", "1.1"]);
    for (const tag of ["1.1", "1.0"]) {
      const digest = await registry.digest("acme/api", tag);
      await registry.withdraw("acme/api", tag);
      for (const it of [tag, digest]) expect(await client.digest(name, it, { signal, isFresh: true })).toEqual(ABSENT);
    }
    expect(await client.digest(`${name}-typo`, "1.0", { signal })).toEqual(unknown("no repository of that name"));
  });
});

describe("a registry with a name and TLS", () => {
  const start = async (name = "outside.test") => {
    const all = await setUp({ tls: await certificate(name, ca) });
    all.registry.realm = byName(all.registry.realm);
    return all;
  };
  const ask = (name, variables) =>
    askInProcess(byName(name), { env: proxyEnv({ NODE_EXTRA_CA_CERTS: ca.certFile, ...variables }) });

  test("is reached directly, or through the proxy", async () => {
    const [{ registry, name, digest }, proxy] = [await start(), await TestProxy.start()];
    expect([await ask(name), await ask(name, { HTTPS_PROXY: proxy.url })]).toEqual([present(digest), present(digest)]);
    expect(new Set(proxy.requests)).toEqual(new Set([`CONNECT ${byName(registry.host)}`]));
    const untrusted = await ask(name, { HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: "" });
    expect(untrusted).toEqual(unknown("put its CA in NODE_EXTRA_CA_CERTS"));
  });

  test("may sign in on another port of its host", async () => {
    const [{ registry, name, digest }, { registry: realm }] = [await start(), await start()];
    Object.assign(registry, { realm: realm.realm, tokens: realm.tokens });
    expect([await ask(name), realm.count()]).toEqual([present(digest), 1]);
  });

  test("may sign in on a host that only the proxy knows", async () => {
    const [{ registry, name, digest }, { registry: realm }] = [await start(), await start("auth.test")];
    Object.assign(registry, { realm: `https://auth.test:${realm.port}/token`, tokens: realm.tokens });
    const noDns = `import dns from "node:dns"; dns.lookup = (...args) => args.at(-1)(new Error("no such name"));`;
    const NODE_OPTIONS = `--import=data:text/javascript,${encodeURIComponent(noDns)}`;
    expect(await ask(name, { HTTPS_PROXY: (await TestProxy.start()).url, NODE_OPTIONS })).toEqual(present(digest));
  });

  test("is unknown with another's certificate", async () => {
    expect(await ask((await start("other.test")).name)).toEqual(unknown("a certificate for another name"));
  });
});

test("on loopback, a server that hangs up on plain HTTP is asked over TLS", async () => {
  const { name, digest } = await setUp({ tls: await certificate("127.0.0.1", ca) });
  expect(await askInProcess(name, { env: { NODE_EXTRA_CA_CERTS: ca.certFile } })).toEqual(present(digest));
});

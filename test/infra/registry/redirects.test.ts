import dns from "node:dns";
import { once } from "node:events";
import { createServer } from "node:net";
import { afterEach, describe, expect, test, vi } from "vitest";
import { afterFile } from "../../support/process.ts";
import { proxyEnv, TestProxy } from "../../support/proxy.ts";
import { TestRegistry } from "../../support/registry.ts";
import { answerWith, dockerConfig, present, setUp, signIn, unknown } from "./support.ts";

const LOGIN = "gate:s3cret";
const NOT_PUBLIC = "which is not public, and which --allow-registry does not name";

afterEach(() => void vi.restoreAllMocks());

/** A registry that wants a password, and a second server that the operator allows too. */
async function twoServers(auth) {
  const other = await TestRegistry.start({ auth: "none" });
  const all = await setUp({ auth, login: LOGIN, allowed: [other.host] });
  signIn(all.registry, LOGIN);
  return { ...all, other };
}

/** Redirects each signed-in request whose path holds `part`. */
function redirect(registry, part, location) {
  registry.intercept = ({ path, headers, body }, response) =>
    path.includes(part) && (headers.authorization || body) && response.writeHead(307, { location }).end();
}

describe("a redirect", () => {
  test("keeps the credentials within the registry", async () => {
    const { registry, ask, digest } = await twoServers("basic");
    redirect(registry, "/manifests/alias", "1.0");
    expect(await ask("alias")).toEqual(present(digest));
  });

  test.each(["basic", "bearer"])("to another origin gets no %s credentials", async (auth) => {
    const { registry, other, details } = await twoServers(auth);
    const config = { created: "2024-01-01T00:00:00Z" };
    const [descriptor] = [registry, other].map((it) =>
      it.store("acme/web", "application/vnd.oci.image.config.v1+json", config),
    );
    registry.pushManifest("acme/web", "2.0", { config: descriptor });
    redirect(registry, "/blobs/", `${other.url}/v2/acme/web/blobs/${descriptor.digest}`);
    expect(await details("2.0")).toEqual(present({ created: Date.parse(config.created) }));
    expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  test("gets no credentials by asking for them either", async () => {
    const { registry, other, ask } = await twoServers("basic");
    other.auth = "bearer";
    redirect(registry, "/manifests/", `${other.url}/v2/`);
    expect(await ask()).toEqual(unknown(`${other.host} answered 401`));
    expect(other.requests.map(({ path, headers }) => [path, headers.authorization])).toEqual([["/v2/", undefined]]);
  });

  test.each([{ auth: btoa(LOGIN) }, { identitytoken: "s3cret" }])(
    "from the realm does not pass on %j",
    async (entry) => {
      const { registry, other, ask } = await twoServers("bearer");
      vi.stubEnv("DOCKER_CONFIG", dockerConfig({ auths: { [registry.host]: entry } }));
      redirect(registry, "/token", other.realm);
      await ask();
      expect(other.requests.map(({ headers, body }) => [headers.authorization, body])).toEqual([[undefined, ""]]);
    },
  );

  test.each([
    [{ location: "again" }, "redirects too often", 6],
    [{ location: "https://" }, "no valid URL", 1],
    [{}, "no valid URL", 1],
  ])("with %j ends", async (headers, cause, requests) => {
    const { registry, ask } = await setUp();
    answerWith(registry, "/manifests/", 302, headers);
    expect([await ask(), registry.count()]).toEqual([unknown(cause), requests]);
  });
});

test("a realm that the operator allows gets the password", async () => {
  const { registry, other, ask, digest } = await twoServers("bearer");
  Object.assign(other, { login: LOGIN, tokens: registry.tokens });
  registry.realm = other.realm;
  expect(await ask()).toEqual(present(digest));
});

describe.each(["realm", "redirect"])("a %s is not followed", (way) => {
  /** Points a registry at a listener of this test's. Gives the answer, and how many connections the listener got. */
  async function pointAt(origin, variables = {}) {
    let connections = 0;
    const server = createServer((socket) => socket.destroy(void connections++));
    await once(server.listen(0, "127.0.0.1"), "listening");
    afterFile(() => server.close());
    for (const [name, value] of Object.entries(proxyEnv(variables))) vi.stubEnv(name, value);
    const { lookup } = dns;
    vi.spyOn(dns, "lookup").mockImplementation((_name, ...rest) => lookup("127.0.0.1", ...rest));
    const { registry, ask } = await setUp();
    const location = `${origin}:${server.address().port}/`;
    if (way === "realm") registry.realm = location;
    else answerWith(registry, "/manifests/", 307, { location });
    return [await ask(), connections];
  }

  test.each([
    "http://127.0.0.1",
    "https://127.0.0.1",
    "https://[::ffff:127.0.0.1]",
    "http://localhost",
    "https://inner.test",
  ])("to %s", async (origin) => {
    expect(await pointAt(origin)).toEqual([unknown(NOT_PUBLIC), 0]);
  });

  test("to a name without HTTPS", async () => {
    expect(await pointAt("http://inner.test")).toEqual([unknown("without HTTPS"), 0]);
  });

  test("through a proxy to a name with a private address", async () => {
    const proxy = await TestProxy.start();
    expect(await pointAt("https://inner.test", { https_proxy: proxy.url })).toEqual([unknown(NOT_PUBLIC), 0]);
    expect(proxy.requests).toEqual([]);
  });
});

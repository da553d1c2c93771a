import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { findLogin } from "../../../service/infra/registry/credentials.ts";
import { parseImageName } from "../../../service/infra/registry/names.ts";
import { writeScript } from "../../support/hook.ts";
import { scratch } from "../../support/process.ts";
import { answerWith, askInProcess, dockerConfig, pass, present, setUp, signal, signIn, unknown } from "./support.ts";

const LOGIN = "gate:s3cret:é";
const FRESH = { isFresh: true };
const use = (config) => vi.stubEnv("DOCKER_CONFIG", dockerConfig(config));
const loginFor = (name) => findLogin(parseImageName(name), signal);
const user = (username) => ({ username, password: "p" });

describe.each(["bearer", "basic"])("%s sign-in", (auth) => {
  test("sends the password only when asked, and signs in once", async () => {
    const { registry, ask, digest } = await setUp({ auth, login: LOGIN });
    signIn(registry, LOGIN);
    expect(await ask()).toEqual(present(digest));
    expect(registry.requests[0].headers.authorization).toBeUndefined();
    const before = registry.count();
    expect([await ask("1.0", FRESH), registry.count()]).toEqual([present(digest), before + 1]);
  });

  test("says whether credentials are lacking or wrong, and takes new ones at once", async () => {
    const { registry, ask, digest } = await setUp({ auth, login: LOGIN });
    expect(await ask()).toEqual(unknown("has no credentials for it"));
    signIn(registry, "gate:s3cret-old");
    const refused = await ask();
    expect(refused).toEqual(unknown("the credentials are wrong"));
    expect(refused.cause).not.toContain("s3cret");
    signIn(registry, LOGIN);
    expect(await ask()).toEqual(present(digest));

    registry.login = "gate:rotated";
    registry.tokens.clear();
    signIn(registry, registry.login);
    expect(await ask("1.0", FRESH)).toEqual(present(digest));
  });
});

describe("a token", () => {
  test("is asked for this repository alone, and renewed before it expires", async () => {
    const { registry, ask } = await setUp();
    await ask();
    expect(Object.fromEntries(registry.requests[1].query)).toEqual({
      service: "test",
      scope: "repository:acme/web:pull",
    });
    pass(200_000);
    await ask();
    expect(registry.count("GET", "/token")).toBe(1);
    pass(90_000);
    await ask();
    expect(registry.count("GET", "/token")).toBe(2);
  });

  test("is preferred among several challenges", async () => {
    const { registry, ask, digest } = await setUp();
    const challenges = { "www-authenticate": ['Basic realm="a"', `Bearer realm="${registry.realm}"`] };
    registry.intercept = (_, response) => registry.count() === 1 && response.writeHead(401, challenges).end();
    expect(await ask()).toEqual(present(digest));
  });

  test("is had for an identity token by POST", async () => {
    const { registry, ask, digest } = await setUp({ login: LOGIN });
    use({ auths: { [registry.host]: { auth: btoa("0000:"), identitytoken: "re fresh&" } } });
    registry.tokens.add("granted");
    answerWith(registry, "POST /token", 200, {}, { access_token: "granted" });
    expect(await ask()).toEqual(present(digest));
    expect(Object.fromEntries(new URLSearchParams(registry.requests[1].body))).toMatchObject({
      grant_type: "refresh_token",
      refresh_token: "re fresh&",
      scope: "repository:acme/web:pull",
    });
  });

  test.each([
    [200, "<html>", "no valid token"],
    [200, '{"token":"a\\r\\nb"}', "no valid token"],
    [200, JSON.stringify({ token: "a".repeat(70_000) }), "too large"],
    [404, "", "answered 404"],
    [403, "", "answered 403"],
  ])("reply %# that is of no use gives unknown", async (status, body, cause) => {
    const { registry, ask } = await setUp();
    answerWith(registry, "/token", status, {}, body);
    expect(await ask()).toEqual(unknown(cause));
  });
});

describe("Docker's config file", () => {
  test("may have a byte order mark and CRLF", async () => {
    use(`\ufeff{\r\n"auths": {"a.test": {"auth": "${btoa("me:p\n")}"}}\r\n}\r\n`);
    expect(await loginFor("a.test/web")).toEqual(user("me"));
  });

  test("gives the most exact entry of the image's host, and none of another", async () => {
    const keys = ["https://a.test/v2/", "a.test/acme", "a.test/acme/web", "https://index.docker.io/v1/", "B.test:5000"];
    use({ auths: Object.fromEntries(keys.map((key) => [key, user(key)])) });
    const names = ["a.test/acmes/web", "a.test/acme/api", "a.test/acme/web", "nginx", "b.test:5000/web"];
    expect(await Promise.all(names.map(loginFor))).toEqual(keys.map(user));
    expect([await loginFor("b.test/web"), await loginFor("eu.a.test/web")]).toEqual([undefined, undefined]);
  });

  test("comes after REGISTRY_AUTH_FILE, and is in the home folder by default", async () => {
    const home = scratch("home");
    dockerConfig({ auths: { "a.test": user("docker"), "b.test": user("docker") } }, join(home, ".docker"));
    vi.stubEnv("HOME", home).stubEnv("DOCKER_CONFIG", "");
    vi.stubEnv("REGISTRY_AUTH_FILE", join(dockerConfig({ auths: { "a.test": user("podman") } }), "config.json"));
    expect([await loginFor("a.test/web"), await loginFor("b.test/web")]).toEqual([user("podman"), user("docker")]);
  });

  test.each([
    ['{"auths": {"a.test": {"auth": s3cret', "is not valid JSON in Docker's format"],
    ['{"auths": ["s3cret"]}', "is not valid JSON in Docker's format"],
    ['{"auths": {"a.test": {"auth": "s3cret"}}}', 'has an "auth" that is not USER:PASSWORD in base64'],
  ])("%s is named, and not quoted", async (text, cause) => {
    use(text);
    await expect(loginFor("a.test/web")).rejects.toMatchObject({ message: `$DOCKER_CONFIG/config.json ${cause}` });
  });
});

describe("a credential helper", () => {
  /** Puts docker-credential-NAME on the PATH, and gives its path. */
  function helper(name, script) {
    const folder = scratch("helper");
    writeScript(join(folder, `docker-credential-${name}`), script);
    vi.stubEnv("PATH", folder + delimiter + process.env.PATH);
    return join(folder, `docker-credential-${name}`);
  }

  test("gets the host on its input, and wins over the store and the file", async () => {
    const { registry, ask, digest } = await setUp({ login: "gate:p" });
    const path = helper("cloud", `echo "$* $(cat)" >>"$0.log"; echo '{"Username":"gate","Secret":"p"}'`);
    use({ credHelpers: { [registry.host]: "cloud" }, credsStore: "other", auths: { [registry.host]: user("old") } });
    expect([await ask(), await ask("1.0", FRESH)]).toEqual([present(digest), present(digest)]);
    expect(readFileSync(`${path}.log`, "utf8")).toBe(`get ${registry.host}\n`);
  });

  test("may give an identity token, and knows Docker Hub by its old URL", async () => {
    helper("store", `printf '{"Username":"<token>","Secret":"%s"}' "$(cat)"`);
    use({ credsStore: "store" });
    expect(await loginFor("nginx")).toEqual({ identityToken: "https://index.docker.io/v1/" });
  });

  test("that has nothing leaves public images readable", async () => {
    const { ask, digest } = await setUp();
    helper("store", "echo credentials not found in native keychain; exit 1");
    use({ credsStore: "store" });
    expect(await ask()).toEqual(present(digest));
  });

  test.each([
    ["store", "echo s3cret; echo s3cret >&2; exit 1", "docker-credential-store failed"],
    ["store", "echo s3cret", "docker-credential-store failed"],
    ["store", "yes s3cret", "docker-credential-store failed"],
    ["lacking", "", "docker-credential-lacking is not on the PATH"],
    ["../store", "", "more than a plain name"],
  ])("%s that runs %j gives a cause without its output", async (credsStore, script, cause) => {
    const { ask } = await setUp();
    helper("store", script);
    use({ credsStore });
    const answer = await ask();
    expect(answer).toEqual(unknown(cause));
    expect(answer.cause).not.toContain("s3cret");
  });

  test("that hangs is stopped, and not run again at once", async () => {
    const { ask } = await setUp();
    const path = helper("slow", 'echo run >>"$0.log"; exec sleep 60');
    use({ credsStore: "slow" });
    expect([await ask(), await ask()]).toEqual(Array(2).fill(unknown("docker-credential-slow did not answer in 10 s")));
    expect(readFileSync(`${path}.log`, "utf8")).toBe("run\n");
  });

  test("that hangs does not keep a command from exiting", async () => {
    const { name } = await setUp();
    helper("stuck", "trap '' TERM; sleep 9");
    const env = { PATH: process.env.PATH, DOCKER_CONFIG: dockerConfig({ credsStore: "stuck" }) };
    expect(await askInProcess(name, { env, deadline: 2000 })).toEqual(unknown("did not answer in time"));
  });
});

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { readOidcSettings } from "../../../service/infra/auth/oidc-settings.ts";
import { prod } from "../../app/actions/support.ts";
import { api } from "../../app/autocommit/support.ts";
import { expectOneError } from "../../support/hook.ts";
import { CookieClient, newKey, oidcArgs, Provider } from "../../support/oidc.ts";
import { eventually, highwater, scratch } from "../../support/process.ts";
import { byName, proxyEnv, TestProxy } from "../../support/proxy.ts";
import { EAST, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { linksIn, MARKUP } from "./support.ts";

const PUBLIC = "https://gate.example/gate";
const ROLES = "ops:oncall=operator:ops/*\ncn=lab people,dc=example=viewer:lab/*\nnew=viewer:new/*\n";
const LAB = "cn=lab people,dc=example";
const ONCALL = { preferred_username: "oncall", groups: ["ops:oncall"] };

const provider = await Provider.start();
const ARGS = [...oidcArgs(provider.issuer), "--public-url", PUBLIC];
const start = (args = [], options = {}) =>
  Service.start({ args: [...ARGS, ...args], env: { HIGHWATER_OIDC_ROLE: ROLES }, ...options });
const service = await start();
const admin = await service.token("--role", "admin");

async function refusedIn(name) {
  const repo = await Repo.guarded(service, prod("1.2.0"), { install: ["--name", name] });
  const refusal = await repo.refuses("downgrade", EAST, prod("1.1.0"));
  return Object.assign(repo, { decision: /https:\/\/gate\.example(\S+)/.exec(refusal)[1] });
}
const [ops, lab] = [await refusedIn("ops/fleet"), await refusedIn("lab/fleet")];

/** Goes from a page to the provider. Gives the path that this sends the browser back to. */
async function setOut(browser, path = "/gate/", at = service) {
  const [link] = linksIn((await browser.visit(at.url + path)).html, "/gate/sign-in/oidc");
  const sent = await browser.visit(at.url + link);
  return sent.location ? (await browser.visit(sent.location)).location.replace("https://gate.example", "") : sent;
}

async function signIn(plan, { path, at = service } = {}) {
  provider.plan = plan;
  const browser = new CookieClient();
  const back = await setOut(browser, path, at);
  const reply = typeof back === "string" ? await browser.visit(at.url + back) : back;
  return { browser, reply, back, get: (page) => browser.visit(at.url + page) };
}

describe("a sign-in", () => {
  test("leads from a refusal's link back to it, with PKCE and a guarded cookie", async () => {
    const { reply, get } = await signIn({ claims: ONCALL }, { path: ops.decision });
    expect(provider.asked).toMatchObject({
      response_type: "code",
      code_challenge_method: "S256",
      redirect_uri: `${PUBLIC}/sign-in/callback`,
      scope: "openid profile email",
    });
    expect(reply).toMatchObject({ status: 303, location: ops.decision });
    expect(reply.set.find((it) => it.startsWith("highwater_session=")).split("; ")).toEqual(
      expect.arrayContaining(["HttpOnly", "Secure", "SameSite=Lax", "Path=/gate", "Max-Age=43200"]),
    );
    expect((await get(ops.decision)).text).toContain("oncall, operator of ops/*");
    expect((await get(lab.decision)).status).toBe(404);
  });

  test("keeps each group's role to its own repositories, and the audit list has the name", async () => {
    const { browser, get } = await signIn({ claims: { preferred_username: MARKUP, groups: ["ops:oncall", LAB] } });
    const [own, viewed] = [await get(ops.decision), await get(lab.decision)];
    expect([viewed.status, viewed.html.includes("/actions/"), own.html.includes("<img src=x")]).toEqual([
      200,
      false,
      false,
    ]);
    const form = { proof: /name="proof" value="([^"]+)"/.exec(own.html)[1], reason: "incident" };
    const act = async (name, fields) =>
      (await browser.visit(`${service.url}/gate/actions/${name}`, { ...form, ...fields })).status;
    expect(await act("lock", { repository: "lab/fleet", target: "envs" })).toBe(404);
    expect(await act("allow", { decision: lab.decision.split("/").at(-1) })).toBe(404);
    expect(await act("lock", { repository: "ops/fleet", target: "envs" })).toBe(303);
    const { items } = await api({ service, viewer: admin }, "audit");
    expect(items.filter(({ event }) => event !== "token-made")).toMatchObject([
      { by: MARKUP, repository: "ops/fleet" },
    ]);
  });

  test("whose glob fits nothing does not look as if all is well", async () => {
    const { get } = await signIn({ claims: { ...ONCALL, groups: ["new"] } });
    expect((await get("/gate/")).text).toContain("You can see no repository");
  });

  test("can be under way in two tabs", async () => {
    provider.plan = { claims: ONCALL };
    const browser = new CookieClient();
    const backs = [await setOut(browser, "/gate/pins?place=cart"), await setOut(browser, "/gate/audit")];
    const ends = [await browser.visit(service.url + backs[0]), await browser.visit(service.url + backs[1])];
    expect(ends.map(({ location }) => location)).toEqual(["/gate/pins?place=cart", "/gate/audit"]);
  });

  test("leads to no other site", async () => {
    const { reply } = await signIn({ claims: ONCALL }, { path: "/gate/sign-in?next=//other.example" });
    expect(reply.location).toBe("/gate/");
  });

  test("ends at sign-out, for a copy of its cookie too, and a token works beside it", async () => {
    const { browser, get } = await signIn({ claims: ONCALL });
    const copy = Object.assign(new CookieClient(), { cookies: new Map(browser.cookies) });
    const authorization = `Bearer ${browser.cookies.get("highwater_session")}`;
    expect((await fetch(`${service.url}/api/v1/status`, { headers: { authorization } })).status).toBe(401);
    await browser.visit(`${service.url}/gate/sign-out`, {});
    expect([...browser.cookies]).toEqual([]);
    expect(await copy.visit(service.url)).toMatchObject({ status: 401, text: expect.stringContaining("has ended") });
    await browser.visit(`${service.url}/gate/sign-in`, { token: admin });
    expect((await get(lab.decision)).status).toBe(200);
  });
});

test.each([
  [
    "groups for a scope that it offers",
    { claims: ONCALL, metadata: { scopes_supported: ["groups"] } },
    "oncall",
    " groups",
  ],
  [
    "groups only from userinfo",
    { claims: { preferred_username: "oncall" }, userinfo: { groups: ["ops:oncall"] } },
    "oncall",
  ],
  [
    "a name only from userinfo",
    { claims: { groups: "ops:oncall" }, userinfo: { email: "a@example.test" } },
    "a@example.test",
  ],
  ["no name", { claims: { groups: ["ops:oncall"] } }, "42"],
  ["a userinfo that is down, and not needed", { claims: ONCALL, failing: "userinfo" }, "oncall"],
  [
    "only Basic for clients",
    { claims: ONCALL, metadata: { token_endpoint_auth_methods_supported: ["client_secret_basic"] } },
    "oncall",
  ],
])("a provider with %s signs in", async (_, plan, name, scope = "") => {
  const { get } = await signIn(plan);
  expect((await get("/gate/")).text).toContain(`>${name}, operator of ops/*`);
  expect(provider.asked.scope).toBe(`openid profile email${scope}`);
});

describe("nobody is signed in, and the page says why, after", () => {
  const expectNobody = async ({ reply, browser, get }, status, cause) => {
    expect(reply).toMatchObject({ status, text: expect.stringContaining(cause) });
    expect(reply.html).not.toContain("<img src=x");
    expect(browser.cookies.has("highwater_session")).toBe(false);
    expect((await get(ops.decision)).status).toBe(401);
  };

  test.each([
    ["a wrong nonce", { claims: { nonce: "other" } }, 401, "wrong nonce"],
    ["no nonce", { claims: { nonce: undefined } }, 401, "(nonce) claim missing"],
    ["a wrong issuer", { claims: { iss: "https://other.example" } }, 401, "another issuer"],
    ["a wrong issuer in the redirect", { reply: { iss: "https://other.example" } }, 401, "(issuer)"],
    ["a wrong issuer in discovery", { metadata: { issuer: "https://other.example" } }, 502, '"https://other.example"'],
    ["a wrong audience", { claims: { aud: "other" } }, 401, "another audience"],
    ["an expired ID token", { claims: { exp: 1000 } }, 401, "has expired"],
    ["a wrong signature", { key: newKey() }, 401, "signature"],
    [
      "a provider's error",
      { reply: { error: "access_denied", error_description: MARKUP } },
      401,
      `access_denied: ${MARKUP}`,
    ],
    ["a wrong client secret", { secret: "other" }, 401, "--oidc-client-secret-file"],
    ["a wrong code", { reply: { code: "other" } }, 401, "invalid_grant"],
    ...["openid-configuration", "token", "keys"].map((it) => [`a failure of ${it}`, { failing: it }, 502, "HTTP 503"]),
    ["a failure of userinfo", { claims: { groups: undefined }, failing: "userinfo" }, 502, "HTTP 503"],
    ["another user's userinfo", { claims: { groups: undefined }, userinfo: { ...ONCALL, sub: "7" } }, 401, '"sub"'],
    ["groups with no role", { claims: { groups: ["ops", MARKUP] } }, 403, `Your groups are "ops", "${MARKUP}"`],
    ["no groups", { claims: { groups: [] } }, 403, "names no groups"],
    ["no claim for groups", { claims: { groups: undefined } }, 403, 'no groups for you in the claim "groups"'],
    ["too many groups", { claims: { groups: undefined, _claim_names: { groups: "src1" } } }, 401, "too many"],
  ])("%s", async (_, plan, status, cause) => {
    const attempt = await signIn({ ...plan, claims: { ...ONCALL, ...plan.claims } }, { path: "/gate/audit" });
    await expectNobody(attempt, status, cause);
    expect(linksIn(attempt.reply.html)).toContain("/gate/sign-in/oidc?next=%2Faudit");
  });

  test.each([
    ["a wrong state", (back) => back.replace(/state=.*/, "state=other")],
    ["a state that only starts right", (back) => `${back}x`],
    ["no state", (back) => back.replace(/&state=.*/, "")],
    ["a return in another browser", (back, browser) => browser.cookies.clear() ?? back],
  ])("%s", async (_, change) => {
    provider.plan = { claims: ONCALL };
    const browser = new CookieClient();
    const get = (path) => browser.visit(service.url + path);
    await expectNobody(
      { browser, get, reply: await get(change(await setOut(browser), browser)) },
      401,
      "state fits no",
    );
  });

  test("a provider that is down, while the service starts and judges, until it is back", async () => {
    provider.plan = { claims: ONCALL };
    const browser = new CookieClient();
    const get = (path) => browser.visit(service.url + path);
    const back = await setOut(browser);
    await provider.stop();
    await service.kill();
    await service.boot();
    await lab.refuses("downgrade", EAST, prod("1.0.0"));
    await expectNobody({ browser, get, reply: await get(back) }, 502, "does not answer (ECONNREFUSED)");
    await expectNobody(await signIn({ claims: ONCALL }), 502, "does not answer (ECONNREFUSED)");
    provider.key = newKey();
    await provider.listen();
    expect((await signIn({ claims: ONCALL })).reply.status).toBe(303);
  });
});

test("flags choose the scopes and claims, a session is rate-limited and ends, and a role can be taken away", async () => {
  const flags = ["--oidc-scopes", "roles", "--oidc-groups-claim", "realm_access.roles", "--oidc-name-claim", "upn"];
  const own = await start([...flags, "--oidc-role", "a=viewer", "--oidc-role", "b=admin", "--rate-limit", "3"]);
  const claims = { ...ONCALL, upn: "night-shift", realm_access: { roles: ["a"] } };
  const { get } = await signIn({ claims }, { at: own });
  expect([provider.asked.scope, (await get("/")).text]).toEqual([
    "openid roles",
    expect.stringContaining(">night-shift, viewer<"),
  ]);
  await eventually("it is over the limit", async () => (await get("/")).status === 429);
  expect((await signIn({ claims: { ...claims, upn: undefined } }, { at: own })).reply.text).toContain('no claim "upn"');

  await own.kill();
  own.args = [...ARGS, "--oidc-session", "1s"];
  await own.boot();
  expect(await get("/")).toMatchObject({ status: 403, text: expect.stringContaining("any more") });
  const short = await signIn({ claims: ONCALL }, { at: own });
  expect(short.reply.status).toBe(303);
  await eventually("the session ends", async () => (await short.get("/")).text.includes("has ended"));
});

test("every request to the provider goes through the proxy", async () => {
  const [proxy, direct] = [await TestProxy.start(), provider.issuer];
  provider.issuer = byName(direct);
  onTestFinished(() => void Object.assign(provider, { issuer: direct }));
  const env = { HIGHWATER_OIDC_ROLE: ROLES, ...proxyEnv({ HTTP_PROXY: proxy.url }) };
  const at = await start(["--oidc-issuer", provider.issuer], { env });
  const plan = { userinfo: ONCALL, metadata: { authorization_endpoint: `${direct}/authorize` } };
  expect((await signIn(plan, { at })).reply.status).toBe(303);
  const routes = new Set(proxy.requests.map((it) => it.split("/").at(-1)));
  expect([...routes]).toEqual(["openid-configuration", "token", "keys", "userinfo"]);
  expect((await signIn({ ...plan, failing: "token" }, { at })).reply.text).toContain("HTTP 503");
});

describe("serve", () => {
  const [empty, filled] = ["empty", "filled"].map((name) => join(scratch(), name));
  writeFileSync(empty, "\n");
  writeFileSync(filled, "secret");
  const client = { oidcIssuer: provider.issuer, oidcClientId: "id", oidcClientSecretFile: filled };

  test("stops at partial flags, and names those that are missing", async () => {
    const args = ["serve", "--data", scratch(), "--listen", "127.0.0.1:0", "--oidc-issuer", provider.issuer];
    expectOneError(
      await highwater(args),
      /needs --oidc-client-id, --oidc-client-secret-file, --oidc-role, --public-url/,
    );
  });

  test.each([
    [{ oidcIssuer: "" }, "needs --oidc-issuer."],
    [{ oidcRole: [] }, "needs --oidc-role."],
    [{ oidcRole: ["b=boss"] }, '"b=boss" is not GROUP=ROLE'],
    [{ oidcIssuer: "git.example" }, "--oidc-issuer must be a URL"],
    [{ oidcIssuer: "https://git.example/.well-known/openid-configuration" }, "without its"],
    [{ oidcClientSecretFile: `${empty}.none` }, "ENOENT"],
    [{ oidcClientSecretFile: empty }, "must hold the client's secret"],
    [{ oidcSession: 31 * 86_400_000 }, "at most 30d"],
  ])("refuses malformed flags: case %#", (change, cause) => {
    expect(() => readOidcSettings({ ...client, oidcRole: ["a=viewer"], publicUrl: PUBLIC, ...change })).toThrow(cause);
  });

  test("takes empty variables as unset", async () => {
    const names = ["ISSUER", "CLIENT_ID", "CLIENT_SECRET_FILE", "ROLE", "SCOPES", "SESSION"];
    const { url } = await Service.start({ env: Object.fromEntries(names.map((it) => [`HIGHWATER_OIDC_${it}`, ""])) });
    expect(await (await fetch(url)).text()).not.toContain("Sign in with");
  });
});

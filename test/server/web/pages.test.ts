import { beforeAll, describe, expect, test } from "vitest";
import { highwater } from "../../support/process.ts";
import { Service } from "../../support/service.ts";
import { ask, linksIn, SERVICE_ARGS, troubledRepo } from "./support.ts";

const PUBLIC = "https://gate.example/ops/gate";
const LISTS = ["/", "/decisions", "/pins", "/writers", "/repositories"];
let [service, token, before, trouble, decision, pin] = [];
const get = (path, options) => ask(service.url + path, { token, ...options });
const signIn = (form, headers) => ask(`${service.url}/ops/gate/sign-in`, { form, headers });

beforeAll(async () => {
  service = await Service.start({ args: [...SERVICE_ARGS, "--public-url", `${PUBLIC}/`] });
  token = await service.token("--role", "viewer");
  before = await get("/");
  trouble = await troubledRepo(service, token);
  decision = /https:\/\/gate\.example(\S+)/.exec(trouble.refusal)[1];
  [pin] = linksIn((await get(decision)).text, "/ops/gate/pins/");
});

describe("pages", () => {
  test("an empty service says how to begin", () => {
    expect(before.text).toContain("highwater install");
  });

  test("the overview puts what needs attention first", () => {
    expect(trouble.overview.match(/(?<=<h2>)[^<]+/g)).toEqual([
      "Stuck writers",
      "Open alerts",
      "Active holds",
      "Pins below their floor",
      "Recent decisions",
    ]);
    expect(trouble.overview).toMatch(/<dt>Held up with it.*shop\/search.*1\.9\.0 → 2\.1\.0/);
  });

  test("the hook's link shows the decision, and the timeline links back to it", async () => {
    expect((await get(decision)).text).toMatch(/hold: refused[\s\S]*What to do[\s\S]*Held up with it/);
    const [picture] = /<figure[\s\S]*<\/figure>/.exec((await get(pin)).text);
    expect(linksIn(picture)).toContain(decision);
  });

  test("every link stays under the prefix and answers, and markup stays text", async () => {
    const paths = new Set(["/ops/gate"]);
    for (const path of paths) {
      const { status, headers, text } = await get(path);
      expect(status, path).toBe(200);
      expect(headers.get("content-security-policy")).toContain("default-src 'none'");
      expect(text).not.toMatch(/<img src=x|<script| style=/);
      for (const target of linksIn(text, "")) {
        expect(target).toMatch(/^(\/ops\/gate\/|#main$)/);
        if (!/^#|sign-out$/.test(target)) paths.add(target);
      }
    }
    expect([...paths]).toEqual(expect.arrayContaining([decision, pin, "/ops/gate/repositories"]));
  });

  test.each([
    ["/decisions?verdict=refuse&rule=hold&writer=west&place=cart&from=2020-01-01&branch=", "Refused"],
    ["/decisions?rule=flap", "No decision matches"],
    ["/decisions?to=2020-01-01", "No decision matches"],
    ["/pins?place=SEARCH&state=below-floor", "shop/search"],
    ["/pins?place=%22%3E%3Cb%3E", 'value="&#34;&#62;&#60;b&#62;"'],
  ])("%s shows %s", async (path, words) => {
    expect((await get(path)).text).toContain(words);
  });

  test.each([
    ["/decisions?verdict=maybe", 400],
    ["/decisions?from=yesterday", 400],
    ["/decisions?cursor=x", 400],
    ["/pins?place=a&place=b", 400],
    ["/decisions/none", 404],
    ["/pins/%00", 404],
  ])("%s gets a page with %i", async (path, status) => {
    expect(await get(path)).toMatchObject({ status, text: expect.stringContaining("Go to the overview") });
  });
});

describe("signing in", () => {
  test("no token, a hook's token and a token for another repository read nothing", async () => {
    const hook = await service.token("--repository", "other");
    const other = await service.token("--role", "viewer", "--repository", "other");
    for (const path of [...LISTS, decision, pin]) {
      const answers = await Promise.all([undefined, hook, other].map((it) => get(path, { token: it })));
      expect(answers.map(({ status }) => status)).toEqual([401, 403, LISTS.includes(path) ? 200 : 404]);
      for (const { text } of answers) expect(text).not.toMatch(/shop\/|flux-west|\bmain<\/div>/);
    }
  });

  test("the cookie is guarded, and works until its token is revoked", async () => {
    const admin = await service.token("--role", "admin");
    const { headers } = await signIn({ token: ` ${admin}\n`, next: "/pins?place=cart" });
    expect(headers.get("location")).toBe("/ops/gate/pins?place=cart");
    const [cookie, ...attributes] = headers.get("set-cookie").split("; ");
    expect(attributes).toEqual(expect.arrayContaining(["HttpOnly", "Secure", "SameSite=Lax", "Path=/ops/gate"]));
    const visit = () => get("/pins", { token: undefined, headers: { cookie: `a=b; ${cookie}` } });
    expect((await visit()).status).toBe(200);
    await highwater(["token", "--data", service.data, "--revoke", admin]);
    expect(await visit()).toMatchObject({ status: 401, text: expect.stringContaining("revoked") });
  });

  test.each(["https://a.example/", "//a.example", "/\\a.example", "/\t/a.example", "/.//a.example", "/../", "//"])(
    "does not go on to %j",
    async (next) => {
      expect((await signIn({ token, next })).headers.get("location")).toBe("/ops/gate/");
    },
  );

  test("a bad token, another site's form and a token in the address start no session", async () => {
    const answers = [
      await signIn({ token: "nonsense" }),
      await signIn({ token }, { "sec-fetch-site": "cross-site" }),
      await ask(`${service.url}/sign-in?token=${token}`),
    ];
    expect(answers.map(({ status }) => status)).toEqual([401, 403, 200]);
    expect(answers.flatMap(({ headers }) => headers.getSetCookie())).toEqual([]);
  });
});

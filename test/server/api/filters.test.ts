import { beforeAll, describe, expect, test } from "vitest";
import { expectOneError } from "../../support/hook.ts";
import { highwater } from "../../support/process.ts";
import { EAST, manifest, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { ask, linksIn } from "../web/support.ts";
import { Api } from "./support.ts";

const EU = { name: "flux-eu", email: "eu@clusters.test" };
const EU2 = { name: "flux-eu2", email: "eu2@clusters.test" };
const app = (name, tag) => ({ [`${name}.yml`]: manifest({ [name]: tag }, name) });

const service = await Service.start();
const api = await Api.of(service);
const page = async (path) => (await ask(service.url + path, { token: api.token })).text;
const cli = (...args) => highwater([...args, "--data", service.data]);
const logged = async (...args) => JSON.parse((await cli("log", "--format", "json", ...args)).stdout);
const namesOf = (decisions) => decisions.map(({ writer }) => writer.name);
const selected = (text, name) =>
  new RegExp(`<select name="${name}">(?:(?!</select>).)*selected>([^<]*)`).exec(text)?.[1];

/** Pushes as Gitea would, which tells the hook what it calls the repository. */
async function titled(name, owner, files) {
  const repo = await Repo.guarded(service, files, { policy: "window: off\n", install: ["--name", name] });
  const host = `GITEA_REPO_ID=${name} GITEA_REPO_USER_NAME=${owner} GITEA_REPO_NAME=Fleet`;
  await repo.git(["config", "remote.origin.receivepack", `${host} git-receive-pack`]);
  return repo;
}

beforeAll(async () => {
  const shop = await titled("r-17", "shop", { ...app("web", "1.2.0"), ...app("web2", "1.2.0"), ...app("db", "9.0") });
  await shop.accepts(EU, app("web", "1.3.0"));
  await shop.accepts(EU2, app("web2", "11.3.0"));
  await shop.refuses("downgrade", EAST, app("db", "8.0"));
  const other = await titled("r-18", "other", app("mill", "1.0.0"));
  await other.accepts({ name: "ana", email: "ana@people.test" }, app("mill", "1.1.0"));
  await api.filled("/pins", {}, 4);
});

describe("decisions", () => {
  test.each([
    ["place", "db", ["flux-east"]],
    ["place", "1.3.0", ["flux-eu"]],
    ["place", "web:1.2.0", ["flux-eu"]],
    ["place", "registry.example/shop/web", ["flux-eu"]],
    ["place", "shop/web", ["flux-eu2", "flux-eu"]],
    ["writer", "flux-eu", ["flux-eu"]],
    ["writer", "EU2@clusters.test", ["flux-eu2"]],
    ["writer", "@clusters", ["flux-eu2", "flux-eu"]],
    ["repository", "other/fleet", ["ana"]],
    ["repository", "r-18", ["ana"]],
  ])("%s %s finds the same in the API, the terminal and the page", async (name, text, writers) => {
    const found = await api.list("/decisions", { [name]: text });
    expect(namesOf(found)).toEqual(writers);
    expect(namesOf(await logged(`--${name}`, text))).toEqual(writers);
    const shown = linksIn(await page(`/decisions?${new URLSearchParams({ [name]: text })}`), "/decisions/");
    expect([...new Set(shown)]).toEqual(found.map(({ id }) => `/decisions/${id}`));
  });

  test("a part of a pin's id finds nothing", async () => {
    const [{ changes }] = await api.list("/decisions", { writer: "ana" });
    expect(await api.list("/decisions", { place: changes[0].pinId })).toHaveLength(1);
    expect(await api.list("/decisions", { place: changes[0].pinId.slice(4, 14) })).toEqual([]);
  });

  test("a link to a pin's or a writer's decisions shows names in the form", async () => {
    const [{ changes, writer }] = await api.list("/decisions", { writer: "ana" });
    const text = await page(`/decisions?repository=r-18&place=${changes[0].pinId}&writer=${writer.id}`);
    expect(["place", "writer", "repository"].map((name) => selected(text, name))).toEqual([
      "mill",
      "ana",
      "other/Fleet",
    ]);
    expect(text).toContain("Only registry.example/shop/mill in mill.yml.");
    expect(text).not.toMatch(/<input[^>]*value="[0-9a-f]{24}"/);
  });
});

describe("repositories", () => {
  test.each(["/decisions", "/pins", "/writers", "/landings"])("%s offers them by the host's names", async (path) => {
    expect(await page(path)).toContain('<option value="r-18">other/Fleet</option><option value="r-17">shop/Fleet');
    expect(selected(await page(`${path}?repository=shop/fleet`), "repository")).toBe("shop/Fleet");
  });

  test("the API's lists and status take the host's name", async () => {
    expect(await api.list("/pins", { repository: "other/Fleet" })).toMatchObject([{ file: "mill.yml" }]);
    expect(await api.list("/writers", { repository: "other/Fleet" })).toMatchObject([{ name: "ana" }]);
    expect((await cli("status", "--repository", "other/Fleet")).stdout).toMatch(/other\/Fleet +main[\s\S]*\nana /);
  });

  test("a name that fits two is an error that names both", async () => {
    const cause = /"fleet" fits 2 repositories: shop\/Fleet, other\/Fleet/;
    expect(await api.request("/decisions", { repository: "fleet" })).toMatchObject({
      status: 400,
      body: { error: expect.stringMatching(cause) },
    });
    expectOneError(await cli("log", "--repository", "fleet"), cause);
    expect(await page("/writers?repository=fleet")).toContain("fits 2 repositories: shop/Fleet, other/Fleet");
  });

  test("a name that fits none is said so, and does not look as if nothing had happened", async () => {
    const cause = /no repository named "leet"/;
    for (const path of [
      "/decisions",
      "/pins",
      "/writers",
      "/writer-groups",
      "/alerts",
      "/audit",
      "/images",
      "/status",
    ]) {
      expect((await api.get(path, { repository: "leet" })).warning, path).toMatch(cause);
    }
    expect(await api.get("/decisions", { repository: "shop/fleet" })).not.toHaveProperty("warning");
    for (const command of [["log"], ["log", "--audit"], ["status"]]) {
      expectOneError(await cli(...command, "--repository", "leet"), cause);
    }
    expect(await ask(`${service.url}/pins?repository=leet`, { token: api.token })).toMatchObject({
      status: 404,
      text: expect.stringContaining("No such repository"),
    });
  });

  test("a token for one repository learns no other's name", async () => {
    const own = await Api.of(service, "--repository", "r-18");
    expect(namesOf(await own.list("/decisions", { repository: "fleet" }))).toEqual(["ana"]);
    expect(await own.list("/decisions", { repository: "shop/Fleet" })).toEqual([]);
    expect((await ask(`${service.url}/decisions`, { token: own.token })).text).not.toMatch(/r-17|shop\/Fleet/);
  });
});

test("writers are found by name or email", async () => {
  expect(await api.list("/writers", { writer: "flux-eu" })).toMatchObject([{ name: "flux-eu" }]);
  expect(await page("/writers?writer=people.test")).toMatch(/<tbody><tr>(?!.*flux).*ana/s);
});

test("a pin's decisions include those from before it moved, by its old id or its new", async () => {
  const repo = await titled("r-19", "z", app("oven", "2.0.0"));
  await repo.refuses("downgrade", EAST, app("oven", "1.0.0"));
  const [old] = await api.filled("/pins", { repository: "r-19" });
  await repo.accepts(EAST, { "oven.yml": null, "moved.yml": app("oven", "2.0.0")["oven.yml"] });
  await repo.accepts(EAST, { "moved.yml": app("oven", "2.1.0")["oven.yml"] });
  const [moved] = await api.filled("/pins", { place: "moved.yml" });
  for (const { id } of [old, moved]) {
    expect(await api.list("/decisions", { place: id })).toMatchObject([{ verdict: "accept" }, { verdict: "refuse" }]);
  }
});

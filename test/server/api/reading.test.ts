import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { expectOneError, standIn, tokenOf } from "../../support/hook.ts";
import { eventually, highwater, scratch } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, Repo, search, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { Api, SPEC } from "./support.ts";

const LISTS = ["/decisions", "/repositories", "/pins", "/writers", "/alerts"];
const ODD = { name: "flux-\u001b[2J\u009b\u202e_100%", email: "odd@example.test" };
const PATHS = Object.keys(SPEC.paths)
  .filter((path) => SPEC.paths[path].get)
  .map((path) => [path, path.replace("{id}", "none")]);

const service = await Service.start({ args: ["--stuck-after", "1s"] });
const api = await Api.of(service);
let shop: Repo;
let other: Repo;

beforeAll(async () => {
  const files = { ...cart("1.2.0"), ...search("2.0.0") };
  shop = await Repo.guarded(service, files, { install: ["--name", "shop"] });
  await shop.accepts(EAST, cart("1.3.0"));
  await shop.accepts(OPERATOR, cart("1.2.0"), DECLARED);
  await shop.refuses("hold", EAST, cart("1.3.0"));
  await shop.refuses("downgrade", ODD, search("1.0.0"));

  other = await Repo.create(service);
  await other.past(EAST, files);
  await other.past(EAST, search("1.9.0"));
  await other.git(["push", "-q", "origin", "main"]);
  const token = await service.token("--host", "forge");
  const installed = await highwater([
    "install",
    other.bare,
    "--url",
    service.url,
    "--token",
    token,
    "--deadline",
    "30s",
  ]);
  expect(installed.status, installed.text).toBe(0);
  await eventually("a writer is stuck", async () => {
    await other.refuses("downgrade", WEST, cart("1.1.0"));
    return (await api.list("/alerts", { event: "stuck" })).some(({ repository }) => repository !== "shop");
  });
  await eventually("the alerts are at rest", async () => {
    return (await api.list("/alerts", { event: "stuck", state: "open" })).length === 0;
  });
  await api.filled("/alerts", { event: "rollback" });
  await api.filled("/pins", {}, 4);
});

describe("the API", () => {
  test.each([
    [{ verdict: "accept" }, ["operator", "flux-east"]],
    [{ rule: "hold", verdict: "refuse" }, ["flux-east"]],
    [{ repository: "shop", rule: "downgrade", place: "SHOP/search" }, [ODD.name]],
    [{ writer: "WEST" }, ["flux-west"]],
    [{ writer: "%" }, [ODD.name]],
    [{ place: "c_rt" }, []],
    [{ branch: "other" }, []],
    [{ until: "2020-01-01T00:00:00+01:00" }, []],
  ])("filters decisions by %j", async (query, names) => {
    expect((await api.list("/decisions", query)).map(({ writer }) => writer.name)).toEqual(names);
  });

  test.each(LISTS)("pages through %s", async (path) => {
    const seen = [];
    for (let page = {}; page.next !== null; seen.push(...page.items)) {
      page = await api.get(path, { limit: 1, ...(page.next && { cursor: page.next }) });
    }
    const ids = (items) => items.map((it) => it.id ?? it.name);
    expect(seen.length).toBeGreaterThan(1);
    expect(ids(seen)).toEqual(ids(await api.list(path)));
  });

  test("shows what needs attention, and a pin's timeline", async () => {
    const { held, belowFloor } = await api.get("/status");
    expect(belowFloor.items).toMatchObject([{ tag: "1.9.0", floor: "2.0.0" }]);
    expect(held.items).toMatchObject([{ file: "cart.yaml", holds: [{ value: "1.3.0", reason: "it crashes" }] }]);
    expect((await api.get(`/pins/${held.items[0].id}`)).timeline).toMatchObject({
      versions: [{ tag: "1.2.0" }, { tag: "1.3.0", direction: "up" }, { direction: "down", declared: "it crashes" }],
      refused: [{ tag: "1.3.0", rules: ["hold"] }],
      tags: ["1.2.0", "1.3.0"],
    });
    expect((await api.get(`/pins/${held.items[0].id}`, { limit: 1 })).timeline.earlier).toBe(2);
    expect(await api.list("/writers", { automation: false })).toMatchObject([{ name: "operator" }]);
  });

  test("takes a viewer's or an admin's token, and no other", async () => {
    const [admin, revoked] = await Promise.all(["admin", "viewer"].map((role) => service.token("--role", role)));
    await service.token("--revoke", revoked);
    for (const [, path] of PATHS) {
      const tokens = ["", "junk", revoked, tokenOf(shop), admin];
      const answers = await Promise.all(tokens.map((token) => api.request(path, {}, token)));
      expect(answers.map((it) => it.status)).toEqual([401, 401, 401, 403, path.endsWith("none") ? 404 : 200]);
      expect(answers[0].body.error).toContain("highwater token --role");
    }
  });

  test.each([
    ["--repository", "shop", (name) => name === "shop"],
    ["--host", "forge", (name) => name !== "shop"],
  ])("shows a token with %s %s nothing else", async (flag, value, isOwn) => {
    const scoped = await Api.of(service, flag, value);
    const own = (it) => isOwn(it.repository ?? it.name);
    for (const path of LISTS) {
      const all = await api.list(path);
      const foreign = all.find((it) => !own(it));
      expect(await scoped.list(path)).toEqual(all.filter(own));
      if (foreign.repository) expect(await scoped.list(path, { repository: foreign.repository })).toEqual([]);
      if (!SPEC.paths[`${path}/{id}`]) continue;
      expect(await scoped.request(`${path}/${foreign.id}`)).toEqual(await scoped.request(`${path}/none`));
      await scoped.get(`${path}/${all.find(own).id}`);
    }
    const [everything, seen] = [await api.get("/status"), await scoped.get("/status")];
    for (const list of ["alerts", "held", "belowFloor"])
      expect(seen[list].items).toEqual(everything[list].items.filter(own));
  });

  test.each([
    ["limit=0&verdict=nope&colour=red", ["colour", "limit", "verdict"]],
    ["limit=1.5&since=yesterday&until=2025-02-30T00:00:00Z", ["limit", "since", "until"]],
    ["rule=hold&rule=flap&place=%00&writer=", ["place", "rule", "writer"]],
    ["cursor=WzFd", ["cursor"]],
  ])("names the faults in %s", async (query, names) => {
    const { status, body } = await api.request("/decisions", query);
    expect([status, body.parameters.sort()]).toEqual([400, names]);
    for (const name of names) expect(body.error).toContain(name);
  });

  test.each(PATHS)("takes at %s just the parameters that the OpenAPI file lists", async (template, path) => {
    const listed = SPEC.paths[template].get.parameters.filter((it) => it.in === "query").map((it) => it.name);
    expect((await api.request(path, { x: 1 })).body.error).toContain(`takes ${listed.join(", ") || "none"}.`);
  });

  test("serves the OpenAPI file, and answers in JSON off its routes", async () => {
    const ask = async (path, method) => {
      const response = await fetch(`${service.url}/api/v1${path}`, { method });
      return [response.status, await response.json()];
    };
    const problem = { error: expect.any(String) };
    expect(await ask("/openapi.json")).toEqual([200, SPEC]);
    expect(await ask("/nothing")).toEqual([404, problem]);
    expect(await ask("/pins", "POST")).toEqual([405, problem]);
    expect(await ask("/pins/%ff")).toEqual([400, problem]);
  });
});

describe.concurrent("log and status", () => {
  const direct = (...args) => highwater([...args, "--data", service.data]);
  const remote = (...args) => highwater([...args, "--url", service.url], { env: { HIGHWATER_TOKEN: api.token } });

  test("give the API's decisions by token, by a minted token and from the database", async () => {
    const args = ["log", "--format", "json", "--verdict", "refuse", "--since", "1h", "-n", "2"];
    const expected = await api.list("/decisions", { verdict: "refuse", limit: 2 });
    for (const result of [await remote(...args), await direct(...args, "--url", service.url), await direct(...args)]) {
      expect(JSON.parse(result.stdout)).toEqual(expected);
    }
  });

  test("print for people, with control characters spelled out", async () => {
    const [{ id }] = await api.list("/decisions", { writer: "%" });
    const [list, full, status] = [await remote("log"), await remote("log", id), await direct("status")];
    expect(list.stdout).toMatch(new RegExp(`refused .*${id} +\\[downgrade\\] \\S+search 2.0.0 -> 1.0.0`));
    expect(full.stdout).toContain("[downgrade] search.yaml:7");
    expect(status.stdout).toMatch(/\[rollback\].*\[held\].*1\.3\.0 is held.*\[below floor\].*shop +main/s);
    for (const { stdout } of [list, full, status]) {
      expect(stdout).toContain("flux-\\u{1b}[2J\\u{9b}\\u{202e}");
      expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cf}]/u);
    }
  });

  test("say what is wrong", async () => {
    const empty = join(scratch(), "empty");
    mkdirSync(empty);
    const at = (url, token = api.token) => highwater(["status", "--url", url, "--token", token]);
    expectOneError(await highwater(["log", "--data", empty]), /Found no database/);
    expect(readdirSync(empty)).toEqual([]);
    expectOneError(await highwater(["log", "--url", service.url]), /--token/);
    expectOneError(await remote("log", "none"), /Found no decision/);
    expectOneError(await remote("status", "--repository", "shpo"), /no repository named "shpo"/);
    expectOneError(await at(service.url, tokenOf(shop)), /role viewer/);
    expectOneError(await at(await standIn((response) => response.end("{}"))), /does not answer as/);
    expectOneError(await at(await standIn((response) => response.destroy())), /does not answer \(/);
  });
});

test("a writer that keeps being refused is listed as stuck", async () => {
  const stuck = await eventually("it is stuck", async () => {
    await other.refuses("downgrade", WEST, cart("1.1.0"));
    return (await api.list("/writers", { automation: true })).find(({ state }) => state === "stuck");
  });
  expect(stuck.name).toBe(WEST.name);
});

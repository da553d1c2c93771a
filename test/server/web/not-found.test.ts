import { beforeAll, expect, test } from "vitest";
import { Service } from "../../support/service.ts";
import { ask, linksIn } from "./support.ts";

const BROWSER = { accept: "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8" };
let [service, token] = [];

beforeAll(async () => {
  service = await Service.start({ args: ["--public-url", "https://gate.example/ops/gate"] });
  token = await service.token("--role", "viewer");
});

test.each([
  ["/pinz", 404, "No such page"],
  ["/ops/gate/pinz", 404, "No such page"],
  ["/ops/gate/pins/a/b", 404, "No such page"],
  ["/ops/gate/pins/%E0%A4%A", 400, "Bad address"],
])("a browser at %s gets a page in the site's frame", async (path, status, title) => {
  const answer = await ask(service.url + path, { token, headers: BROWSER });
  expect(answer).toMatchObject({ status, text: expect.stringContaining(`<h1>${title}</h1>`) });
  expect(answer.headers.get("content-security-policy")).toContain("default-src 'none'");
  expect(linksIn(answer.text)).toContain("/ops/gate/decisions");
  expect(linksIn(answer.text).filter((it) => !it.startsWith("/ops/gate/"))).toEqual([]);
});

test("someone who is not signed in gets that page without the tabs", async () => {
  const { status, text } = await ask(`${service.url}/pinz`, { headers: BROWSER });
  expect([status, text.includes("No such page"), text.includes("<nav")]).toEqual([404, true, false]);
});

test("other clients get text, and the API's get JSON", async () => {
  expect(await ask(`${service.url}/pinz`, { token })).toMatchObject({ status: 404, text: "No such route.\n" });
  expect(await ask(`${service.url}/pins/%E0%A4%A`)).toMatchObject({ status: 400, text: "The request is malformed.\n" });
  const { status, text } = await ask(`${service.url}/api/v1/pinz`, { token, headers: BROWSER });
  expect([status, JSON.parse(text)]).toEqual([404, { error: "No such route. See /api/v1/openapi.json." }]);
});

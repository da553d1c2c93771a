import { expect, test } from "vitest";
import { operated, prod } from "../../app/actions/support.ts";
import { EAST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { ask, MARKUP } from "./support.ts";

const service = await Service.start();
const [repo, other] = [await operated(service), await operated(service)];
await repo.refuses("downgrade", EAST, prod("1.1.0"));
const page = `${service.url}/decisions/${await repo.lastRefusal()}`;
const viewer = await service.token("--role", "viewer");

const proofFor = async (token) => /name="proof" value="([^"]+)"/.exec((await ask(page, { token })).text)?.[1];
const locksOf = async (it) => (await it.get("status")).locks;

async function send(action, fields, { token = repo.token, headers } = {}) {
  const form = {
    repository: repo.name,
    target: "prod",
    reason: "incident",
    proof: await proofFor(repo.token),
    ...fields,
  };
  return ask(`${service.url}/actions/${action}`, { form, headers: { cookie: `highwater_token=${token}`, ...headers } });
}

test("a viewer is shown no form", async () => {
  expect(await proofFor(repo.token)).toBeDefined();
  expect((await ask(page, { token: viewer })).text).not.toContain("/actions/");
});

test.each([
  ["with no proof", async () => [{ proof: "" }], 403, "another site"],
  ["with a made-up proof", async () => [{ proof: "a.b" }], 403, "another site"],
  [
    "with another token's proof",
    async () => [{ proof: await proofFor(await service.token("--role", "admin")) }],
    403,
    "another sign-in",
  ],
  ["from another site", async () => [{}, { headers: { "sec-fetch-site": "cross-site" } }], 403, "Another site"],
  ["by a viewer", async () => [{}, { token: viewer }], 403, "needs the role operator"],
  ["with no session", async () => [{}, { token: "" }], 401, "Sign in"],
  ["for another repository", async () => [{ repository: other.name }], 404, "Found no repository"],
  ["with no reason", async () => [{ reason: " " }], 400, "reason"],
  ["with a bad duration", async () => [{ for: "soon" }], 400, "must be a duration"],
  ["with a target that matches nothing", async () => [{ target: MARKUP }], 400, "No pin matches"],
])("a form %s does nothing, and says why", async (_, args, status, cause) => {
  const reply = await send("lock", ...(await args()));
  expect([reply.status, reply.text]).toEqual([status, expect.stringContaining(cause)]);
  expect(reply.text).not.toContain("<img src=x");
  expect([await locksOf(repo), await locksOf(other)]).toEqual([[], []]);
});

test("a form that is sent again does nothing more, even after its lock has ended", async () => {
  const fields = { proof: await proofFor(repo.token), reason: MARKUP, for: "" };
  const [first, second] = await Promise.all([send("lock", fields), send("lock", fields)]);
  const location = first.headers.get("location");
  expect([first.status, second.status, second.headers.get("location")]).toEqual([303, 303, location]);
  expect(await locksOf(repo)).toMatchObject([{ reason: MARKUP, until: null }]);
  for (const path of [location, "/", "/audit"]) {
    const { text } = await ask(service.url + path, { token: repo.token });
    expect([text.includes("&#60;img src=x"), text.includes("<img src=x")], path).toEqual([true, false]);
  }
  await repo.act("unlock", "prod");
  await send("lock", fields);
  expect(await locksOf(repo)).toEqual([]);
  expect((await repo.list("audit")).filter(({ event }) => event === "lock")).toHaveLength(1);
  expect((await ask(service.url + location, { token: other.token })).status).toBe(404);
});

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { expect, test } from "vitest";
import { api } from "../../app/autocommit/support.ts";
import { Gitea, PASSWORD } from "../../support/gitea.ts";
import { oidcArgs } from "../../support/oidc.ts";
import { Postgres } from "../../support/postgres.mjs";
import { afterFile, highwater, scratch } from "../../support/process.ts";
import { cart, EAST, OPERATOR } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { tool } from "../../support/tools.ts";

const [gitea, postgres] = await Promise.all([Gitea.start(), Postgres.start()]);
afterFile(() => postgres.remove());
const browser = await chromium.launch({ executablePath: tool("chromium") });
afterFile(() => browser.close());

// Two replicas behind a proxy that takes the prefix off. The first begins each sign-in, and the second finishes it.
const replicas = [];
const proxy = createServer((request, response) => {
  const { method, headers, url } = request;
  const target = replicas[url.includes("/sign-in/callback") ? 1 : 0].url + url.replace(/^\/gate/, "");
  const onward = forward(target, { method, headers, agent: false }, (reply) =>
    reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
  );
  request.pipe(onward.on("error", () => response.destroy()));
});
await once(proxy.listen(0, "127.0.0.1"), "listening");
afterFile(() => proxy.close().closeAllConnections());
// To a browser, this is another site than Gitea's.
const site = `http://localhost:${proxy.address().port}/gate`;

const app = await gitea.api("POST", "/user/applications/oauth2", {
  name: "Highwater",
  redirect_uris: [`${site}/sign-in/callback`],
  confidential_client: true,
});
const secret = join(scratch(), "secret");
writeFileSync(secret, randomBytes(32).toString("hex"));
const storage = ["--database", await postgres.database(), "--secret-file", secret];
const args = [
  ...storage,
  ...oidcArgs(gitea.url, { id: app.client_id, secret: app.client_secret }),
  ...["--public-url", site, "--oidc-role", "ops:oncall=operator:ops/*", "--oidc-role", "lab=viewer:lab/*"],
];
replicas.push(...(await Promise.all([1, 2].map(() => Service.start({ args })))));
const [service] = replicas;
const token = async (...flags) => (await highwater(["token", ...storage, ...flags])).stdout.trim();
const hookToken = await token("--host", "gitea");

/** An organisation with one team, one member and one repository. Gives the link in a refusal there. */
async function organisation(org, team, member) {
  await gitea.addUser({ name: member, email: `${member}@example.test` });
  await gitea.api("POST", "/orgs", { username: org, visibility: "private" });
  const { id } = await gitea.api("POST", `/orgs/${org}/teams`, {
    name: team,
    permission: "read",
    units: ["repo.code"],
  });
  await gitea.api("PUT", `/teams/${id}/members/${member}`);
  await gitea.api("POST", `/orgs/${org}/repos`, { name: "fleet", default_branch: "main" });
  const repo = await gitea.open(service, `${org}/fleet`);
  await repo.past(OPERATOR, cart("1.2.0"));
  await repo.guard({ install: ["--token", hookToken] });
  return /http:\/\/localhost\S+/.exec(await repo.refuses("downgrade", EAST, cart("1.1.0")))[0];
}
const [inOps, inLab] = [
  await organisation("ops", "OnCall", "night-shift"),
  await organisation("lab", "devs", "tester"),
];
await gitea.addUser({ name: "guest", email: "guest@example.test" });

/** Set HIGHWATER_TEST_SCREENSHOTS to a folder to keep a picture. */
async function look(page, name) {
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(page.viewportSize().width);
  const folder = process.env.HIGHWATER_TEST_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
}

async function signIn(user, link, options) {
  const page = await browser.newPage(options);
  await page.goto(link);
  await look(page, `${user}-before`);
  await page.getByRole("link", { name: /^Sign in with 127/ }).click();
  await page.locator("#user_name").fill(user);
  await page.locator("#password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await page.locator("#authorize-app").click();
  await page.waitForURL(`${site}/**`);
  await look(page, `${user}-after`);
  return page;
}

test("a team's member goes from a refusal through Gitea back to it, acts under their name, and signs out", async () => {
  const page = await signIn("night-shift", inOps, { colorScheme: "light" });
  expect(page.url()).toBe(inOps);
  await page.getByText("Allow once").click();
  const form = page.getByRole("form", { name: "Allow once" });
  await form.getByLabel("Reason").fill("it crashes");
  await form.getByRole("button").click();
  await page.waitForURL(`${site}/audit/*`);
  await page.getByRole("link", { name: "Audit" }).click();
  expect(await page.getByRole("table").innerText()).toContain("night-shift allowed");
  expect((await page.goto(inLab)).status()).toBe(404);
  const cookies = await page.context().cookies(site);
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.waitForURL(`${site}/sign-in`);
  const cookie = cookies.map(({ name, value }) => `${name}=${value}`).join("; ");
  expect(await (await fetch(replicas[1].url, { headers: { cookie } })).text()).toContain("Your session has ended");
});

test("an organisation's member only views its repositories", async () => {
  const page = await signIn("tester", inLab, { colorScheme: "dark" });
  expect([page.url(), await page.locator("details.action").count()]).toEqual([inLab, 0]);
  expect(await page.locator("header").innerText()).toContain("tester, viewer of lab/*");
  await page.goto(`${site}/repositories`);
  const listed = await page.getByRole("table").innerText();
  expect([listed.includes("lab/fleet"), listed.includes("ops/fleet")]).toEqual([true, false]);
  expect((await page.goto(inOps)).status()).toBe(404);
});

test("a user in no group sees nothing, and is told why", async () => {
  const page = await signIn("guest", inOps, { viewport: { width: 360, height: 740 }, hasTouch: true });
  expect(await page.getByRole("alert").innerText()).toContain("knows you as guest, but you are in no group");
  expect((await page.goto(inOps)).status()).toBe(401);
});

test("tokens keep their repository when Gitea renames it, and a glob fits only the new name", async () => {
  const mint = (name) => token("--role", "viewer", "--repository", name);
  const tokens = [await mint("lab/fleet"), await mint("lab/fl*"), await mint("*/sh*")];
  const seen = () =>
    Promise.all(
      tokens.map(async (viewer) => (await api({ service, viewer }, "repositories")).items.map((it) => it.title)),
    );
  expect(await seen()).toEqual([["lab/fleet"], ["lab/fleet"], []]);
  await gitea.api("PATCH", "/repos/lab/fleet", { name: "ships" });
  await (await gitea.open(service, "lab/ships")).accepts(EAST, cart("1.3.0"));
  expect(await seen()).toEqual([["lab/ships"], [], ["lab/ships"]]);
  expect(await token("--list")).toMatch(/hook +the host gitea/);
});

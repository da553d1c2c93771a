import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { expect, test } from "vitest";
import { operated, prod, staging } from "../../app/actions/support.ts";
import { afterFile, eventually } from "../../support/process.ts";
import { DECLARED, EAST, OPERATOR } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { tool } from "../../support/tools.ts";
import { MARKUP, SERVICE_ARGS } from "./support.ts";

const browser = await chromium.launch({ executablePath: tool("chromium") });
afterFile(() => browser.close());
const service = await Service.start({ args: SERVICE_ARGS });

async function signedIn({ token }, options) {
  const page = await browser.newPage({ javaScriptEnabled: false, ...options });
  await page.goto(service.url);
  await page.getByLabel("Token").fill(token);
  await page.getByRole("button", { name: "Sign in" }).click();
  return page;
}

test.each([
  ["light", { width: 1280, height: 900 }],
  ["dark", { width: 1280, height: 900 }],
  ["dark", { width: 360, height: 740 }],
])("an incident goes from its alert to the release, in %s at %j", async (colorScheme, viewport) => {
  const repo = await operated(service);
  const page = await signedIn(repo, { colorScheme, viewport, hasTouch: viewport.width < 800 });
  let count = 0;
  /** Set HIGHWATER_TEST_SCREENSHOTS to a folder to keep a picture of each step. */
  const look = async () => {
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(viewport.width);
    const folder = process.env.HIGHWATER_TEST_SCREENSHOTS;
    if (folder)
      await page.screenshot({ path: join(folder, `${colorScheme}-${viewport.width}-${++count}.png`), fullPage: true });
  };
  const card = async (hasText, meanwhile) => {
    const found = page.getByRole("article").filter({ hasText });
    await eventually(`a card says ${hasText}`, async () => {
      await meanwhile?.();
      await page.goto(service.url);
      return found.count();
    });
    return found;
  };
  /** Opens a form in a card, sends it, and gives what the page then says. */
  const act = async (within, name, fields) => {
    await within.getByText(name, { exact: true }).click();
    const form = within.getByRole("form", { name, exact: true });
    for (const [label, value] of Object.entries(fields)) await form.getByLabel(label).fill(value);
    await look();
    await form.getByRole("button").click();
    return page.getByRole("status").innerText();
  };

  await repo.accepts(OPERATOR, prod("1.1.0"), DECLARED);
  const lock = { "Image, file or folder": "envs/prod", Reason: MARKUP };
  expect(await act(await card("rolled back"), "Lock", lock)).toContain(
    `oncall locked envs/prod on main with no end (${MARKUP})`,
  );
  await look();
  const extension = { "From now, for": "4d", Reason: "the weekend" };
  expect(await act(await card("rolled back"), "Extend the hold", extension)).toContain("to last until");
  await page.goto(service.url);
  expect(await page.getByRole("table", { name: "Active holds" }).innerText()).toMatch(/in (4d|3d 23h)/);

  await repo.refuses("downgrade", EAST, staging("1.1.0"));
  await page.goto(`${service.url}/decisions/${await repo.lastRefusal()}`);
  expect(await act(page, "Allow once", { Reason: "staging too" })).toContain("allowed flux-east to land");
  await card("may land once");
  await look();
  await repo.accepts(EAST, staging("1.1.0"));

  const stuck = await card("Keeps asking for", () => repo.refuses("lock", EAST, prod("1.2.0")));
  expect(await stuck.getByText("Allow once").count()).toBe(1);
  expect(await act(stuck, "Unlock envs/prod", { Reason: "it was the database" })).toContain("unlocked envs/prod");
  expect(await act(await card("Keeps asking for"), "End the hold", { Reason: "it was the database" })).toContain(
    "ended the hold",
  );
  expect(await (await card("Keeps asking for")).innerText()).toContain("its next try should pass");
  await repo.accepts(EAST, prod("1.2.0"));
  await act(await card("envs/staging"), "End the hold", { Reason: "all is well" });
  await repo.accepts(EAST, staging("1.2.0"));
  await eventually("all is well", async () =>
    (await (await page.goto(service.url)).text()).includes("Nothing needs attention"),
  );

  await page.getByRole("link", { name: "Audit" }).click();
  const events = await page.getByRole("table", { name: "Audit" }).locator(".badge").allInnerTexts();
  expect(events.reverse().join(" ")).toBe(
    "token-made token-made rollback lock hold allow rollback unlock unhold unhold",
  );
  await look();
});

test("a form on another site does nothing, though the browser is signed in", async () => {
  const repo = await operated(service);
  const page = await signedIn(repo);
  const fields = Object.entries({ repository: repo.name, target: "prod", reason: "a prank" });
  const inputs = fields.map(([name, value]) => `<input name="${name}" value="${value}">`).join("");
  const form = `<form method="post" action="${service.url}/actions/lock">${inputs}<button>Win</button></form>`;
  const site = createServer((_, response) => response.setHeader("content-type", "text/html").end(form));
  await once(site.listen(0, "127.0.0.1"), "listening");
  afterFile(() => site.close().closeAllConnections());
  await page.goto(`http://127.0.0.1:${site.address().port}`);
  await page.getByRole("button").click();
  expect(await page.getByRole("heading").innerText()).toBe("Not from here");
  expect((await repo.get("status")).locks).toEqual([]);
});

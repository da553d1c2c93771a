import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { chromium } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { afterFile, BIN, baseEnv, eventually, scratch } from "../../support/process.ts";
import { Service } from "../../support/service.ts";
import { tool } from "../../support/tools.ts";
import { ask, linksIn, MARKUP, SERVICE_ARGS, troubledRepo } from "./support.ts";

let [browser, service, token, decision, pin] = [];

beforeAll(async () => {
  browser = await chromium.launch({ executablePath: tool("chromium") });
  afterFile(() => browser.close());
  service = await Service.start({ args: [...SERVICE_ARGS, "--public-url", "http://gate.example/gate"] });
  token = await service.token("--role", "viewer");
  const { refusal } = await troubledRepo(service, token);
  decision = /http:\/\/gate\.example(\S+)/.exec(refusal)[1];
  [pin] = linksIn((await ask(service.url + decision, { token })).text, "/gate/pins/");
});

async function tabTo(page, target) {
  for (let presses = 0; presses < 30 && (await target.and(page.locator(":focus")).count()) === 0; presses++) {
    await page.keyboard.press("Tab");
  }
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
}

test("the keyboard alone, with no JavaScript, goes from the hook's link to the timeline and signs out", async () => {
  const page = await browser.newPage({ javaScriptEnabled: false });
  await page.goto(service.url + decision);
  await page.getByLabel("Token").fill(token);
  await tabTo(page, page.getByRole("button", { name: "Sign in" }));
  expect(page.url()).toBe(service.url + decision);
  await tabTo(page, page.getByRole("link", { name: "shop/cart" }).first());
  expect(await page.getByRole("table", { name: "History" }).innerText()).toContain(`Declared: ${MARKUP}`);
  await tabTo(page, page.getByRole("figure").getByRole("link", { name: "Refused" }));
  expect(page.url()).toBe(service.url + decision);
  await tabTo(page, page.getByRole("button", { name: "Sign out" }));
  expect((await page.goto(service.url + decision)).status()).toBe(401);
});

test.each([
  ["light", 1280, "rgb(246, 247, 249)"],
  ["dark", 320, "rgb(16, 20, 24)"],
])("in %s at %i pixels, every page fits and breaks no policy", async (colorScheme, width, background) => {
  const extraHTTPHeaders = { authorization: `Bearer ${token}` };
  const page = await browser.newPage({ colorScheme, viewport: { width, height: 700 }, extraHTTPHeaders });
  const complaints = [];
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  const lists = ["", "decisions", "pins", "images", "audit", "writers", "repositories", "sign-in"].map(
    (name) => `/gate/${name}`,
  );
  for (const path of [...lists, decision, pin]) {
    await page.goto(service.url + path);
    const seen = await page.evaluate(() => ({
      width: document.documentElement.scrollWidth,
      background: getComputedStyle(document.body).backgroundColor,
      images: document.querySelectorAll("main img").length,
    }));
    expect(seen, path).toEqual({ width, background, images: 0 });
  }
  expect(complaints).toEqual([]);
});

test("the link that demo --serve prints opens on a stuck writer, and Ctrl-C leaves nothing", async () => {
  const tmp = scratch("tmp");
  const child = spawn(process.execPath, [BIN, "demo", "--serve"], { env: { ...baseEnv, TMPDIR: tmp } });
  afterFile(() => child.kill("SIGKILL"));
  let output = "";
  child.stdout.on("data", (chunk) => {
    output += chunk;
  });
  const address = await eventually("the demo prints its link", () => /(http\S+token=\S+)\n/.exec(output)?.[1], 90);
  const page = await browser.newPage();
  const stuck = page.getByRole("article").filter({ hasText: "Keeps asking for" });
  await eventually("a writer is stuck", () => page.goto(address).then(() => stuck.count()));
  expect(page.url()).not.toContain("token");
  expect(await stuck.innerText()).toMatch(/flux-eu[\s\S]*Held up with it\s+ghcr.io\/acme\/api 2.0.0 → 2.1.0/);
  child.kill("SIGINT");
  expect(await once(child, "close")).toEqual([130, null]);
  expect(readdirSync(tmp)).toEqual([]);
});

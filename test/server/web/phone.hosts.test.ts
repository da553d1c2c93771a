import { chromium } from "playwright-core";
import { beforeAll, describe, expect, test } from "vitest";
import { afterFile, eventually } from "../../support/process.ts";
import { cart, EAST, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { tool } from "../../support/tools.ts";
import { Api } from "../api/support.ts";
import { SERVICE_ARGS, troubledRepo } from "./support.ts";

const TAGS = ["master-be39a52-1787328672", "master-0c1d2e3-1787328699", "master-77aa0b1-1787329001"];
const ACTION = `<article class="card"><details open><summary>Lock</summary><form>
  <label>Reason<input name="reason"></label><label>For<select><option>1h</option></select></label>
  <label>Notes<textarea></textarea></label><label><input type="checkbox">Every branch</label><button>Go</button>
</form></details></article>`;
let [browser, service, api, paths, held, stamped] = [];

beforeAll(async () => {
  browser = await chromium.launch({ executablePath: tool("chromium") });
  afterFile(() => browser.close());
  service = await Service.start({ args: SERVICE_ARGS });
  api = await Api.of(service);
  await troubledRepo(service, api.token);
  const repo = await Repo.create(service);
  for (const tag of TAGS) await repo.past(EAST, cart(tag, "stamped.yaml"));
  await repo.guard();
  [stamped] = await api.filled("/pins", { place: "stamped.yaml" });
  [held] = await api.filled("/pins", { state: "held" });
  const [decision] = await api.list("/decisions", { verdict: "refuse" });
  const lists = [
    "",
    "decisions",
    "landings",
    "pins?place=shop",
    "images",
    "writers",
    "repositories",
    "sign-in",
    "typo",
  ];
  paths = [...lists, `decisions/${decision.id}`, `pins/${held.id}`, `images/${held.imageId}`];
});

/** The targets under 44 px either way. A checkbox is tapped by its label. */
function smallTargets() {
  return [...document.querySelectorAll("a, button, input, select, textarea, summary")]
    .filter((it) => it.checkVisibility())
    .filter((it) => {
      const { width, height } = (it.matches("[type=checkbox]") ? it.closest("label") : it).getBoundingClientRect();
      return width < 44 || height < 44;
    })
    .map((it) => it.outerHTML.slice(0, 200));
}

describe.each([320, 375, 820])("a touch screen of %i pixels", (width) => {
  async function open(path) {
    const extraHTTPHeaders = { authorization: `Bearer ${api.token}` };
    const page = await browser.newPage({ viewport: { width, height: 700 }, hasTouch: true, extraHTTPHeaders });
    await page.goto(`${service.url}/${path}`);
    return page;
  }

  test("every page fits, and its targets and a card's form are at least 44 px", async () => {
    const page = await open("");
    for (const path of paths) {
      await page.goto(`${service.url}/${path}`);
      await page.locator("main").evaluate((main, form) => main.insertAdjacentHTML("beforeend", form), ACTION);
      expect(await page.evaluate(smallTargets), path).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(width);
    }
  });

  test("the tabs are in one row, also with one more, and the current one is in view", async () => {
    const page = await open("repositories");
    const current = page.locator("nav [aria-current]");
    const isInView = ({ x, width: own }) => x >= 0 && x + own <= width;
    await eventually("the current tab is in view", async () => isInView(await current.boundingBox()));
    await current.evaluate((tab) => tab.after(tab.cloneNode(true)));
    const tops = await page.locator("header nav a").evaluateAll((tabs) => tabs.map((it) => it.offsetTop));
    expect(new Set(tops).size).toBe(1);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
  });

  test("the chart's labels are whole, and on the screen", async () => {
    const page = await open(`pins/${stamped.id}`);
    const labels = await page.locator("figure text:visible", { hasText: "master" }).all();
    expect(await Promise.all(labels.map((it) => it.textContent()))).toEqual(TAGS);
    for (const { x, width: own } of await Promise.all(labels.map((it) => it.boundingBox()))) {
      expect([x >= 0, x + own <= width]).toEqual([true, true]);
    }
  });

  test("a hold's end and other exact times need no tooltip", async () => {
    const page = await open("");
    const end = held.holds[0].until.slice(0, 16).replace("T", " ");
    expect(await page.getByRole("table", { name: "Active holds" }).innerText()).toContain(`${end} UTC`);
    const began = page.locator("article time[title]").first();
    const shown = await began.evaluate((it) => getComputedStyle(it, "::after").content);
    expect(shown).toContain(await began.getAttribute("title"));
  });
});

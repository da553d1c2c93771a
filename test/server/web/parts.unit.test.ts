import { expect, test } from "vitest";
import { pageLinks } from "../../../service/server/web/parts/blocks.ts";
import { html, link } from "../../../service/server/web/parts/html.ts";
import { positionsOf, rowsOf } from "../../../service/server/web/timeline/scale.ts";

test("values are text, templates are markup, and links get the prefix", () => {
  const page = html`<a href="${link("/pins", { place: "a&b", state: "" })}">${["<'\u202e", html`<br>`, 0, false]}</a>`;
  expect(page.render("/gate")).toBe('<a href="/gate/pins?place=a%26b">&#60;&#39;\\u{202e}<br>0</a>');
});

test("the next page keeps the filters", () => {
  const links = pageLinks("/pins", { place: "cart", cursor: "one" }, "two").render("");
  expect(links.match(/(?<=href=")[^"]+/g)).toEqual(["/pins?place=cart", "/pins?place=cart&#38;cursor=two"]);
});

test.each([
  ["ten seconds after years of nothing", [0, 1e11, 1e11 + 1000, 1e11 + 1001, 1e11 + 10_000]],
  ["one instant", [5, 5, 5, 5, 5]],
])("five events in %s stay apart", (_, times) => {
  const xs = positionsOf(times);
  expect([xs[0], xs[4]]).toEqual([0, 100]);
  for (let index = 1; index < xs.length; index++) expect(xs[index] - xs[index - 1]).toBeGreaterThan(15);
});

test.each([1, 5, 16, 200, 2000])("the labels of %i tags fit one screen, and do not overlap", (length) => {
  const tags = Array.from({ length }, (_, index) => `1.${index}`);
  const { height, labelled, yOf } = rowsOf(tags);
  expect(height).toBeLessThan(450);
  expect([labelled[0], labelled.at(-1)]).toEqual([tags[0], tags.at(-1)]);
  for (let at = 1; at < labelled.length; at++) expect(yOf(labelled[at - 1]) - yOf(labelled[at])).toBeGreaterThan(20);
});

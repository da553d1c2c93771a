import { expect, test } from "vitest";
import { deadline } from "../../../service/server/web/parts/text.ts";
import { tagLabels } from "../../../service/server/web/timeline/labels.ts";

test.each([
  [
    ["master-be39a52-1787328672", ""],
    ["master-be39a52-1787328672", "(no tag)"],
  ],
  [["0123456789abcdef0123456789abcdef01234567"], ["0123456789abc…cdef01234567"]],
  [
    ["release-candidate-of-the-shop-7-alpine3.22-amd64", "release-candidate-of-the-shop-8-alpine3.22-amd64", "1.0"],
    ["…e-shop-7-alpine3.22-amd64", "…e-shop-8-alpine3.22-amd64", "1.0"],
  ],
])("%j are labelled %j", (tags, labels) => {
  expect([...tagLabels(tags, 26).values()]).toEqual(labels);
});

test("a hold's end is text, with its weekday", () => {
  expect(deadline("2099-03-07T09:30:00.000Z").render("")).toMatch(/>Sat 2099-03-07 09:30 UTC<\/time>\s*<small>in \d/);
});

import { expect, test } from "vitest";
import { orderText, rankVersions } from "../../../service/core/pin-state/drift.ts";
import { finish } from "../../../service/core/work.ts";

const under = (order, values) =>
  values.split(" ").map((value) => ({ tag: value.split("@")[0], digest: value.split("@")[1] ?? "", order }));
const AUTO = orderText("auto", {}, undefined);
const ranked = (versions) =>
  finish(rankVersions(versions))
    .map(({ tag, standing, behind }) => `${tag} ${behind ? `< ${behind}` : standing}`)
    .join(", ");

test.each([
  ["1.2.0", "1.2.0 highest"],
  ["latest", "latest highest"],
  ["1.2.0 1.9.0 1.10.0", "1.10.0 highest, 1.9.0 < 1.10.0, 1.2.0 < 1.10.0"],
  ["v1.2.0 1.2.0", "v1.2.0 highest, 1.2.0 highest"],
  ["latest 1.0.0 1.1.0", "1.1.0 highest, 1.0.0 < 1.1.0, latest unordered"],
  ["9f2c1ab 4e7d0c3", "9f2c1ab unordered, 4e7d0c3 unordered"],
  ["1.2.0@a 1.2.0", "1.2.0 highest, 1.2.0 highest"],
  ["stable@a stable@b", "stable unordered, stable unordered"],
  ["2.0.0-rc.1 2.0.0", "2.0.0 highest, 2.0.0-rc.1 < 2.0.0"],
])("%s stand as: %s", (values, expected) => {
  expect(ranked(under(AUTO, values))).toBe(expected);
});

test("each place is judged by its own order", () => {
  const none = under(orderText("none", {}, undefined), "1.0.0");
  expect(ranked([...none, ...under(AUTO, "1.1.0 1.2.0")])).toBe("1.2.0 highest, 1.1.0 < 1.2.0, 1.0.0 unordered");
  const byName = orderText("auto", {}, { policy: { by: "alphabetical" } });
  expect(ranked(under(byName, "bionic focal"))).toBe("focal highest, bionic < focal");
});

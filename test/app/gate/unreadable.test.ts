import { expect, test } from "vitest";
import { eventually } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, pushedBy, Repo, search } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const service = await Service.start();

const withText = (text) => ({ "cart.yaml": cart("1.1.0")["cart.yaml"] + text });
const bomb = Array.from({ length: 12 }, (_, n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : "x")}]\n`).join(
  "",
);

test.concurrent.each([
  ["a syntax error", withText("broken: [\n"), /line \d+/],
  ["a syntax error with no trace of a pin", { "cart.yaml": "a: [\n" }, /line \d+/],
  ["an alias bomb", withText(bomb), /aliases expand past the limit/],
  ["deep nesting", withText(`deep: ${"[".repeat(5000)}${"]".repeat(5000)}\n`), /limit of 200/],
  ["a binary file", { "cart.yaml": Buffer.from([1, 0, 0, 0, 159, 0, 2, 0, 0, 7, 200]) }, /binary/],
  ["a huge file", withText("# padding\n".repeat(1_700_000)), /limit of 16 MiB/],
])("automation may not turn a manifest into %s", async (_name, files, cause) => {
  const repo = await Repo.guarded(service, cart("1.2.0"));
  expect(await repo.refuses("unreadable", EAST, files)).toMatch(cause);
});

test.concurrent("a person is only warned, and the floor outlives the broken file", async () => {
  const repo = await Repo.guarded(service, cart("1.2.0"));
  expect(await repo.accepts(OPERATOR, withText("broken: [\n"))).toMatch(/\[unreadable\].*warning/);
  await repo.refuses("downgrade", OPERATOR, cart("1.1.0"));
  await repo.accepts(OPERATOR, cart("1.2.0"));
});

test.concurrent("a person outside rollbackBy is refused, and a declaration passes", async () => {
  const repo = await Repo.guarded(service, cart("1.2.0"), { policy: "rollbackBy: [release]\n" });
  await repo.refuses("unreadable", pushedBy(OPERATOR, "guest"), withText("broken: [\n"), DECLARED);
  await repo.accepts(pushedBy(EAST, "release"), withText("broken: [\n"), DECLARED);
});

test.concurrent("an empty file is not unreadable", async () => {
  const repo = await Repo.guarded(service, { ...cart("1.2.0"), ...search("1.0.0") });
  expect(await repo.accepts(OPERATOR, { "cart.yaml": "", "search.yaml": "# moved\n" })).not.toContain("remote:");
});

test("allowAfter's clock survives a restart, and so does the rollback", async () => {
  const own = await Service.start();
  const repo = await Repo.guarded(own, cart("1.2.0"), { policy: "allowAfter: 1s\n" });
  await repo.refuses("downgrade", EAST, cart("1.1.0"));
  const refusedAt = Date.now();
  await own.kill();
  await own.boot();
  await eventually("the wait is over", () => Date.now() > refusedAt + 1000);
  expect(await repo.accepts(EAST, cart("1.1.0"))).toContain("allowAfter");
  await own.kill();
  await own.boot();
  expect(await repo.accepts(EAST, cart("1.1.1"))).not.toContain("remote:");
});

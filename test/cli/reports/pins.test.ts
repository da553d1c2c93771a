import { beforeAll, expect, test } from "vitest";
import { highwater } from "../../support/process.ts";
import { cart, DECLARED, EAST, manifest, OPERATOR, Repo, search, WEST } from "../../support/repo.ts";

let repo: Repo;
const say = (...args) => highwater([...args, "-C", repo.work]);

beforeAll(async () => {
  repo = await Repo.create();
  const others = { "hash.yaml": manifest({ mail: "9f3c2ab" }), "old.yaml": manifest({ legacy: "4.0.0" }) };
  await repo.past(OPERATOR, { ...cart("1.0.0", "apps/cart.yaml"), ...search("2.0.0"), ...others });
  for (let minor = 1; minor <= 10; minor++) await repo.past(EAST, cart(`1.${minor}.0`, "apps/cart.yaml"));
  await repo.past(WEST, cart("1.9.0", "apps/cart.yaml"));
  await repo.commit(OPERATOR, search("1.0.0"), DECLARED);
  await repo.commit(OPERATOR, { "search.yaml": `# moved down\n${search("1.0.0")["search.yaml"]}`, "old.yaml": null });
});

test("pins lists floors and holds, with the lines of the revision", async () => {
  expect(JSON.parse((await say("pins", "--format", "json")).stdout)).toMatchObject([
    { file: "apps/cart.yaml", line: 7, image: "registry.example/shop/cart", tag: "1.9.0", floor: "1.10.0" },
    { file: "hash.yaml", floor: null },
    { file: "search.yaml", line: 8, tag: "1.0.0", floor: "1.0.0", holds: [{ value: "2.0.0" }] },
  ]);
  const { stdout } = await say("pins", "main~");
  expect(stdout).toContain("search.yaml:7");
  expect(stdout).toContain("4 pins in 4 files of main~, 1 below the floor.");
});

test.each(["cart", "shop/cart", "registry.example/shop/cart:1.9.0", "./apps/", "apps/cart.yaml", "cart.yaml"])(
  "explain finds a pin by %s",
  async (name) => {
    expect((await say("explain", name)).stdout.match(/^\S+/gm)).toEqual(["apps/cart.yaml:7"]);
  },
);

test("explain shows the floor, holds, writers and history", async () => {
  const { stdout } = await say("explain", "cart");
  expect(stdout).toMatch(/Floor: +1\.10\.0, set .* by flux-east/);
  expect(stdout).toContain("(automation), 10 changes");
  expect(stdout).toMatch(/1\.9\.0 +flux-west +down/);
  expect(stdout).toContain("For 2 earlier changes, add --all.");
  expect((await say("explain", "cart", "--all")).stdout).toMatch(/1\.0\.0 +operator +added/);
  expect((await say("explain", "search")).stdout).toMatch(/Holds: +2\.0\.0 until .*declared: it crashes/s);
  expect((await say("explain", "legacy")).stdout).toContain("old.yaml (deleted)");
});

test("explain suggests near names", async () => {
  const { status, stderr } = await say("explain", "serach");
  expect(status).toBe(2);
  expect(stderr).toContain("Did you mean registry.example/shop/search?");
});

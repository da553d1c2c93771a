import { describe, expect, test } from "vitest";
import { Registries } from "../../../service/infra/registry/registries.ts";
import { openDatabase } from "../../../service/infra/store/database.ts";
import { afterFile, eventually, sqliteUrl } from "../../support/process.ts";
import { ABSENT, pass, present, setUp, signal, unknown, WEB } from "./support.ts";

async function open(url = sqliteUrl()) {
  const database = await openDatabase({ database: url });
  afterFile(() => database.destroy());
  return database;
}

describe.each(["memory", "the database"])("in %s", (place) => {
  async function start() {
    // The clock now moves only when it is told to.
    pass(0);
    return setUp({ database: place === "memory" ? undefined : await open() });
  }

  test("presence lasts 30 s, unless a fresh answer is wanted", async () => {
    const { registry, ask, digest, lookups } = await start();
    await ask();
    const second = registry.push(WEB, "1.0");
    pass(29_000);
    expect(await ask()).toEqual(present(digest));
    pass(1000);
    expect(await ask()).toEqual(present(second));
    const third = registry.push(WEB, "1.0");
    expect([await ask("1.0", { isFresh: true }), await ask()]).toEqual([present(third), present(third)]);
    expect(lookups.map(({ isCached }) => isCached)).toEqual([false, true, false, false, true]);
  });

  test("absence lasts 5 s, and unknown not at all", async () => {
    const { registry, ask, lookups } = await start();
    registry.failure = 503;
    await ask("2.0");
    registry.failure = 0;
    await ask("2.0");
    const digest = registry.push(WEB, "2.0");
    pass(4000);
    expect(await ask("2.0")).toEqual(ABSENT);
    pass(1000);
    expect(await ask("2.0")).toEqual(present(digest));
    expect(lookups).toMatchObject(
      ["unknown", "absent", "absent", "present"].map((outcome) => ({ kind: "manifest", outcome })),
    );
  });

  test("details are kept by digest, so a tag costs one HEAD", async () => {
    const { registry, details, digest, lookups } = await start();
    const first = await details();
    pass(60_000);
    registry.requests = [];
    expect([await details(digest), await details()]).toEqual([first, first]);
    expect(registry.requests.map(({ method }) => method)).toEqual(["HEAD"]);
    registry.push(WEB, "1.0", { revision: "4e7d0c3" });
    pass(60_000);
    expect((await details()).value.revision).toBe("4e7d0c3");
    expect(lookups).toMatchObject([false, true, false, false].map((isCached) => ({ kind: "details", isCached })));
  });

  test("a tag list is as old as its caller permits", async () => {
    const { registry, tags } = await start();
    await tags();
    registry.push(WEB, "2.0");
    pass(60_000);
    expect([await tags(61_000), await tags(59_000)]).toEqual([present(["1.0"]), present(["1.0", "2.0"])]);
  });
});

test("replicas share answers and pauses, but only for registries that they allow", async () => {
  const url = sqliteUrl();
  const { registry, ask, name, digest } = await setUp({ database: await open(url) });
  const replica = new Registries({ allowed: [registry.host], database: await open(url) });
  await ask();
  Object.assign(registry, { failure: 429, failureHeaders: { "retry-after": "60" } });
  await ask("2.0");
  registry.requests = [];
  expect(await replica.digest(name, "1.0", { signal })).toEqual(present(digest));
  expect(await replica.digest(name, "3.0", { signal })).toEqual(unknown("asked for a pause"));
  const stricter = new Registries({ allowed: [], database: await open(url) });
  expect([await stricter.digest(name, "1.0", { signal }), registry.count()]).toEqual([unknown("--allow-registry"), 0]);
});

test("the service keeps an answer that came too late for its caller", async () => {
  const database = await open();
  const { registry, ask, digest } = await setUp({ auth: "none", database });
  const impatient = new AbortController();
  registry.intercept = () => impatient.abort();
  expect(await ask("1.0", { signal: impatient.signal })).toEqual(unknown("in time"));
  await eventually("it is stored", () => database.selectFrom("registry_answers").selectAll().executeTakeFirst());
  expect([await ask(), registry.count()]).toEqual([present(digest), 1]);
});

test("a failing database costs only the cache", async () => {
  const database = await open();
  const { ask, tags, digest } = await setUp({ database });
  await database.schema.dropTable("registry_answers").execute();
  expect([await ask(), await ask("2.0"), await tags()]).toEqual([present(digest), ABSENT, present(["1.0"])]);
});

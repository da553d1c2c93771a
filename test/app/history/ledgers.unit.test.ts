import { expect, test } from "vitest";
import { Excerpt } from "../../../service/app/history/excerpt.ts";
import { Ledgers } from "../../../service/app/history/ledgers.ts";
import { Repositories } from "../../../service/app/history/repositories.ts";
import { openDatabase } from "../../../service/infra/store/database.ts";
import { LedgerStore } from "../../../service/infra/store/ledger-store.ts";
import { afterFile, scratch } from "../../support/process.ts";

const database = await openDatabase({ database: "sqlite::memory:" });
afterFile(() => database.destroy());

const pin = (n) => ({ file: `${n % 10}.yaml`, key: "k", image: "web", tag: `1.${n}.0`, digest: "", line: 1 });
const step = (n) => ({ commit: `c${n}`, writer: { name: "", email: "" }, time: n, changes: [{ after: pin(n) }] });

/** Appends this many steps to main, each with one change. */
async function grow(ledgers, count) {
  const ledger = await ledgers.get("main");
  const steps = Array.from({ length: count }, (_, n) => step((ledger?.length ?? 0) + n + 1));
  await ledgers.append("main", ledger, { steps });
}

async function grown(name, count) {
  const ledgers = new Ledgers(new LedgerStore(database, name));
  await grow(ledgers, count);
  return ledgers;
}

const rowsOf = (repository) =>
  database.selectFrom("topic_parts").select("branch").where("repository", "=", repository).execute();

test("history that branches share counts once, and is indexed once", async () => {
  const ledgers = await grown("shared", 1000);
  await ledgers.append("release", undefined, { origin: { branch: "main", position: 900 }, steps: [step(5000)] });
  expect(ledgers.size).toBe(2002);
  await ledgers.indexTopics();
  expect((await rowsOf("shared")).filter(({ branch }) => branch === "release")).toHaveLength(1);
  const ledger = await (await Excerpt.open(ledgers.store, 0, "release")).ledgerFor([step(1)]);
  expect([ledger.tip, ledger.latest(pin(1)).pin.tag, ledger.latest(pin(2))]).toEqual(["c5000", "1.891.0", undefined]);
});

test("a short ledger gets no index, and a long one's is extended only once it lags", async () => {
  const ledgers = await grown("lag", 100);
  const reachedAfter = async (count) => {
    await grow(ledgers, count);
    await ledgers.indexTopics();
    return (await ledgers.store.topics(0).head("main"))?.position;
  };
  const reached = [await reachedAfter(100), await reachedAfter(100), await reachedAfter(200), await reachedAfter(100)];
  expect(reached).toEqual([undefined, 300, 300, 600]);
});

test("replicas that index different lengths at once leave each step once", async () => {
  const first = await grown("replicas", 400);
  const second = new Ledgers(first.store);
  await grow(second, 400);
  await Promise.all([second.indexTopics(), first.indexTopics()]);
  const ledger = await (await Excerpt.open(first.store, 0, "main")).ledgerFor([step(3)]);
  const times = ledger.entriesAfter(0).flatMap(({ events }) => events.filter((it) => it.pin.file === "3.yaml"));
  expect(times.map(({ step }) => step.time)).toEqual(Array.from({ length: 80 }, (_, n) => n * 10 + 3));
});

test("an excerpt keeps the order of a step's changes", async () => {
  const ledgers = await grown("order", 300);
  const changes = [7, 2, 5, 1].map((n) => ({ after: pin(n) }));
  await ledgers.append("main", await ledgers.get("main"), { steps: [{ ...step(301), changes }] });
  await ledgers.indexTopics();
  const ledger = await (await Excerpt.open(ledgers.store, 0, "main")).ledgerFor([1, 2, 7].map(step));
  expect(ledger.latest(pin(1)).step.changes.map(({ after }) => after.file)).toEqual(["7.yaml", "2.yaml", "1.yaml"]);
});

test("an excerpt gives recent steps only if none of them is in the index", async () => {
  const ledgers = await grown("recent", 300);
  await ledgers.indexTopics();
  await grow(ledgers, 2);
  const excerpt = await Excerpt.open(ledgers.store, 0, "main");
  expect([299, 300, 301].map((time) => excerpt.stepsSince(time)?.length)).toEqual([undefined, 2, 1]);
});

test("steps that a restored database has lost are not indexed", async () => {
  const ledgers = await grown("restored", 100);
  await grow(ledgers, 400);
  await database.deleteFrom("segments").where("repository", "=", "restored").where("ordinal", "=", 1).execute();
  await ledgers.indexTopics();
  expect([await rowsOf("restored"), await ledgers.store.topics(0).head("main")]).toEqual([[], undefined]);
});

test("a branch has no excerpt if a restore has undone the index of the history that it shares", async () => {
  const ledgers = await grown("undone", 300);
  await ledgers.indexTopics();
  await database.deleteFrom("topic_parts").where("repository", "=", "undone").execute();
  await database.deleteFrom("topic_heads").where("repository", "=", "undone").execute();
  await ledgers.append("release", undefined, { origin: { branch: "main", position: 300 }, steps: [] });
  await ledgers.indexTopics();
  expect(await Excerpt.open(ledgers.store, 0, "release")).toBeUndefined();
});

test("very large repositories and small ones stay in memory together, until many others have been used", async () => {
  const repositories = new Repositories(database, scratch());
  afterFile(() => repositories.close());
  const use = (name, size) =>
    repositories.use(name, async (handle) => {
      Object.defineProperty(handle.ledgers, "size", { value: size });
      return handle;
    });
  const useAll = async () => [await use("large", 900_000), await use("small", 2000), await use("larger", 2_000_000)];
  const [before, after] = [await useAll(), await useAll()];
  expect(after.map((handle, n) => handle === before[n])).toEqual([true, true, true]);
  for (let n = 0; n < 100; n++) await use(`other-${n}`, 2000);
  expect(await use("large", 900_000)).not.toBe(before[0]);
});

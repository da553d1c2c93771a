import { Kysely, Migrator } from "kysely";
import { beforeAll, describe, expect, test } from "vitest";
import { statusOf } from "../../../service/app/queries/alerts.ts";
import { listDecisions } from "../../../service/app/queries/decisions.ts";
import { listLandings, listWaiting } from "../../../service/app/queries/landings.ts";
import { listPins } from "../../../service/app/queries/pins.ts";
import { writerLabel } from "../../../service/core/policy/writers.ts";
import { AutoCommitStore } from "../../../service/infra/store/autocommit-store.ts";
import { isPostgres, openDatabase, sqliteFile } from "../../../service/infra/store/database.ts";
import { saveDecision } from "../../../service/infra/store/decision-store.ts";
import { pinId, writerId } from "../../../service/infra/store/ids.ts";
import { MIGRATIONS } from "../../../service/infra/store/migrations/index.ts";
import { postgresDialect } from "../../../service/infra/store/postgres.ts";
import { insertIfAbsent } from "../../../service/infra/store/rows.ts";
import { sqliteDialect } from "../../../service/infra/store/sqlite.ts";
import { restoreText, storingAnyValue } from "../../../service/infra/store/values.ts";
import { afterFile } from "../../support/process.ts";

const NOW = Date.now();
const DIGEST = `sha256:${"5e".repeat(32)}`;
const EU = { name: "flux-eu", email: "eu@clusters.test" };
const EU2 = { name: "flux-eu2", email: "eu2@clusters.test" };
const KEYED = { name: "Zoë\0", email: "zoe@people.test", pusher: "Deploy_Key" };
const HELD = "1.3.0 was rolled back 1s ago by ana in 9be01d2.";

const change = (name, from, to, rest) => {
  return { file: `apps/${name}.yml`, line: 1, pin: name, image: `reg.io:5000/shop/${name}`, from, to, ...rest };
};
const finding = (rule, level, message, ...rest) => ({ ...change(...rest), rule, level, message, automation: true });

/** By id: the writer, the verdict, the findings and the other changes. */
const DECISIONS = {
  web: [EU, "refuse", [finding("hold", "refuse", HELD, "web", "1.2.0", "1.3.0")], [change("mill", "7", "8")]],
  web2: [EU2, "accept", [finding("downgrade", "warn", "", "web2", "11.3.0", "1.3.0-RC1")], []],
  hash: [EU2, "accept", [], [change("queue", "x-9dbe01ad7", "latest", { digest: DIGEST })]],
  odd: [KEYED, "accept", [finding("downgrade", "warn", "The tag goes up, but", "100%_É\0", "1", "2")], []],
  // More than one statement of the migration takes.
  ...Object.fromEntries(
    Array.from({ length: 210 }, (_, n) => [`z${n}`, [{ name: "x", email: "" }, "accept", [], [change("x", "", "y")]]]),
  ),
};
const BATCH = { landed: [{ ...change("mill", "7", "8"), writer: "flux-eu", way: "salvage" }], leftOut: [] };
const pinAt = (tag) => ({ file: "apps/db.yml", line: 1, key: "db", image: "shop/db", tag, digest: "" });
const UPDATES = [{ before: pinAt("4"), after: pinAt("5") }];
const ON_MAIN = { repository: "fleet", branch: "main" };

async function fillAsNow(url) {
  const database = await openDatabase({ database: url });
  for (const [id, [writer, verdict, findings, changes]] of Object.entries(DECISIONS)) {
    const rest = { tip: "a", source: "hook", automation: true, policy: "defaults" };
    await saveDecision(database, { id, ...ON_MAIN, writer, verdict, findings, changes, ...rest }, NOW);
  }
  const store = new AutoCommitStore(database, "fleet");
  await store.saveBatch({ branch: "main", commit: "c", time: NOW, ...BATCH });
  for (const time of [1, 2]) {
    const rest = { way: "salvage", branch: "main", base: "b", time, due: time };
    await store.enqueue({ id: `try${time}`, writer: EU2, updates: UPDATES, ...rest });
  }
  await database.destroy();
}

/** Decisions as the release stored them, and landings as they were before filters searched them. */
async function fillAsBefore(url) {
  const dialect = isPostgres(url) ? postgresDialect(url) : sqliteDialect(sqliteFile({ database: url }));
  const db = new Kysely({ dialect: storingAnyValue(dialect), plugins: [restoreText] });
  const migrator = new Migrator({ db, provider: { getMigrations: async () => MIGRATIONS } });
  const insert = (table, row) => db.insertInto(table).values(row).execute();
  expect((await migrator.migrateTo("007-long-keys")).error).toBeUndefined();
  for (const [id, [writer, verdict, findings, changes]] of Object.entries(DECISIONS)) {
    const places = [...findings, ...changes].flatMap((it) => [
      pinId("fleet", "main", it.file, it.pin),
      it.file,
      it.image,
    ]);
    await insert("decisions", {
      ...{ id, ...ON_MAIN, time: NOW, last_time: NOW, count: 1, verdict, source: "hook", automation: 1, tip: "a" },
      ...{ rules: `,${findings.map(({ rule }) => rule)},`, places: `\n${places.join("\n")}\n`.toLowerCase() },
      ...{ writer_id: writerId("fleet", writer), writer: writerLabel(writer) },
      details: JSON.stringify({ author: writer, policy: "defaults", findings, changes }),
    });
    const listed = { id: writerId("fleet", writer), repository: "fleet", label: writerLabel(writer), ...writer };
    const row = { ...listed, automation: 1, last_push: NOW, accepted: 0, refused: 0 };
    await insertIfAbsent(db, "writers", row);
  }
  expect((await migrator.migrateTo("015-image-watches")).error).toBeUndefined();
  await insert("batches", { ...ON_MAIN, id: "c", time: NOW, landed: JSON.stringify(BATCH.landed), left_out: "[]" });
  for (const time of [1, 2]) {
    const json = { writer: JSON.stringify(EU2), updates: JSON.stringify(UPDATES) };
    const rest = { way: "salvage", base: "b", time, due: time, saved: time };
    await insert("queued_updates", { ...ON_MAIN, id: `try${time}`, ...json, ...rest });
  }
  await db.destroy();
}

/** What filters must find on every database, whichever release wrote it. `newUrl` returns the URL of an empty one. */
export function searchSuite(newUrl) {
  describe("the filter on pins", () => {
    const viewer = { scope: {} };
    const PINS = { web: ["1.3.0", ""], web2: ["11.3.0", ""], queue: ["x-9dbe01ad7", DIGEST], É_: ["1", ""] };
    beforeAll(async () => {
      viewer.database = await openDatabase({ database: await newUrl() });
      afterFile(() => viewer.database.destroy());
      const rows = Object.entries(PINS).map(([key, [tag, digest]], line) => {
        const { file, image } = change(key);
        return {
          id: key,
          ...ON_MAIN,
          file,
          key,
          line,
          image,
          tag,
          digest,
          below_floor: 0,
          holds: "[]",
          changed: 1,
          writer: "",
        };
      });
      await viewer.database.insertInto("pins").values(rows).execute();
    });

    test.each([
      ["shop/WEB", ["web", "web2"]],
      ["reg.io:5000/shop/web", ["web"]],
      ["db", []],
      ["1.3.0", ["web"]],
      ["web2:11.3.0", ["web2"]],
      ["web2:1.3.0", []],
      ["9dbe01a", ["queue"]],
      [`queue@${DIGEST}`, ["queue"]],
      ["É_", ["É_"]],
      ["w_b", []],
    ])("%j finds %j", async (place, ids) => {
      expect((await listPins(viewer, { place })).items.map(({ id }) => id).sort()).toEqual(ids);
    });
  });

  describe.each([
    ["new rows", fillAsNow],
    ["rows from before an upgrade", fillAsBefore],
  ])("filters on %s", (_, fill) => {
    const viewer = { scope: {} };
    const found = async (filter) => (await listDecisions(viewer, filter)).items.map(({ id }) => id).sort();
    beforeAll(async () => {
      const url = await newUrl();
      await fill(url);
      viewer.database = await openDatabase({ database: url });
      afterFile(() => viewer.database.destroy());
    });

    test.each([
      ["WEB", ["web", "web2"]],
      ["apps/mill", ["web"]],
      ["reg.io:5000/shop/q", ["hash"]],
      ["db", []],
      ["ad", []],
      ["1.3.0", ["web"]],
      ["1.3.0-rc1", ["web2"]],
      ["1.3", []],
      ["web:1.2.0", ["web"]],
      ["reg.io:5000/shop/web:1.3.0", ["web"]],
      ["eb:1.3.0", []],
      ["mill:1.3.0", []],
      ["9dbe01a", ["hash"]],
      [DIGEST.slice(0, 19), ["hash"]],
      [`queue@${DIGEST}`, ["hash"]],
      [`queue:latest@${DIGEST}`, ["hash"]],
      [`latest@${DIGEST.slice(0, 19)}`, ["hash"]],
      ["%_é\0", ["odd"]],
      ["w_b", []],
      [pinId("fleet", "main", "apps/mill.yml", "mill"), ["web"]],
      [pinId("fleet", "main", "apps/mill.yml", "mill").slice(0, 12), []],
    ])("the place %j finds %j", async (place, ids) => expect(await found({ place })).toEqual(ids));

    test.each([
      ["flux-eu", ["web"]],
      ["FLUX-E", ["hash", "web", "web2"]],
      ["eu@clusters.test", ["web"]],
      ["flux-eu <eu@clusters.test>", ["web"]],
      ["people.test", ["odd"]],
      ["deploy_key", ["odd"]],
      ["zoë\0", ["odd"]],
      ["flux_eu", []],
      [writerId("fleet", EU), ["web"]],
    ])("the writer %j finds %j", async (writer, ids) => expect(await found({ writer })).toEqual(ids));

    test("every row is found", async () => expect(await found({ place: "x:y", limit: 500 })).toHaveLength(210));

    test("warnings are listed, and counted if they would have refused", async () => {
      expect(await found({ verdict: "warn" })).toEqual(["odd", "web2"]);
      expect((await statusOf(viewer)).warnings).toMatchObject({
        ...{ pushes: 1, since: new Date(NOW).toISOString(), isRecent: true },
        ...{ byWriter: [{ writer: "flux-eu2", rules: ["downgrade"], pushes: 1 }], latest: [{ id: "web2" }] },
      });
    });

    test("a stored message does not read as if it were said now", async () => {
      const [{ findings }] = (await listDecisions(viewer, { rule: "hold" })).items;
      expect(findings[0].message).toBe("1.3.0 was rolled back 1s earlier by ana in 9be01d2.");
    });

    test.each([
      [{}, 1, 1],
      [{ place: "mill:8" }, 1, 0],
      [{ place: "db" }, 0, 1],
      [{ writer: "flux-eu" }, 1, 0],
      [{ writer: "eu2@clusters.test" }, 0, 1],
    ])("%j finds %i landing and %i waiting change", async (filter, landings, waiting) => {
      expect((await listLandings(viewer, filter)).items).toHaveLength(landings);
      expect((await listWaiting(viewer, filter)).items).toHaveLength(waiting);
    });

    test("warnings that are a week old need no attention", async () => {
      const weekAgo = NOW - 7 * 86_400_000;
      await viewer.database.updateTable("decisions").set({ last_time: weekAgo }).execute();
      expect((await statusOf(viewer)).warnings).toMatchObject({ pushes: 1, isRecent: false });
    });
  });
}

import { join } from "node:path";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { savePushUrl } from "../../../service/infra/store/autocommit-store.ts";
import { openDatabase } from "../../../service/infra/store/database.ts";
import { inTransaction } from "../../../service/infra/store/transaction.ts";
import { rereadSuite } from "../../app/history/reread-suite.ts";
import { expectOneError, tokenOf } from "../../support/hook.ts";
import { Postgres } from "../../support/postgres.mjs";
import { afterFile, highwater, scratch } from "../../support/process.ts";
import { cart, EAST, OPERATOR, Repo, search } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { migrationSuite } from "./migration-suite.ts";
import { searchSuite } from "./search-suite.ts";
import { storeSuite } from "./suite.ts";

const postgres = await Postgres.start();
afterFile(() => postgres.remove());

storeSuite(() => postgres.database());
migrationSuite(() => postgres.database());
searchSuite(() => postgres.database());
rereadSuite(() => postgres.database());

async function open(url) {
  const database = await openDatabase({ database: url });
  afterFile(() => database.destroy());
  return database;
}

async function countsOf(database) {
  const counts = {};
  for (const { name } of await database.introspection.getTables()) {
    counts[name] = (await database.selectFrom(name).selectAll().execute()).length;
  }
  return counts;
}

test("both sides of a deadlock finish", async () => {
  const database = await open(await postgres.database());
  const arrived = [];
  const bothHoldOne = Promise.all([0, 1].map(() => new Promise((done) => arrived.push(done))));
  let tries = 0;
  const cross = (own) =>
    inTransaction(database, async (transaction) => {
      tries++;
      await savePushUrl(transaction, `${own}`, "/git/a");
      arrived[own]();
      await bothHoldOne;
      await savePushUrl(transaction, `${1 - own}`, "/git/b");
    });
  await Promise.all([cross(0), cross(1)]);
  expect(tries).toBeGreaterThan(2);
});

test("no error shows the password", async () => {
  const place = `127.0.0.1:${postgres.port}/absent`;
  const urls = ["hush", "hush@hush", "hush/hush", "hush#hush", "hush?hush"].map((it) => `highwater:${it}@${place}`);
  for (const url of [...urls, `highwater@${place}?password=hush@hush`]) {
    const { message } = await openDatabase({ database: `postgres://${url}` }).catch((error) => error);
    expect(message).toMatch(/"absent" does not exist|percent-encoded/);
    expect(message).not.toContain("hush");
  }
});

test("a service with another secret does not start, until that one is adopted", async () => {
  const args = ["--database", await postgres.database()];
  const first = await Service.start({ args });
  const data = join(scratch(), "data");
  await expect(Service.start({ args, data })).rejects.toThrow("the same --secret-file");
  expect(await highwater(["adopt-secret", "--data", data, ...args])).toMatchObject({ status: 0 });
  await Service.start({ args, data });
  await first.kill();
  await expect(first.boot()).rejects.toThrow("another secret");
});

test("a move from SQLite is all or nothing, and the commands then read PostgreSQL", async () => {
  const service = await Service.start();
  const repo = await Repo.guarded(service, cart("1.2.0"));
  await repo.accepts(OPERATOR, cart("1.1.0"), { push: ["-o", "rollback=it crashes", "HEAD"] });
  await repo.refuses("hold", EAST, cart("1.2.0"));
  const url = await postgres.database();
  const there = (...args) => highwater([...args, "--database", url]);
  expectOneError(await there("token", "--revoke", tokenOf(repo)), /Found no database/);
  const move = () => highwater(["move-database", "--data", service.data, "--to", url]);
  expectOneError(await move(), /Stop the service/);
  await service.kill("SIGTERM");

  const target = await open(url);
  await sql`alter table writers add constraint none check (false)`.execute(target);
  expectOneError(await move(), /Nothing was moved/);
  expect(new Set(Object.values(await countsOf(target)))).toEqual(new Set([0]));
  await sql`alter table writers drop constraint none`.execute(target);
  expect(await move()).toMatchObject({ status: 0 });
  expectOneError(await move(), /not empty/);
  expect(await countsOf(target)).toEqual(await countsOf(await open(`sqlite:${service.data}/highwater.db`)));

  service.args = ["--database", url];
  await service.boot();
  await repo.refuses("hold", EAST, cart("1.2.0"));
  expect((await there("log", "--rule", "hold")).stdout).toContain("flux-east");
  expect((await there("status")).stdout).toContain("flux-east");
  await there("token", "--revoke", tokenOf(repo));
  expect(await repo.refuses("undecided", EAST, cart("1.3.0"))).toContain("revoked");
});

test("an older dump catches up, even if it is restored under a running service", async () => {
  const url = await postgres.database();
  const service = await Service.start({ args: ["--database", url] });
  const repo = await Repo.guarded(service, { ...cart("1.2.0"), ...search("2.0.0") });
  postgres.run("pg_dump", "--format=custom", "--file=dump", url);
  await repo.accepts(OPERATOR, search("2.5.0"));
  postgres.run("pg_restore", "--clean", "--single-transaction", "--dbname", url, "dump");
  await repo.accepts(OPERATOR, cart("1.3.0"));
  await repo.refuses("downgrade", EAST, cart("1.2.0"));
  await service.kill();
  await service.boot();
  await repo.refuses("downgrade", EAST, search("2.4.0"));
});

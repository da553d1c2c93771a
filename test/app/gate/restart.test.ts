import { expect, test } from "vitest";
import { MAX_LAG } from "../../../service/app/history/topic-index.ts";
import { openDatabase } from "../../../service/infra/store/database.ts";
import { LedgerStore } from "../../../service/infra/store/ledger-store.ts";
import { afterFile } from "../../support/process.ts";
import { cart, DECLARED, manifest, OPERATOR, Repo, SHIP_PINS, search, ship } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { EAST, SALVAGE, WEST } from "../autocommit/support.ts";

/** Enough pins that the ledger gets an index. */
const MANY = {
  "many.yaml": manifest(Object.fromEntries(Array.from({ length: MAX_LAG }, (_, n) => [`a${n}`, "1.0.0"]))),
};

async function guarded(history, policy) {
  const service = await Service.start();
  const repo = await Repo.create(service);
  for (const files of [MANY, ...history]) await repo.past(OPERATOR, files);
  await repo.guard({ policy, install: ["--name", "fleet", "--push-url", repo.bare] });
  const database = await openDatabase({ data: service.data });
  afterFile(() => database.destroy());
  return { service, repo, database };
}

/** Restarts with the first segment unreadable, so that any load of a whole ledger fails. Returns what mends it. */
async function restartWithoutWholeLedger({ service, database }) {
  await service.kill();
  const first = database.updateTable("pin_changes").where("branch", "=", "main").where("ordinal", "=", 0);
  await first.set((it) => ({ derived: it("derived", "||", "!") })).execute();
  await service.boot();
  return () => first.set((it) => ({ derived: it.fn("rtrim", ["derived", it.val("!")]) })).execute();
}

test("usual pushes after a restart are judged and recorded with no load of the whole ledger", async () => {
  const stage = await guarded([cart("1.5.0"), cart("1.6.0"), search("2.0.0")], SALVAGE);
  const { repo, database } = stage;
  await repo.accepts(OPERATOR, cart("1.5.0"), DECLARED);
  await repo.accepts(OPERATOR, { "cart.yaml": null, ...cart("1.5.0", "moved.yaml") });
  const mend = await restartWithoutWholeLedger(stage);

  await repo.refuses("hold", EAST, cart("1.6.0", "moved.yaml"));
  await repo.accepts(EAST, search("2.1.0"));
  await repo.refuses("window", WEST, search("2.2.0"));
  await repo.accepts(EAST, search("2.2.0"));
  const said = await repo.refuses("downgrade", EAST, { ...cart("1.4.0", "moved.yaml"), ...search("2.3.0") });
  expect(said).toMatch(/salvage/i);
  // An unknown tip takes the whole ledger.
  await repo.commit(OPERATOR, search("3.0.0"));
  await repo.bypass();
  await repo.refuses("undecided", OPERATOR, search("3.1.0"));

  await mend();
  await repo.refuses("downgrade", EAST, search("2.9.0"));
  const steps = (await new LedgerStore(database, "fleet").segments("main", 1, 99)).flatMap(({ steps }) => steps);
  const upgrades = steps.filter(({ writer }) => writer.name === EAST.name).slice(0, 2);
  expect(upgrades).toMatchObject(Array(2).fill({ seen: true, writer: { pusher: EAST.pusher } }));
});

test("a second branch is judged by the history that it shares, under the default branch's policy", async () => {
  const stage = await guarded([cart("1.5.0")], 'branches: [main, "release/*"]\nwindow: 0s\n');
  const { repo } = stage;
  await repo.pushPasses(OPERATOR, ["HEAD:refs/heads/release/1"]);
  await repo.accepts(OPERATOR, cart("2.0.0"));
  await repo.install(["--name", "fleet"]);
  await restartWithoutWholeLedger(stage);

  const toRelease = async () => {
    await repo.git(["reset", "-q", "--hard", "origin/release/1"]);
    return { push: ["HEAD:refs/heads/release/1"] };
  };
  await repo.refuses("downgrade", EAST, cart("1.4.0"), await toRelease());
  await repo.accepts(EAST, cart("1.6.0"), await toRelease());
  await repo.accepts(WEST, cart("1.7.0"), await toRelease());
});

test("after a reread, excerpts have the pins that it found", async () => {
  const stage = await guarded([ship("1.5.0"), ship("1.6.0")], "mode: enforce\n");
  const { repo } = stage;
  await repo.accepts(OPERATOR, { ".highwater.yaml": SHIP_PINS });
  expect(await repo.install(["--name", "fleet"])).toMatchObject({ status: 0 });
  await restartWithoutWholeLedger(stage);
  expect(await repo.refuses("downgrade", EAST, ship("1.5.0"))).toContain(`ago by ${OPERATOR.name}`);
});

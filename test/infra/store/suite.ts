import { createHash, randomUUID } from "node:crypto";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { sql } from "kysely";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { listAlerts, statusOf } from "../../../service/app/queries/alerts.ts";
import { findDecision, listDecisions } from "../../../service/app/queries/decisions.ts";
import { listLandings, listWaiting } from "../../../service/app/queries/landings.ts";
import { listPins } from "../../../service/app/queries/pins.ts";
import { listRepositories } from "../../../service/app/queries/repositories.ts";
import { listWriters } from "../../../service/app/queries/writers.ts";
import { READER_VERSION } from "../../../service/core/ledger/stored-step.ts";
import { AlertStore } from "../../../service/infra/store/alert-store.ts";
import { AutoCommitStore, findPushUrl, savePushUrl } from "../../../service/infra/store/autocommit-store.ts";
import { openDatabase } from "../../../service/infra/store/database.ts";
import { openRefusals, REPEAT_GAP_MS, saveDecision } from "../../../service/infra/store/decision-store.ts";
import { ForgeStore } from "../../../service/infra/store/forge-store.ts";
import { imageWatches, saveImageWatch } from "../../../service/infra/store/image-watch-store.ts";
import { addJob, extendLease, leaseJobs, releaseJob } from "../../../service/infra/store/job-store.ts";
import { LedgerLost, LedgerStore } from "../../../service/infra/store/ledger-store.ts";
import {
  activeLinkOf,
  addLink,
  linkedRepositories,
  redirectHook,
  repositoryOfHook,
  setLinkActive,
  unlinkedHookRepositories,
} from "../../../service/infra/store/link-store.ts";
import { MIGRATIONS } from "../../../service/infra/store/migrations/index.ts";
import { findOrAddOnHost } from "../../../service/infra/store/repository-store.ts";
import { deleteOlderThan } from "../../../service/infra/store/retention.ts";
import { inTransaction } from "../../../service/infra/store/transaction.ts";
import { saveWatchProgress, watchProgress } from "../../../service/infra/store/watch-store.ts";
import { afterFile, ROOT, run } from "../../support/process.ts";

const ODD = "nul\0 half\ud800 mark\uffff0000 pair😀 %_'\\";
/** It does not compress, so it is over PostgreSQL's limit for an index entry. */
const LONG = Array.from({ length: 90 }, (_, n) => createHash("sha256").update(`${n}`).digest("base64url")).join("/");
const NOW = Date.now();
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, n) => make(n)));

const decision = (repository, fields) => ({
  id: randomUUID(),
  repository,
  branch: "main",
  tip: "a",
  verdict: "refuse",
  source: "hook",
  writer: { name: "Flux-East", email: "east@example.test" },
  automation: true,
  policy: "defaults",
  findings: [
    { rule: "downgrade", file: "Cart.yaml", pin: "cart", image: "shop/cart", from: "2", to: "1", message: "" },
  ],
  changes: [],
  ...fields,
});

const pin = (repository, fields) => ({
  ...{ id: randomUUID(), repository, branch: "main", file: "a.yaml", key: "k", line: 1, image: "shop/cart", tag: "1" },
  ...{ digest: "", floor: null, below_floor: 0, held_until: null, holds: "[]", changed: NOW, writer: "w", ...fields },
});

/** Reads a list one item a page. */
async function paged(list) {
  const items = [];
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page = await list({ cursor, limit: 1 });
    items.push(...page.items);
    cursor = page.next;
  }
  return items;
}

/** What must hold on every database. `newUrl` returns the URL of an empty one. */
export function storeSuite(newUrl) {
  let database: Awaited<ReturnType<typeof openDatabase>>;
  const open = async (url) => {
    const opened = await openDatabase({ database: url });
    afterFile(() => opened.destroy());
    return opened;
  };
  beforeAll(async () => {
    database = await open(await newUrl());
  });
  const viewer = (repository) => ({ database, scope: { repository } });
  const save = (made, now = NOW) => inTransaction(database, (it) => saveDecision(it, made, now));

  describe("migrations", () => {
    test("run once when several processes start together", async () => {
      const url = await newUrl();
      const script = `const { openDatabase } = await import("${pathToFileURL(join(ROOT, "dist/infra/store/database.js"))}");
        await (await openDatabase({ database: process.argv[1] })).destroy();`;
      const results = await times(3, () => run(process.execPath, ["--input-type=module", "-e", script, url]));
      expect(results).toMatchObject(Array(3).fill({ status: 0, text: "" }));
      const { rows } = await sql`select name from kysely_migration order by name`.execute(await open(url));
      expect(rows.map(({ name }) => name)).toEqual(Object.keys(MIGRATIONS));
    });

    test("refuse a newer format, and an empty database where one must exist", async () => {
      const url = await newUrl();
      await expect(openDatabase({ database: url, mustExist: true })).rejects.toThrow("Found no database");
      await sql`insert into kysely_migration values ('999-later', '2999-01-01T00:00:00Z')`.execute(await open(url));
      await expect(open(url)).rejects.toThrow("A newer release wrote it");
    });
  });

  describe("ledgers", () => {
    test("one of racing appends wins, and settles the pushes on its base", async () => {
      const store = new LedgerStore(database, "race");
      await store.append("main", 0, undefined, { steps: [{ commit: "a", changes: [] }] });
      const ids = await times(6, async (n) => {
        const id = await save(decision("race", { verdict: "accept" }));
        await store.accept({ id, branch: "main", base: "a", tip: `b${n}`, time: NOW + n, steps: [] });
        return id;
      });
      expect((await store.acceptedOn("main", "a")).map(({ id }) => id)).toEqual(ids.toReversed());
      const won = await times(6, (n) =>
        store.append("main", 1, "a", { id: ids[n], steps: [{ commit: `b${n}`, changes: [] }] }),
      );
      expect(won.filter(Boolean)).toHaveLength(1);
      expect(await store.segments("main", 1, 9)).toEqual([
        { steps: [{ commit: `b${won.indexOf(true)}`, changes: [] }] },
      ]);
      expect(await times(6, async (n) => (await findDecision(viewer("race"), ids[n])).landed)).toEqual(won);
      expect(await store.acceptedOn("main", "a")).toEqual([]);
    });

    test("keep their origin, and take no append that would leave a gap", async () => {
      const store = new LedgerStore(database, "gap");
      const first = { origin: { branch: "main", position: 3 }, steps: [] };
      await store.append("next", 0, undefined, first);
      await expect(store.append("next", 2, "a", { steps: [] })).rejects.toThrow(LedgerLost);
      expect([await store.branches(), await store.segments("next", 0, 9)]).toEqual([["next"], [first]]);
    });

    test("use reread pin changes only once all are activated", async () => {
      const store = new LedgerStore(database, "reread");
      const { rereads } = store;
      const step = (commit) => ({ commit, time: 5, changes: [] });
      await store.append("main", 0, undefined, { steps: [step("a"), step("b")], readerVersion: READER_VERSION - 1 });
      await store.append("main", 1, "b", { steps: [step("c")] });
      expect(await rereads.outdatedSegments("main", "")).toEqual([{ ordinal: 0, start: 0, end: 2 }]);
      expect((await times(4, () => rereads.claim(NOW, 1000, ""))).filter(Boolean)).toHaveLength(1);
      expect([await rereads.claim(NOW + 1001, 1000, ""), await rereads.claim(NOW - 1000, 1000, "")]).toEqual([
        true,
        true,
      ]);

      const found = { changes: [{ after: { file: ODD } }] };
      const changesNow = async () =>
        (await store.segments("main", 0, 9)).flatMap(({ steps }) => steps.map(({ changes }) => changes.length));
      await rereads.stage("main", 1, "", [{ ordinal: 0, steps: [found, found] }]);
      await rereads.deleteReplaced();
      expect([await changesNow(), await rereads.outdatedBranches("")]).toEqual([[0, 0, 0], ["main"]]);
      await rereads.activateNext("");
      expect(await changesNow()).toEqual([1, 1, 0]);
      await rereads.deleteReplaced();
      expect([await changesNow(), await rereads.outdatedBranches("")]).toEqual([[1, 1, 0], []]);
    });

    test("are outdated under other pins, and never activate what a reread for yet others left", async () => {
      const store = new LedgerStore(database, "repin");
      const { rereads } = store;
      await store.append("main", 0, undefined, { steps: [{ commit: "a", time: 5, changes: [] }], customPinsId: "b" });
      const outdated = await Promise.all(["", "b", "c"].map((id) => rereads.outdatedBranches(id)));
      expect(outdated).toEqual([["main"], [], ["main"]]);

      expect([await rereads.claim(NOW, 1000, "c"), await rereads.claim(NOW, 1000, "c")]).toEqual([true, false]);
      await rereads.stage("main", 1, "c", [{ ordinal: 0, steps: [{ changes: [{ after: { file: "c" } }] }] }]);
      expect(await rereads.claim(Date.now(), 1000, "b")).toBe(true);
      expect([await rereads.isSuperseded("c"), await rereads.isSuperseded("b")]).toEqual([true, false]);
      await rereads.deleteStaged("b");
      await rereads.activateNext("b");
      expect(await store.segments("main", 0, 9)).toMatchObject([{ steps: [{ changes: [] }] }]);
    });

    test("remember the first refusal, whatever its key", async () => {
      const store = new LedgerStore(database, "refused");
      await store.recordRefused("main", [ODD, LONG], 1);
      await store.recordRefused("main", [ODD, LONG, "nul"], 2);
      expect(Object.fromEntries(await store.refusedSince("main"))).toEqual({ [ODD]: 1, [LONG]: 1, nul: 2 });
    });
  });

  describe("decisions", () => {
    test("racing repeats are one, until a pause or an accepted push", async () => {
      const ids = new Set(await times(8, () => save(decision("repeat"))));
      expect(await openRefusals(database, "repeat", 0)).toMatchObject([{ id: [...ids][0], count: 8 }]);
      const later = NOW + REPEAT_GAP_MS + 1;
      ids.add(await save(decision("repeat"), later));
      await save(decision("repeat", { verdict: "accept" }), later);
      ids.add(await save(decision("repeat"), later));
      expect(ids.size).toBe(3);
      expect((await listWriters(viewer("repeat"))).items).toMatchObject([{ accepted: 1, refused: 10 }]);
    });

    test("a refusal that comes back after an accepted push is ended only by a push of one of its pins", async () => {
      let now = NOW;
      const change = (pin) => [{ file: "Cart.yaml", pin, image: `shop/${pin}`, from: "1", to: "3" }];
      const refuse = (fields) => save(decision("outlast", { changes: change("held-up"), ...fields }), ++now);
      const openAfterPushOf = async (pin) => {
        await save(decision("outlast", { verdict: "accept", findings: [], changes: change(pin) }), ++now);
        return (await openRefusals(database, "outlast", 0)).map(({ count }) => count);
      };
      for (const pin of ["cart", "held-up"]) {
        now += 2 * REPEAT_GAP_MS;
        await refuse();
        expect(await openAfterPushOf("search")).toEqual([]);
        await refuse();
        expect(await openAfterPushOf("search")).toEqual([1]);
        await refuse();
        expect(await openAfterPushOf("search")).toEqual([2]);
        expect(await openAfterPushOf(pin)).toEqual([]);
      }
      await refuse({ findings: [{ ...decision().findings[0], to: "0" }] });
      expect(await openAfterPushOf("search")).toEqual([]);
    });

    test("keep any text, and are filtered and paged", async () => {
      const odd = await save(decision("list", { writer: { name: ODD, email: "" }, verdict: "accept", findings: [] }));
      const plain = await save(decision("list"), NOW + 1);
      const ids = async (filter) =>
        (await paged((page) => listDecisions(viewer("list"), { ...filter, ...page }))).map(({ id }) => id);
      expect(await ids({ since: -Infinity, until: NOW + 10.5 })).toEqual([plain, odd]);
      for (const filter of [{ writer: "flux-EAST" }, { place: "cart.YAML" }, { rule: "downgrade" }, { since: NOW + 1 }])
        expect(await ids(filter)).toEqual([plain]);
      for (const writer of ["\0", "%", "\\"]) expect(await ids({ writer })).toEqual([odd]);
      const writers = await paged((page) => listWriters(viewer("list"), { automation: true, ...page }));
      expect(writers.map(({ name }) => name)).toEqual(["Flux-East", ODD]);
      expect(await findDecision(viewer("another"), odd)).toBeUndefined();
    });
  });

  describe("jobs", () => {
    test("go to one of racing runners, and run again if asked for meanwhile", async () => {
      await times(4, (n) => addJob(database, "once", ODD, n, NOW - n - 0.5));
      const [job, ...others] = (await times(5, () => leaseJobs(database, "once", 5, NOW + 1e7))).flat();
      expect([job.key, others]).toEqual([ODD, []]);
      await addJob(database, "once", ODD, "again", NOW);
      expect(await leaseJobs(database, "once", 5, NOW + 1e7)).toEqual([]);
      await releaseJob(database, job);
      const [again] = await leaseJobs(database, "once", 5, 0);
      expect(again.payload).toBe("again");
      await releaseJob(database, again);
      expect(await leaseJobs(database, "once", 5, 0)).toEqual([]);
    });

    test("of a dead runner go first, and its lease then counts for nothing", async () => {
      await addJob(database, "dead", "lapsed", null, 2);
      const [lapsed] = await leaseJobs(database, "dead", 1, 0);
      expect(await leaseJobs(database, "dead", 1, 0, ["lapsed"])).toEqual([]);
      await addJob(database, "dead", "waiting", null, 1);
      expect(await leaseJobs(database, "dead", 1, NOW + 1e7)).toMatchObject([{ key: "lapsed" }]);
      expect(await extendLease(database, lapsed, 0)).toBe(false);
      await releaseJob(database, lapsed, { due: 0, failures: 1 });
      expect(await leaseJobs(database, "dead", 5, 0)).toMatchObject([{ key: "waiting" }]);
    });
  });

  describe("a forge's records", () => {
    test("of what webhooks report, the later by the forge's clock stays, in whichever order they come", async () => {
      const store = new ForgeStore(database, "webhooks");
      await times(6, (n) => store.saveSender(7, "a", `${ODD}${6 - n}`, 6 - n));
      await times(6, (n) => store.saveLabel(7, { by: `${ODD}${6 - n}`, time: 6 - n, head: `head ${6 - n}` }));
      await store.savePusher(7, "a", "pusher");
      await store.saveSender(7, "a", "looked up", 0);
      expect([await store.pullHead(7, "a"), await store.label(7)]).toEqual([
        { sender: `${ODD}6`, pusher: "pusher" },
        { by: `${ODD}6`, time: 6, head: "head 6" },
      ]);

      await store.savePush("main", { before: "a", after: "b", pusher: "first", time: 1 });
      await store.savePush("main", { before: "a", after: "b", pusher: "repeat", time: 2 });
      expect(await store.pushes()).toMatchObject([{ pusher: "first", time: 1 }]);
      const group = { head: "g", base: "main", ref: "queue" };
      await Promise.all(
        [{ hasLeft: true }, { pusher: "oncall" }, {}].map((it) => store.saveGroup({ ...group, ...it })),
      );
      expect(await store.groups()).toEqual([{ ...group, pusher: "oncall", hasLeft: true }]);
    });

    test("a write from a replica whose clock is behind is not dropped", async () => {
      const [forge, queue, ledgers] = [ForgeStore, AutoCommitStore, LedgerStore].map(
        (Store) => new Store(database, "skew"),
      );
      const writeAll = async (value, skew) => {
        const clock = vi.spyOn(Date, "now").mockReturnValue(NOW + skew);
        await forge.saveCheck({
          subject: "1",
          head: "a",
          base: "main",
          inputs: value,
          result: value,
          declarations: [],
        });
        await forge.saveProgress({ branches: [value] });
        await forge.saveSentCommit({ commit: value, batch: {}, effect: "same" });
        await forge.saveSalvaged("a", "main", { addresses: [value], sentences: [] });
        await queue.enqueue({
          id: "1",
          way: "intake",
          branch: "main",
          base: value,
          writer: { name: "w", email: "" },
          time: 1,
          due: 1,
          updates: [],
        });
        const read = { progress: { tip: value, time: Date.now(), read: [{ tip: value }] }, queued: [], withdrawn: [] };
        await queue.saveIntakeResult("intake/eu", await queue.intakeProgress("intake/eu"), read);
        await ledgers.saveAttribution("a", [value]);
        await savePushUrl(database, "skew", value);
        await saveWatchProgress(database, "skew", "main", { alerted: 1, tip: value });
        clock.mockRestore();
      };
      await writeAll("ahead", 3_600_000);
      await writeAll("accurate", 0);
      expect([
        (await forge.check("1")).result,
        (await forge.progress()).branches[0],
        (await forge.sentCommits()).at(-1).commit,
        (await forge.salvaged("a", "main")).addresses[0],
        (await queue.queued())[0].base,
        (await queue.intakeProgress("intake/eu")).tip,
        (await ledgers.attribution("a"))[0],
        await findPushUrl(database, "skew"),
        (await watchProgress(database, ["skew"]))[0].tip,
      ]).toEqual(Array(9).fill("accurate"));
    });
  });

  test("of two that read an intake branch from the same point, one stores its result", async () => {
    const store = new AutoCommitStore(database, "intake");
    const queued = {
      way: "intake",
      branch: "main",
      base: "a",
      writer: { name: "w", email: "" },
      time: 1,
      due: 1,
      updates: [],
    };
    const race = async (...tips) => {
      const seen = await store.intakeProgress("eu");
      const resultOf = (tip) => ({ progress: { tip, time: 1, read: [{ tip }] }, queued: [{ ...queued, id: tip }] });
      const saved = await Promise.all(
        tips.map((tip) => store.saveIntakeResult("eu", seen, { ...resultOf(tip), withdrawn: [] })),
      );
      return tips.filter((_, index) => saved[index]);
    };
    const winners = [...(await race("a", "b")), ...(await race("c", "d"))];
    expect(winners).toHaveLength(2);
    expect((await store.queued()).map(({ id }) => id)).toEqual(winners);
  });

  test("alerts are raised with their notification, changed, cleared and listed", async () => {
    const alerts = new AlertStore(database, "alerts", true);
    await times(2, (n) =>
      alerts.raise({ key: LONG + n, event: "stuck", since: n, text: ODD, details: { branch: "" } }),
    );
    const [first, second] = (await alerts.open()).sort((a, b) => a.since - b.since);
    await alerts.clear(first, ODD);
    await alerts.update(second, { ...second, text: "now" });
    expect(await leaseJobs(database, "notify", 9, 0)).toHaveLength(2);
    const listed = await paged((page) => listAlerts(viewer("alerts"), page));
    expect(listed).toMatchObject([
      { text: "now", cleared: null },
      { text: ODD, cleared: expect.any(String) },
    ]);
    expect((await statusOf(viewer("alerts"))).alerts.items).toMatchObject([{ id: second.id }]);
  });

  test("an image's watch keeps its times, and the last write", async () => {
    const watch = { asked: Date.now(), listed: 0, firstSeen: new Map([["1.2.0", Date.now()]]) };
    await saveImageWatch(database, "watched", "r.io/web", { asked: 1, listed: 1, firstSeen: new Map() });
    await saveImageWatch(database, "watched", "r.io/web", watch);
    expect(await imageWatches(database, "watched")).toEqual(new Map([["r.io/web", watch]]));
  });

  test("a host's repository is added once, and listed with its pins", async () => {
    const where = { id: "7", directory: "/git/a.git", title: "a", defaultBranch: "main" };
    const names = await times(5, async () => (await findOrAddOnHost(database, "git01", where)).name);
    expect(new Set(names)).toEqual(new Set(["@git01/a"]));
    const rows = [
      { key: ODD, held_until: Number.MAX_SAFE_INTEGER },
      { file: `z${LONG}`, below_floor: 1 },
    ];
    await database
      .insertInto("pins")
      .values(rows.map((it) => pin(names[0], it)))
      .execute();
    await saveWatchProgress(database, names[0], "main", {
      alerted: 4,
      tip: "a",
      pins: { position: 4, policy: "defaults" },
    });
    const host = { database, scope: { host: "git01" } };
    expect(await paged((page) => listRepositories(host, page))).toMatchObject([
      { branches: [{ commits: 4, pins: 2 }] },
    ]);
    expect(await paged((page) => listPins(host, { place: "CART", ...page }))).toMatchObject([
      { file: "a.yaml" },
      { belowFloor: true },
    ]);
    expect(await statusOf(host)).toMatchObject({ held: { items: [{ file: "a.yaml" }] }, belowFloor: { items: [{}] } });
    const cursor = Buffer.from(JSON.stringify([names[0], "main", "a.yaml", 2 ** 40, ""])).toString("base64url");
    expect((await listPins(host, { cursor })).items).toHaveLength(1);
  });

  test("landings and what waits are paged by their time, in whichever order they were saved", async () => {
    const store = new AutoCommitStore(database, "landing");
    const queued = { way: "intake", base: "a", due: NOW, writer: { name: "w", email: "" } };
    const before = pin("landing");
    for (const [id, time] of Object.entries({ a: 1, b: 2, c: 0 })) {
      await store.saveBatch({ branch: "main", time, landed: [], leftOut: [] });
      await store.enqueue({
        ...queued,
        id,
        branch: "main",
        time,
        updates: [{ before, after: { ...before, tag: id } }],
      });
    }
    for (const list of [listLandings, listWaiting]) {
      const items = await paged((page) => list(viewer("landing"), page));
      expect(items.map(({ time }) => Date.parse(time))).toEqual([2, 1, 0]);
    }
  });

  test("topics take any path, and retention takes those that a reread has replaced", async () => {
    const store = new LedgerStore(database, "topics");
    const topic = `file ${LONG}${ODD}`;
    const parts = [1, 2, 3].map((position) => ({ position, step: { commit: ODD, changes: [] }, indexes: [] }));
    const head = { segments: 1, position: 3, tip: "c", clock: NOW };
    const stored = async (generation) => {
      const found = [];
      for await (const some of store.topics(generation).parts(ODD, ["branch", topic], 2)) found.push(...some);
      return [found, await store.topics(generation).head(ODD)];
    };
    await times(4, async (n) => {
      await store.topics(n % 2).add(ODD, [{ topic, parts }]);
      await store.topics(n % 2).saveHead(ODD, head);
    });
    await store.rereads.activateNext("");
    expect(await stored(0)).toMatchObject([parts.slice(0, 2), head]);
    await deleteOlderThan(database, 0);
    expect(await stored(0)).toEqual([[], undefined]);
    expect(await stored(1)).toMatchObject([parts.slice(0, 2), head]);

    await store.append("main", 0, undefined, { steps: parts.map(({ step }) => step) });
    expect([await store.extentFrom("main", 0), await store.extentFrom("main", 1)]).toEqual([
      { segments: 1, steps: 3 },
      { segments: 0, steps: 0 },
    ]);
  });

  test("a change of labels is found by its sender and its moment, in whichever order they were told", async () => {
    const store = new ForgeStore(database, "relabelled");
    for (const [head, time] of [
      ["late", NOW + 5000],
      ["own", NOW],
      ["own", NOW],
    ])
      await store.saveLabelChange(1, head, "oncall", time);
    const headAt = (sender, time) => store.headAtLabelChange(1, sender, time, time + 1000);
    expect([await headAt("oncall", NOW), await headAt("guest", NOW), await headAt("oncall", NOW + 1)]).toEqual([
      "own",
      undefined,
      undefined,
    ]);
  });

  test("a forge's repository keeps its first link, and takes over a hook's location", async () => {
    const at = (id, directory) => ({ id, directory, title: "ops/linked", defaultBranch: "main" });
    const { name } = await findOrAddOnHost(database, "gitea:api", at("77@1"));
    const hooked = await findOrAddOnHost(database, "linked", at("77", "/git/ops/linked.git"));
    await addLink(database, "gitea", "77@1", name);
    await addLink(database, "gitea", "77@1", hooked.name);
    expect(await linkedRepositories(database, "gitea")).toMatchObject([{ name }]);
    expect(await unlinkedHookRepositories(database, "77")).toContainEqual(hooked);

    await redirectHook(database, hooked, name);
    expect(await findOrAddOnHost(database, "linked", at("77"))).toMatchObject({ name, directory: hooked.directory });
    expect(await unlinkedHookRepositories(database, "77")).not.toContainEqual(
      expect.objectContaining({ host: "linked" }),
    );
    expect(await repositoryOfHook(database, "other")).toBe("other");
    expect(await activeLinkOf(database, name)).toMatchObject({ forge_id: "77@1" });
    await setLinkActive(database, name, false);
    expect(await activeLinkOf(database, name)).toBeUndefined();
  });

  test("retention takes old decisions, and leaves ledgers and open alerts", async () => {
    const [store, alerts] = [new LedgerStore(database, "old"), new AlertStore(database, "old", false)];
    await store.append("main", 0, undefined, { steps: [] });
    await alerts.raise({ key: "k", event: "quiet", since: 1, text: "", details: { branch: "main" } });
    await save(decision("old"), 1);
    const kept = await save(decision("old"));
    await deleteOlderThan(database, 1000);
    expect((await listDecisions(viewer("old"))).items).toMatchObject([{ id: kept }]);
    expect([await store.branches(), await alerts.open()]).toMatchObject([["main"], [{ key: "k" }]]);
  });
}

import { readFileSync } from "node:fs";
import { Kysely, Migrator } from "kysely";
import { beforeAll, describe, expect, test } from "vitest";
import { tableOn } from "../../../service/app/alerts/pin-table.ts";
import { listAudit } from "../../../service/app/queries/actions.ts";
import { listImages } from "../../../service/app/queries/images.ts";
import { listPins } from "../../../service/app/queries/pins.ts";
import { listRepositories } from "../../../service/app/queries/repositories.ts";
import { AnswerStore } from "../../../service/infra/store/answer-store.ts";
import { AutoCommitStore, findPushUrl, selectBatches } from "../../../service/infra/store/autocommit-store.ts";
import { isPostgres, openDatabase, sqliteFile } from "../../../service/infra/store/database.ts";
import { ForgeStore } from "../../../service/infra/store/forge-store.ts";
import { leaseJobs } from "../../../service/infra/store/job-store.ts";
import { LedgerStore } from "../../../service/infra/store/ledger-store.ts";
import { MIGRATIONS } from "../../../service/infra/store/migrations/index.ts";
import { postgresDialect } from "../../../service/infra/store/postgres.ts";
import { deleteOlderThan } from "../../../service/infra/store/retention.ts";
import { findSession, saveSession } from "../../../service/infra/store/session-store.ts";
import { sqliteDialect } from "../../../service/infra/store/sqlite.ts";
import { recordToken, selectTokens } from "../../../service/infra/store/token-store.ts";
import { restoreText, storingAnyValue } from "../../../service/infra/store/values.ts";
import { watchProgress } from "../../../service/infra/store/watch-store.ts";
import { afterFile } from "../../support/process.ts";

/** Rows that the release with migrations 001 to 007 wrote, gathered under one repository's name. */
const ROWS = JSON.parse(readFileSync(new URL("format-007.json", import.meta.url), "utf8"));

const notes = (kind) =>
  ROWS.notes.filter((it) => it.kind === kind).map((it) => ({ ...it, value: JSON.parse(it.value) }));
const note = (kind) => notes(kind)[0];
const stepsOf = ({ steps }) => JSON.parse(steps).map(({ landing, ...step }) => ({ ...step, autocommit: landing }));
const queuedOf = ({ leftAt, wishes, ...rest }) => ({ ...rest, base: leftAt, updates: wishes });

/** More than one read of a migration takes, and with text that needs escaping. */
const ODD = "nul\0 half\ud800";
const LONG_BRANCH = Array.from({ length: 250 }, (_, ordinal) => ({
  ...ROWS.segments[2],
  ...{ branch: ODD, ordinal, ...(ordinal === 0 && { origin_branch: "main", origin_position: 2 }) },
}));
const MANY_NOTES = Array.from({ length: 450 }, (_, n) => ({
  ...{ repository: "fleet", kind: "landing-taken", key: `${ODD}${n}`, value: `"${n}"`, time: n },
}));
const SENT = note("github-sent");
const SENT_WITH_REST = {
  ...{ ...SENT, key: "later", time: SENT.time + 1 },
  value: JSON.stringify({
    ...{ ...SENT.value, landedAs: undefined, pull: 7, isMerging: true },
    settlement: { ...SENT.value.settlement, kept: [note("landing-offer").value] },
  }),
};

const PIN = {
  ...{ id: "pin", repository: "fleet", branch: "main", file: "a.yaml", key: "a", line: 1, image: "web", tag: "1.2.0" },
  ...{ digest: "", below_floor: 0, holds: "[]", changed: 1, writer: "flux" },
};

const ALERTS = ["rollback", "stuck"].map((event) => ({
  ...{ id: event, repository: "fleet", key: event, event, since: 7, sent: 1, text: `oncall ${ODD}` },
  details: JSON.stringify({ branch: "main", writer: "oncall", commit: "c0ffee" }),
}));

/** Opens a database without bringing it past the released format. */
async function openReleased(url) {
  const dialect = isPostgres(url) ? postgresDialect(url) : sqliteDialect(sqliteFile({ database: url }));
  const database = new Kysely({ dialect: storingAnyValue(dialect), plugins: [restoreText] });
  afterFile(() => database.destroy());
  const provider = { getMigrations: async () => MIGRATIONS };
  expect((await new Migrator({ db: database, provider }).migrateTo("007-long-keys")).error).toBeUndefined();
  return database;
}

async function fill(database, ...tables) {
  for (const [table, rows] of tables) await database.insertInto(table).values(rows).execute();
}

/** What must hold on every database. `newUrl` returns the URL of an empty one. */
export function migrationSuite(newUrl) {
  describe("a database in the format of migration 007", () => {
    let database: Awaited<ReturnType<typeof openDatabase>>;
    beforeAll(async () => {
      const url = await newUrl();
      const extra = [
        ["segments", LONG_BRANCH],
        ["pins", [PIN]],
        ["revoked_tokens", [{ id: "released", time: 9 }]],
        ["alerts", ALERTS],
        ["notes", [...MANY_NOTES, SENT_WITH_REST]],
      ];
      await fill(await openReleased(url), ...Object.entries(ROWS), ...extra);
      database = await openDatabase({ database: url });
      afterFile(() => database.destroy());
    });

    test("keeps every step, with its pusher, time, label and original writer", async () => {
      const store = new LedgerStore(database, "fleet");
      expect(await store.segments("main", 0, 9)).toEqual(ROWS.segments.map((row) => ({ steps: stepsOf(row) })));
      const long = await store.segments(ODD, 0, 999);
      expect(long.map(({ steps }) => steps)).toEqual(LONG_BRANCH.map(stepsOf));
      expect(long[0].origin).toEqual({ branch: "main", position: 2 });

      const [push] = ROWS.accepted_pushes;
      expect(await store.acceptedOn("main", push.base)).toEqual([
        {
          id: push.id,
          branch: "main",
          base: push.base,
          tip: push.tip,
          time: push.time,
          steps: stepsOf(push),
          readerVersion: 1,
          customPinsId: "",
        },
      ]);
      expect(await store.attribution(note("landing-commit").key)).toEqual(note("landing-commit").value);
    });

    test("starts the audit list with the rollbacks that its alerts show", async () => {
      expect((await listAudit({ database, scope: {} })).items).toMatchObject([
        { event: "rollback", by: "oncall", branch: "main", commit: "c0ffee", text: `oncall ${ODD}` },
      ]);
    });

    test("has its history read again, and its pins are images", async () => {
      const { rereads } = new LedgerStore(database, "fleet");
      expect(await rereads.outdatedBranches("")).toContain("main");
      expect(await database.selectFrom("pins").select(["tag", "kind"]).execute()).toEqual([
        { tag: "1.2.0", kind: "image" },
      ]);
    });

    test("lists its pins before their table is built again", async () => {
      const viewer = { database, scope: {} };
      expect((await listPins(viewer)).items).toMatchObject([{ tag: "1.2.0", imageId: null }]);
      expect((await listImages(viewer)).items).toEqual([]);
    });

    test("keeps what waits to land, and what has", async () => {
      const store = new AutoCommitStore(database, "fleet");
      const offers = notes("landing-offer").sort((a, b) => a.time - b.time);
      expect(await store.queued()).toEqual(offers.map(({ value }) => queuedOf(value)));
      expect(await store.intakePushes()).toEqual([note("landing-side-push").value]);
      expect((await store.intakeProgress("intake/east")).tip).toBe(note("landing-taken").value);
      for (const n of MANY_NOTES.keys()) expect((await store.intakeProgress(`${ODD}${n}`)).tip).toBe(`${n}`);
      const records = notes("landing-record").sort((a, b) => b.time - a.time);
      expect((await selectBatches({ database, scope: { repository: "fleet" } }, {})).items).toEqual(
        records.map(({ value }) => ({ ...value, repository: "fleet" })),
      );
      expect(await findPushUrl(database, "fleet")).toBe("/srv/git/fleet.git");
    });

    test("keeps what GitHub reported, and what was sent to it", async () => {
      const store = new ForgeStore(database, "fleet");
      const [sender, pusher] = notes("github-pusher").map(({ key }) => key.split(" ")[1]);
      expect([await store.pullHead(1, sender), await store.pullHead(1, pusher), await store.label(1)]).toEqual([
        { sender: "oncall" },
        { pusher: "guest" },
        { by: "oncall", time: expect.any(Number), head: undefined },
      ]);
      expect(await store.pushes()).toEqual([{ branch: "guest", before: "", ...note("github-push").value }]);
      expect(await store.groups()).toEqual([{ head: note("github-group").key, ...note("github-group").value }]);
      const { grants, ...check } = note("github-check").value;
      expect(await store.checks()).toEqual([{ ...check, subject: "1", declarations: grants }]);
      expect(await store.progress()).toEqual({
        branches: note("github-branches").value,
        intakeTips: note("github-tips").value,
        ...note("github-setback").value,
      });
      const { settlement: batch, effect, landedAs } = SENT.value;
      const kept = [queuedOf(note("landing-offer").value)];
      expect(await store.sentCommits()).toEqual([
        { commit: SENT.key, batch, effect, landedAs, isMerging: false },
        { commit: "later", batch: { ...batch, kept }, effect, pull: 7, isMerging: true },
      ]);
      expect(await store.salvaged(...note("github-salvaged").key.split(" "))).toEqual(note("github-salvaged").value);
      expect(await database.selectFrom("check_reruns").select("head").execute()).toEqual([
        { head: note("github-rerun").key },
      ]);
    });

    test("has its tables of pins built again, without waiting for a push", async () => {
      const url = await newUrl();
      const job = { kind: "watch", key: "idle", payload: "null", due: Date.now() + 86_400_000, failures: 0 };
      const pins = [PIN, { ...PIN, id: "second" }, { ...PIN, id: "third", repository: "idle" }];
      await fill(
        await openReleased(url),
        ["notes", [{ ...note("watch"), value: JSON.stringify(note("watch").value) }]],
        ["pins", pins],
        ["jobs", [job]],
      );
      const migrated = await openDatabase({ database: url });
      afterFile(() => migrated.destroy());
      const [progress] = await watchProgress(migrated, ["fleet"]);
      expect(tableOn({ policy: "defaults", generation: 0 }, progress)).toBeUndefined();
      expect((await leaseJobs(migrated, "watch", 9, 0)).map(({ key }) => key).sort()).toEqual(["fleet", "idle"]);
    });

    test("keeps the secret's fingerprint, the watcher's place, and waiting jobs", async () => {
      expect(await database.selectFrom("secret_fingerprint").select("fingerprint").execute()).toEqual([
        { fingerprint: note("secret").value },
      ]);
      const { pins, ...place } = note("watch").value;
      expect(await watchProgress(database, ["fleet"])).toMatchObject([{ branch: "main", ...place }]);
      await database.deleteFrom("jobs").where("key", "=", "fleet").execute();
      await database.updateTable("jobs").set({ due: 0 }).execute();
      for (const { kind, key, payload } of ROWS.jobs) {
        const stored = JSON.parse(payload);
        const expected = kind === "github-check" ? { repo: stored.site, report: stored.report } : stored;
        expect(await leaseJobs(database, kind, 9, 0)).toMatchObject([{ key, payload: expected }]);
      }
    });

    test("counts a branch that was dropped before as long unguarded, and no other", async () => {
      const url = await newUrl();
      const dropped = { ...note("watch"), key: "release", value: '{"alerted":1}' };
      await fill(await openReleased(url), [
        "notes",
        [{ ...dropped, key: "main", value: JSON.stringify(note("watch").value) }, dropped],
      ]);
      const migrated = await openDatabase({ database: url });
      afterFile(() => migrated.destroy());
      expect((await watchProgress(migrated, ["fleet"])).map((it) => it.unguardedSince)).toEqual([undefined, 0]);
    });

    test("gains a place for registries' answers, where the last write wins and expired ones are deleted", async () => {
      const store = new AnswerStore(database);
      const answer = (value, lifetime) => ({ value, time: Date.now() - 1000, expires: Date.now() + lifetime });
      const kept = answer('"second"', 30 * 86_400_000);
      await Promise.all([1, 2, 3].map(() => store.set("kept", answer('"first"', -1))));
      await Promise.all([store.set("kept", kept), store.set("expired", answer("1", -1))]);
      await deleteOlderThan(database, 0);
      expect([await store.get("kept"), await store.get("expired")]).toEqual([kept, undefined]);
    });

    test("gains a list of tokens, which knows of earlier revocations, and a place for sessions", async () => {
      const token = { id: "released", role: "viewer", repository: "ops/*", isGlob: false, made: Date.now() };
      await Promise.all([1, 2].map(() => recordToken(database, token)));
      expect(await selectTokens(database)).toEqual([{ ...token, revoked: 9 }]);
      const session = { id: "open", name: ODD, groups: [ODD], expires: Date.now() + 600_000 };
      await saveSession(database, { ...session, id: "expired", expires: 1 });
      expect(await findSession(database, "expired")).toBeUndefined();
      await saveSession(database, session);
      expect(await findSession(database, "open")).toEqual(session);
      expect(await database.selectFrom("sessions").select("id").execute()).toEqual([{ id: "open" }]);
    });

    test("gives a title to the last repository of a host that took it", async () => {
      const url = await newUrl();
      const rows = ["@a/svc", "@a/svc~2", "@a/svc~10", "@b/svc"].map((name) => {
        return { name, default_branch: "main", host: name[1], host_id: name, title: "svc" };
      });
      await fill(await openReleased(url), ["repositories", rows]);
      const migrated = await openDatabase({ database: url });
      afterFile(() => migrated.destroy());
      const { items } = await listRepositories({ database: migrated, scope: {} });
      expect(items.flatMap(({ name, displaced }) => (displaced ? [] : name))).toEqual(["@a/svc~10", "@b/svc"]);
    });

    test("is left as it was if a migration fails", async () => {
      const url = await newUrl();
      const released = await openReleased(url);
      const unknown = { repository: "fleet", kind: "other", key: "", value: "1", time: 0 };
      await fill(released, ...Object.entries(ROWS), ["notes", [unknown]]);
      await expect(openDatabase({ database: url })).rejects.toThrow('a note of the unknown kind "other"');
      expect(await released.selectFrom("segments").selectAll().orderBy("ordinal").execute()).toEqual(ROWS.segments);
      expect(await released.selectFrom("notes").selectAll().execute()).toHaveLength(ROWS.notes.length + 1);
    });
  });
}

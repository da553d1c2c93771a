import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findPushUrl } from "../../../service/infra/store/autocommit-store.ts";
import { openDatabase } from "../../../service/infra/store/database.ts";
import { selectRows } from "../../../service/infra/store/rows.ts";
import { doctorSays, published } from "../../cli/setup/plain-support.ts";
import { Api } from "../../server/api/support.ts";
import { GitHub } from "../../support/github.ts";
import { HostedRepo } from "../../support/github-repo.ts";
import { expectOneError } from "../../support/hook.ts";
import { afterFile, eventually, highwater } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, Repo, search, WEST } from "../../support/repo.ts";
import { metric, scrape, watched } from "../alerts/support.ts";
import { command, mirrorsOf, passes, post } from "./support.ts";

const { service, receiver } = await watched();
const api = await Api.of(service);
const forget = (...args) => command(service, "forget", ...args);

/** With a rollback's alert and hold, a refusal and a lock. */
async function troubled(name) {
  const history = [{ ...cart("1.1.0"), ...search("2.0.0") }, cart("1.2.0")];
  const repo = await Repo.guarded(service, history, { install: ["--name", name] });
  await repo.accepts(OPERATOR, cart("1.1.0"), DECLARED);
  await repo.refuses("hold", EAST, cart("1.2.0"));
  await passes(command(service, "lock", "search.yaml", "--repository", name, "--reason", "incident"));
  await api.filled("/alerts", { repository: name, state: "open" });
  return repo;
}

test("a deleted repository leaves every list, and one made again under its name starts fresh", async () => {
  const old = await troubled("git01/ops/svc");
  expect(await scrape(service)).toContain("git01/ops/svc");
  rmSync(old.bare, { recursive: true });

  const operator = await service.token("--role", "operator");
  const stranger = await service.token("--role", "admin", "--repository", "other");
  expect((await post(service, operator, "forget", { repository: "svc" })).status).toBe(403);
  expect((await post(service, stranger, "forget", { repository: "svc" })).status).toBe(404);
  expectOneError(await forget("vc"), /no repository named "vc"/);

  expect(await passes(forget("svc", "--reason", "deleted"))).toMatch(/forgot svc \(deleted\)/);
  for (const path of ["/repositories", "/alerts", "/decisions", "/pins", "/writers", "/images"]) {
    expect(await api.list(path), path).toEqual([]);
  }
  expect((await api.get("/status")).locks).toEqual([]);
  expect(mirrorsOf(service)).toEqual([]);
  expect(await scrape(service)).not.toContain("git01/ops/svc");
  expect(await metric(service, 'open_alerts{event="rollback"}')).toBe(0);
  expect(await receiver.gets("rollback-cleared")).toMatchObject({
    repository: "git01/ops/svc",
    message: expect.stringContaining("forgot svc"),
  });
  expect(await passes(command(service, "log", "--audit", "--repository", "svc"))).toMatch(/forget .* forgot svc/);
  expectOneError(await forget("svc"), /forgotten already/);

  const again = await Repo.guarded(service, [{ ...cart("0.1.0"), ...search("0.1.0") }], {
    install: ["--name", "git01/ops/svc"],
  });
  await again.accepts(EAST, { ...cart("0.2.0"), ...search("0.2.0") });
  await again.refuses("downgrade", EAST, cart("0.1.0"));
  expect(await api.list("/repositories")).toMatchObject([{ name: "git01/ops/svc", shortName: "svc" }]);
  expect(await api.list("/decisions")).toHaveLength(2);
});

test("a repository that is still in use comes back with its next push, and has lost nothing", async () => {
  const repo = await troubled("living");
  expect(await passes(forget("living"))).toContain("If it still exists, it stays guarded");
  expect(await repo.refuses("lock", WEST, search("2.1.0"))).toContain("was forgotten, but it is in use");
  expect(await repo.refuses("hold", EAST, cart("1.2.0"))).not.toContain("forgotten");
  expect(await api.list("/decisions", { repository: "living", verdict: "accept" })).toHaveLength(1);
  expect((await api.list("/audit", { repository: "living" }))[0].event).toBe("unforget");

  await passes(forget("living", "--purge"));
  await repo.accepts(WEST, search("2.1.0"));
  await repo.refuses("downgrade", WEST, search("2.0.0"));
  expect(await api.list("/decisions", { repository: "living" })).toHaveLength(2);
});

test("a forgotten repository's name does not pass to another that it also fits", async () => {
  const all = ["shop", "team/shop", "east/depot", "west/depot"];
  for (const name of all) await Repo.guarded(service, cart("1.0.0"), { install: ["--name", name] });
  for (const name of ["shop", "east/depot"]) await passes(forget(name));
  expectOneError(await forget("shop"), /forgotten already.*give its whole name: team\/shop/);
  expect(await api.list("/audit", { repository: "shop", event: "forget" })).toMatchObject([{ repository: "shop" }]);
  await passes(forget("shop", "--purge"));
  expectOneError(await forget("depot", "--purge"), /fits west\/depot, and the forgotten east\/depot/);
  const listed = (await api.list("/repositories")).map(({ name }) => name);
  expect(all.filter((name) => listed.includes(name))).toEqual(["team/shop", "west/depot"]);
});

test("records are deleted when their time is up", async () => {
  await troubled("expired");
  await passes(forget("expired"));
  const database = await openDatabase({ data: service.data });
  afterFile(() => database.destroy());
  const rowsIn = (table) => selectRows(database, table, { repository: "expired" });
  expect(await rowsIn("segments")).not.toEqual([]);
  await database.updateTable("jobs").set({ due: 0 }).where("kind", "=", "purge").execute();
  await eventually("its ledger is gone", async () => (await rowsIn("segments")).length === 0);
  for (const table of ["decisions", "actions", "pins", "writers"]) expect(await rowsIn(table), table).toEqual([]);
  expect(await rowsIn("audit")).not.toEqual([]);
});

test("push-url looks a name up and says if it fits none, while install takes it literally", async () => {
  const long = await Repo.guarded(service, cart("1.0.0"), { install: ["--name", "git01/lab/mill"] });
  const set = (name) => passes(command(service, "push-url", long.bare, "--repository", name));
  expect(await set("lab/mill")).toBe('Set the push URL of "mill".\n');
  expect(await set("mil")).toContain('no repository named "mil"');
  await Repo.guarded(service, cart("1.0.0"), { install: ["--name", "mill", "--push-url", "/srv/git/mill.git"] });
  const database = await openDatabase({ data: service.data });
  afterFile(() => database.destroy());
  const urls = await Promise.all(["git01/lab/mill", "mill"].map((name) => findPushUrl(database, name)));
  expect(urls).toEqual([long.bare, "/srv/git/mill.git"]);
});

test("on GitHub, names follow a rename, and only a repository that the App no longer has stays forgotten", async () => {
  const github = await GitHub.start();
  const hub = await github.serve();
  const hubApi = await Api.of(hub);
  const [kept, lost] = [await HostedRepo.on(github, cart("1.0.0")), await HostedRepo.on(github, cart("1.0.0"))];
  for (const repo of [kept, lost]) await (await repo.propose(EAST, cart("1.1.0"))).check();
  const [stored, name] = [`@github/${kept.fullName}`, lost.fullName];
  kept.fullName = "platform/moved";
  github.repos = [kept];
  await github.deliver("installation", {});
  await hubApi.filled("/alerts", { state: "open" });
  expect(await hubApi.list("/decisions", { repository: "moved" })).toMatchObject([
    { repository: stored, repositoryName: "platform/moved" },
  ]);

  for (const text of [name, "moved"]) await passes(command(hub, "forget", text));
  const pull = await kept.propose(EAST, cart("0.9.0"));
  await eventually("it is back", async () => (await hubApi.list("/decisions")).length === 2);
  expect(await pull.check()).toMatchObject({ conclusion: "failure" });
  expect(await hubApi.list("/repositories")).toMatchObject([{ name: stored }]);
  expect(await hubApi.list("/alerts")).toEqual([]);
});

test("doctor neither brings a forgotten repository back, nor purges it for one that took its name", async () => {
  const repo = await troubled("examined");
  await passes(forget("examined"));
  const isListed = async () => (await api.list("/repositories")).some(({ name }) => name === "examined");
  const report = await passes(highwater(["doctor", repo.bare]));
  expect(report).toMatch(/warn +guard +It was forgotten/);
  expect(report).toMatch(/ok +trial/);
  expect(await isListed()).toBe(false);

  const other = await published(service, { tag: "0.1.0" });
  cpSync(join(repo.bare, "hooks"), join(other.bare, "hooks"), { recursive: true });
  expect((await doctorSays(other, "index"))[0]).toMatch(/^fail .*none of it.*highwater sync/);
  expect(await isListed()).toBe(false);
  expect(await repo.refuses("lock", WEST, search("2.1.0"))).toContain("was forgotten, but it is in use");
});

// What intake makes of reports that are late, repeated, out of order or lost.
import { renameSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { describe, expect, test } from "vitest";
import { eventually, run } from "../../support/process.ts";
import { cart, OPERATOR, pushedBy, Repo, search } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { EAST, INTAKE, settled, waitFor } from "./support.ts";

const service = await Service.start();
const BRANCH = "intake/east";
const ZERO = "0".repeat(40);
const GUEST = pushedBy(EAST, "guest");
let count = 0;

function query(sql, ...values) {
  const database = new Database(join(service.data, "highwater.db"), { timeout: 5000 });
  try {
    return database.prepare(sql).all(...values);
  } finally {
    database.close();
  }
}

/** A repository whose pushes are reported only by hand. Nothing lands before `land`. */
class Fleet {
  static async create(files) {
    const name = `reports-${++count}`;
    const repo = await Repo.guarded(service, files, { policy: INTAKE("1s"), install: ["--name", name] });
    const hook = join(repo.bare, "hooks/post-receive.held");
    renameSync(join(repo.bare, "hooks/post-receive"), hook);
    return Object.assign(new Fleet(), { repo: Object.assign(repo, { name }), hook, old: ZERO });
  }

  /** Unless `isHeard`, the service misses the pre-receive call too, as in an outage. */
  async push(files, { who = EAST, from = this.old === ZERO ? "origin/main" : this.old, isHeard, secondsAgo } = {}) {
    const { repo, old } = this;
    await repo.git(["checkout", "-q", "--detach", from]);
    this.old = await repo.commit(who, files, { secondsAgo });
    await (isHeard ? repo.pushPasses(who, [`+HEAD:refs/heads/${BRANCH}`]) : repo.bypass(BRANCH));
    return { old, tip: this.old, who };
  }

  async deleteBranch() {
    await this.repo.bareGit("update-ref", "-d", `refs/heads/${BRANCH}`);
    this.old = ZERO;
  }

  async onMain(files) {
    await this.repo.reset();
    await this.repo.accepts(OPERATOR, files);
  }

  async report(...pushes) {
    const sql = "select 1 from intake_tips where repository = ? and tip like ?";
    for (const { old, tip, who } of pushes) {
      const options = { cwd: this.repo.bare, env: { GIT_DIR: ".", HIGHWATER_PUSHER: who.pusher } };
      await run(this.hook, [], { ...options, input: `${old} ${tip} refs/heads/${BRANCH}\n` });
      await eventually("the push is read", () => query(sql, this.repo.name, `%"tip":"${tip}"}%`).length > 0, 60);
    }
  }

  /** Gives the tags on main once nothing waits. */
  async land() {
    expect((await this.repo.install(["--name", this.repo.name, "--push-url", this.repo.bare])).status).toBe(0);
    await settled(this.repo);
    return (await this.repo.bareGit("grep", "-h", "image:", "main")).match(/[^:]+$/gm).map((it) => it.trim());
  }
}

const VERSIONS = { ...cart("1.0.0"), ...search("1.0.0") };
const HASHES = { ...cart("aaa1111"), ...search("1.0.0") };

describe.concurrent("intake goes by the order of the branch", () => {
  const cases = ["210", "201", "102", "0210"].flatMap((order) => [
    [order, "plain", undefined],
    [order, "forced", "origin/main"],
  ]);
  test.each(cases)("with the reports %s of %s pushes", async (order, _kind, from) => {
    const fleet = await Fleet.create(VERSIONS);
    const pushes = [];
    // The dates run backwards, and the last push withdraws a release.
    for (const [index, files] of [{ ...cart("1.1.0"), ...search("bbb2222") }, cart("1.3.0"), cart("1.2.0")].entries()) {
      pushes.push(await fleet.push(files, { from, secondsAgo: 10 * index }));
    }
    await fleet.report(...[...order].map((index) => pushes[index]));
    expect(await fleet.land()).toEqual(["1.2.0", "bbb2222"]);
  });

  test("when an earlier push is reported after the later one has landed", async () => {
    const fleet = await Fleet.create(HASHES);
    const first = await fleet.push({ ...cart("bbb2222"), ...search("1.2.0") });
    await fleet.report(await fleet.push({ ...cart("ccc3333"), ...search("1.1.0") }, { from: "origin/main" }));
    await fleet.land();
    await fleet.report(first);
    expect(await fleet.land()).toEqual(["ccc3333", "1.1.0"]);
  });

  test("when another pusher's push is reported out of order", async () => {
    const fleet = await Fleet.create(VERSIONS);
    const [named, guest] = [await fleet.push(search("1.1.0")), await fleet.push(cart("6.0.0"), { who: GUEST })];
    await fleet.report(await fleet.push({ "notes.txt": "text\n" }), guest, named);
    expect(await fleet.land()).toEqual(["1.0.0", "1.1.0"]);
  });

  test("when no report comes, for pushes that it has accepted", async () => {
    const fleet = await Fleet.create(VERSIONS);
    await fleet.push(cart("6.0.0"), { who: GUEST, isHeard: true });
    await fleet.push(search("1.1.0"), { isHeard: true });
    await fleet.land();
    await waitFor(fleet.repo, "search.yaml", "1.1.0");
    expect(await fleet.land()).toEqual(["1.0.0", "1.1.0"]);
  });

  test("from where an earlier release had read it", async () => {
    const fleet = await Fleet.create(VERSIONS);
    const { tip } = await fleet.push(cart("6.0.0"), { who: GUEST });
    query("insert into intake_tips values (?, ?, ?) returning 1", fleet.repo.name, BRANCH, tip);
    await fleet.report(await fleet.push(search("1.1.0")));
    expect(await fleet.land()).toEqual(["1.0.0", "1.1.0"]);
  });
});

describe.concurrent("a hash gives way to a later change", () => {
  test.each([
    ["while it waits", (fleet, push) => fleet.report(push).then(() => fleet.onMain(cart("ccc3333")))],
    ["before its report", (fleet, push) => fleet.onMain(cart("ccc3333")).then(() => fleet.report(push))],
    [
      "if only the next push brings it in",
      async (fleet) => {
        await fleet.onMain(cart("ccc3333"));
        await fleet.report(await fleet.push({ "notes.txt": "text\n" }, { isHeard: true }));
      },
    ],
  ])("%s", async (_name, change) => {
    const fleet = await Fleet.create(HASHES);
    await change(fleet, await fleet.push({ ...cart("bbb2222"), ...search("1.1.0") }, { secondsAgo: 2 }));
    expect(await fleet.land()).toEqual(["ccc3333", "1.1.0"]);
  });

  test("but not to one just before its push, whatever its commit's date", async () => {
    const fleet = await Fleet.create(HASHES);
    const from = await fleet.repo.bareGit("rev-parse", "main");
    await fleet.onMain(cart("ccc3333"));
    await fleet.report(await fleet.push(cart("bbb2222"), { from, isHeard: true, secondsAgo: 60 }));
    expect(await fleet.land()).toEqual(["bbb2222", "1.0.0"]);
  });
});

test("pushes to a branch that is deleted at once land, even if git has dropped their commits by then", async () => {
  const fleet = await Fleet.create(VERSIONS);
  const pushes = [];
  for (const files of [{ ...cart("1.1.0"), ...search("1.1.0") }, cart("1.2.0")]) {
    pushes.unshift(await fleet.push(files, { isHeard: true }));
    await fleet.deleteBranch();
  }
  await fleet.report(...pushes);
  await fleet.repo.bareGit("gc", "-q", "--prune=now");
  expect(await fleet.land()).toEqual(["1.2.0", "1.1.0"]);
});

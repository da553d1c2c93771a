import { rmSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { describe, expect, test } from "vitest";
import { Repositories } from "../../../service/app/history/repositories.ts";
import { Rereader } from "../../../service/app/history/rereader.ts";
import { StepReader } from "../../../service/app/history/step-reader.ts";
import { Repository } from "../../../service/infra/git/repository.ts";
import { openDatabase } from "../../../service/infra/store/database.ts";
import { LedgerStore } from "../../../service/infra/store/ledger-store.ts";
import { Api } from "../../server/api/support.ts";
import { GitHub } from "../../support/github.ts";
import { HostedRepo } from "../../support/github-repo.ts";
import { sideCommit } from "../../support/hook.ts";
import { afterFile, eventually, run, scratch } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, pushedBy, Repo, search, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const ONCALL = pushedBy(OPERATOR, "oncall");
const BOTH = { ...cart("1.2.0"), ...search("2.0.0") };
const UNSEEN = "search.yaml";
const note = (text) => ({ "notes.txt": `${text}\n` });

/** A service with one repository, and a way into its database. */
class Install {
  static async start(newUrl, serve = (options) => Service.start(options)) {
    const url = await newUrl();
    const service = await serve({ args: ["--database", url] });
    const database = await openDatabase({ database: url });
    afterFile(() => database.destroy());
    return Object.assign(new Install(), { service, database });
  }

  async store() {
    const { name } = await this.database.selectFrom("repositories").select("name").executeTakeFirstOrThrow();
    return Object.assign(new LedgerStore(this.database, name), { name });
  }

  async steps(branch = "main") {
    const segments = await (await this.store()).segments(branch, 0, 1000);
    return JSON.parse(JSON.stringify(segments.flatMap(({ steps }) => steps)));
  }

  /** The steps of a branch, once the background report of its last push has arrived. */
  async recorded(repo, branch = "main") {
    const tip = await repo.bareGit("rev-parse", branch);
    await eventually("the push is recorded", async () => (await this.steps(branch)).at(-1)?.commit === tip);
    return this.steps(branch);
  }

  /** Leaves the database as a reader would have left it that found no pins in one file. */
  async storeAsEarlierReader(meanwhile) {
    const { database, service } = this;
    await service.kill("SIGTERM");
    const isSeen = ({ before, after }) => (after ?? before).file !== UNSEEN;
    for (const { derived, generation: _, reader_version: __, ...place } of await this.rows("pin_changes")) {
      const steps = JSON.parse(derived).map((step) => ({ ...step, changes: step.changes.filter(isSeen) }));
      await this.update("pin_changes", place, { derived: JSON.stringify(steps), reader_version: 0 });
    }
    for (const { observed, repository, branch, ordinal } of await this.rows("segments")) {
      const steps = JSON.stringify(JSON.parse(observed), (key, value) => (key.includes(UNSEEN) ? undefined : value));
      await this.update("segments", { repository, branch, ordinal }, { observed: steps });
    }
    await database.deleteFrom("pins").where("file", "=", UNSEEN).execute();
    // As for a long-running install, whose old objects have been pruned.
    rmSync(join(service.data, "mirrors"), { recursive: true, force: true });
    await meanwhile?.();
    await service.boot();
  }

  rows(table) {
    return this.database.selectFrom(table).selectAll().execute();
  }

  update(table, key, columns) {
    return this.database
      .updateTable(table)
      .set(columns)
      .where((where) => where.and(key))
      .execute();
  }

  async isReread() {
    return (await (await this.store()).rereads.outdatedBranches("")).length === 0;
  }
}

function sync(repo, clone = repo.bare) {
  return run(join(repo.bare, "hooks/pre-receive"), ["sync"], { cwd: clone, env: { GIT_DIR: "." } });
}

/** What must hold on every database. `newUrl` returns the URL of an empty one. */
export function rereadSuite(newUrl) {
  describe("a history that an earlier reader stored", () => {
    test("is read again after the next push, and keeps its pushers, times and declarations", async () => {
      const install = await Install.start(newUrl);
      const repo = await Repo.guarded(install.service, BOTH, { policy: "rollbackBy: [oncall]\n" });
      await repo.accepts(pushedBy(EAST, "east"), { ...cart("1.5.0"), ...search("2.5.0") });
      await repo.accepts(ONCALL, search("2.4.0"), { push: ["-o", "rollback=it leaks", "HEAD"] });
      await sideCommit(repo, "undo", cart("1.4.0"), DECLARED);
      await repo.commit(OPERATOR, note("before the merge"));
      await repo.git(["merge", "-q", "--no-ff", "-m", "Merge undo", "undo"]);
      await repo.pushPasses(ONCALL);
      const original = await install.recorded(repo);

      await install.storeAsEarlierReader();
      const api = await Api.of(install.service);
      expect(await install.steps()).not.toEqual(original);
      expect(await api.list("/pins")).toHaveLength(1);
      await repo.accepts(OPERATOR, note("after the upgrade"));
      await eventually("the history is read again", () => install.isReread());

      expect((await install.steps()).slice(0, -1)).toEqual(original);
      expect(await repo.refuses("hold", EAST, search("2.5.0"))).toContain("it leaks");
      expect(await repo.refuses("hold", EAST, cart("1.5.0"))).toContain("it crashes");
      expect(await api.filled("/pins", {}, 2)).toMatchObject([{ tag: "1.4.0" }, { tag: "2.4.0" }]);
      await eventually("the earlier reader's rows are deleted", async () =>
        (await install.rows("pin_changes")).every(({ reader_version }) => reader_version > 0),
      );
    });

    test("is read again by a sync, and keeps the floors of commits and branches that are gone", async () => {
      const install = await Install.start(newUrl);
      const repo = await Repo.guarded(install.service, BOTH, { policy: "branches: [main, release/*]\n" });
      await sideCommit(repo, "release/1", cart("1.7.0"));
      await repo.pushPasses(OPERATOR, ["release/1"]);
      await repo.accepts(EAST, search("2.5.0"));
      await repo.accepts(EAST, cart("1.9.0"));
      const release = await install.recorded(repo, "release/1");
      await install.recorded(repo);
      await repo.git(["reset", "-q", "--hard", "HEAD~"]);
      await repo.commit(OPERATOR, { ...cart("nightly"), ...search("2.6.0") });
      await repo.bypass();
      await repo.bareGit("update-ref", "-d", "refs/heads/release/1");
      await repo.accepts(OPERATOR, note("after the force push"));
      await repo.bareGit("gc", "-q", "--prune=now");
      const original = [await install.recorded(repo), release];

      await install.storeAsEarlierReader();
      expect(await sync(repo)).toMatchObject({ status: 0, text: expect.stringContaining("2 pins") });

      // Only the host can say that a branch is gone, since a sync may run in a clone.
      expect(await (await install.store()).rereads.outdatedBranches("")).toEqual(["release/1"]);
      await install.update("rereads", {}, { time: 0 });
      const sorted = (steps) =>
        steps.map((step) => ({ ...step, changes: step.changes.map((it) => JSON.stringify(it)).sort() }));
      expect([await install.steps(), await install.steps("release/1")].map(sorted)).toEqual(original.map(sorted));
      expect(await repo.refuses("downgrade", EAST, cart("1.8.0"))).toContain("1.9.0");
      await repo.accepts(OPERATOR, note("later"));
      await eventually("the deleted branch is done too", () => install.isReread());
      expect(await install.steps("release/1")).toEqual(original[1]);
    });

    test("stays as it is when it is sent without its files", async () => {
      const install = await Install.start(newUrl);
      const repo = await Repo.guarded(install.service, [BOTH, cart("1.5.0")]);
      await install.storeAsEarlierReader();
      const stored = await install.steps();
      await repo.bareGit("config", "uploadpack.allowFilter", "true");
      const partial = join(scratch(), "partial.git");
      await repo.git(["clone", "-q", "--mirror", "--filter=blob:none", `file://${repo.bare}`, partial]);
      // Git cannot fetch them on demand either.
      await repo.git(["--git-dir", partial, "config", "remote.origin.url", scratch()]);

      const { status, text } = await sync(repo, partial);
      expect([status, text]).toEqual([1, expect.stringMatching(/cart\.yaml is missing.*full clone/)]);
      expect([await install.steps(), await install.isReread()]).toEqual([stored, false]);
      await repo.refuses("downgrade", EAST, cart("1.2.0"));
    });

    test("is read again by one replica, while another goes on judging pushes", async () => {
      const install = await Install.start(newUrl);
      const repo = await Repo.guarded(install.service, BOTH);
      await repo.accepts(EAST, search("2.5.0"));
      await repo.accepts(OPERATOR, search("2.4.0"), DECLARED);
      const original = await install.recorded(repo);
      await install.storeAsEarlierReader();

      // This replica stops before each part, until the test lets it go on.
      const [reader, repository] = [new StepReader(), new Repository(repo.bare)];
      const repositories = new Repositories(install.database, scratch());
      afterFile(() => Promise.all([reader.close(), repository.close(), repositories.close()]));
      const paused = [];
      const slowReader = {
        async readInBackground(...args) {
          await new Promise((resume) => paused.push(resume));
          return reader.readInBackground(...args);
        },
      };
      const rereader = new Rereader(repositories, slowReader, pino({ level: "silent" }), async () => {});
      const done = repositories.use((await install.store()).name, async (handle) => {
        expect(await rereader.claim(handle, [])).toBe(true);
        const tips = await rereader.wantedTips(handle, []);
        await rereader.start(handle, { repository, options: { whole: true, customPins: [] }, tips, gone: [] });
      });
      await eventually("the reread is under way", () => paused.length);

      await repo.accepts(EAST, cart("1.3.0"));
      await repo.refuses("downgrade", WEST, cart("1.2.0"));
      expect(install.service.log).not.toContain("reading the history again");
      expect(await install.isReread()).toBe(false);
      paused[0]();
      await done;

      expect((await install.recorded(repo)).slice(0, -1)).toEqual(original);
      await repo.refuses("hold", EAST, search("2.5.0"));
      await repo.refuses("downgrade", WEST, cart("1.2.0"));
    });

    test("is read again from a forge with no push, and open pull requests are then judged by it", async () => {
      const github = await GitHub.start();
      const install = await Install.start(newUrl, (options) => github.serve(options));
      const repo = await HostedRepo.on(github, BOTH);
      await (await repo.propose(EAST, cart("1.3.0"))).turns("success");
      await repo.push(EAST, search("2.5.0"));
      await repo.push(ONCALL, search("2.4.0"), DECLARED);
      const original = await install.recorded(repo.local);

      await install.storeAsEarlierReader(() => repo.undelivered(() => repo.propose(EAST, search("2.5.0"))));
      expect(await repo.pulls[1].turns("failure")).toMatchObject({ output: { title: "Refused: hold" } });
      expect(await install.steps()).toEqual(original);
    });
  });
}

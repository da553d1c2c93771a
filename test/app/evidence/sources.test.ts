import { readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { configure } from "../../support/hook.ts";
import { eventually, run } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import * as landing from "../autocommit/support.ts";
import { build, served, sourceRepo } from "./support.ts";

const ALLOW = ["--allow-source", `${tmpdir()}/highwater-repo-*/*`];
const service = await Service.start({ args: ALLOW });
const policyFor = (url, more = "") => `sources: [{repository: "${url}"}]\n${more}`;

/** Restarts a service without these folders of its data. */
async function restartWithout(own, ...folders) {
  await own.kill();
  for (const folder of folders) rmSync(join(own.data, folder), { recursive: true, force: true });
  await own.boot();
}

describe.concurrent("a repository that holds its own source", () => {
  test("refuses a late build, also one whose commit comes in the same push", async () => {
    const repo = await Repo.create(service);
    await repo.past(EAST, cart(...(await build(repo))));
    await repo.guard();
    const [late, , newest] = await build(repo, 3);
    await repo.accepts(EAST, cart(newest));
    const said = await repo.refuses("downgrade", EAST, cart(late));
    expect(said).toContain(`${late.slice(4, 11)} is 2 commits before ${newest.slice(4, 11)} in this repository.`);
    const [older, newer] = await build(repo, 2);
    await repo.commit(EAST, cart(newer));
    await repo.refuses("downgrade", EAST, cart(older));
  });

  test("orders pins on another branch by the default one", async () => {
    const repo = await Repo.create(service);
    const [first] = await build(repo);
    await repo.git(["checkout", "-q", "-b", "deploy"]);
    await repo.past(EAST, cart(first));
    await repo.git(["checkout", "-q", "main"]);
    await repo.guard({ policy: "branches: [deploy]\n" });
    const [late, newest] = await build(repo, 2);
    await repo.pushPasses(OPERATOR);
    await repo.git(["checkout", "-q", "deploy"]);
    await repo.accepts(EAST, cart(newest));
    await repo.refuses("downgrade", EAST, cart(late));
  });

  test.each([0, 1100])("gets its commits from the hook when the mirror is lost, with %i since", async (since) => {
    const own = await Service.start();
    const repo = await Repo.create(own);
    const [late, newest] = await build(repo, 2);
    await repo.past(EAST, { ...cart(newest), ...cart("sha-0fe12ab3", "foreign.yaml") });
    const commit = "commit refs/heads/main\ncommitter operator <operator@example.test> 1700000000 +0000\ndata 0\n";
    const input = `reset refs/heads/main\nfrom ${await repo.git(["rev-parse", "HEAD"])}\n${commit.repeat(since)}`;
    await repo.git(["fast-import", "--quiet"], OPERATOR, { input });
    await repo.guard();
    await restartWithout(own, "mirrors");
    expect(await repo.accepts(EAST, cart("sha-1fe12ab3", "foreign.yaml"))).not.toContain("remote:");
    await restartWithout(own, "mirrors");
    expect(await repo.refuses("downgrade", EAST, cart(late))).toContain("is 1 commit before");
  });

  test("is ordered by a replica that missed the pushes before", async () => {
    const own = await Service.start();
    const repo = await Repo.create(own);
    await repo.past(EAST, cart(...(await build(repo))));
    await repo.guard();
    await repo.accepts(EAST, cart(...(await build(repo))));
    const database = `sqlite:${join(own.data, "highwater.db")}`;
    const args = ["--database", database, "--secret-file", join(own.data, "secret")];
    const other = await Service.start({ args });
    configure(repo, { url: other.url });
    const [late, newest] = await build(repo, 2);
    await repo.pushPasses(OPERATOR);
    await repo.accepts(EAST, cart(newest));
    await repo.accepts(OPERATOR, { "README.md": "Later" });
    configure(repo, { url: own.url });
    await repo.refuses("downgrade", EAST, cart(late));
  });
});

describe.concurrent("a source that the policy names", () => {
  test.each(["sha1", "sha256"])(
    "in %s is fetched again for a new hash, and only its commits are kept",
    async (format) => {
      const own = await Service.start({ args: ALLOW });
      const source = await sourceRepo({ format });
      const repo = await Repo.guarded(own, cart(...(await source.publish())), { policy: policyFor(source.bare) });
      const [late, newest] = await source.publish(2);
      expect(await repo.accepts(EAST, cart(newest))).not.toContain("remote:");
      await repo.refuses("downgrade", EAST, cart(late));
      const [clone] = readdirSync(join(own.data, "sources"));
      const listing = ["cat-file", "--batch-all-objects", "--batch-check=%(objecttype)"];
      const { stdout } = await run("git", ["--git-dir", join(own.data, "sources", clone), ...listing]);
      expect(stdout).toBe("commit\n".repeat(3));
      const metrics = await (await fetch(`${own.url}/metrics`)).text();
      expect(metrics).toMatch(/^highwater_lookups_total\{kind="source",outcome="present",cached="false"\} [1-9]/m);
    },
  );

  test("keeps its order when it is rewritten, and its floors when it and the disk are lost", async () => {
    const own = await Service.start({ args: ALLOW });
    const source = await sourceRepo();
    const [first, skipped, newest] = await source.publish(3);
    const repo = await Repo.guarded(own, cart(first), { policy: policyFor(source.bare, "flap: off") });
    await repo.accepts(EAST, cart(newest));
    await source.git(["checkout", "-q", "--orphan", "new"]);
    await source.git(["branch", "-M", "main"]);
    await repo.accepts(EAST, cart(...(await source.publish())));
    await restartWithout(own);
    await repo.refuses("downgrade", EAST, cart(skipped));
    rmSync(source.bare, { recursive: true });
    await restartWithout(own, "sources");
    expect(await repo.refuses("downgrade", EAST, cart(first))).toContain("there is no such repository");
  });

  test("is cloned anew when its clone is damaged", async () => {
    const own = await Service.start({ args: ALLOW });
    const source = await sourceRepo();
    const [first, late, newest] = await source.publish(3);
    const repo = await Repo.guarded(own, cart(first), { policy: policyFor(source.bare) });
    await repo.accepts(EAST, cart(newest));
    const [clone] = readdirSync(join(own.data, "sources"));
    await restartWithout(own, join("sources", clone, "objects/pack"));
    expect(await repo.refuses("downgrade", EAST, cart(late))).not.toContain("unverified");
  });

  test("shows in the API's floors and timeline, also for history from before the gate", async () => {
    const source = await sourceRepo();
    const [first, late, newest] = await source.publish(3);
    const repo = await Repo.create(service);
    for (const tag of [first, newest, late]) await repo.past(EAST, cart(tag));
    repo.name = "timeline";
    await repo.guard({ policy: policyFor(source.bare), install: ["--name", repo.name] });
    const pin = await eventually("the floor shows", async () =>
      (await landing.api(repo, "pins")).items.find(({ floor }) => floor === newest),
    );
    const { timeline, belowFloor } = await landing.api(repo, `pins/${pin.id}`);
    expect(timeline.versions.map(({ direction }) => direction)).toEqual([null, "up", "down"]);
    expect([belowFloor, timeline.tags]).toEqual([true, [first, late, newest]]);
  });

  test("lets intake land the newest commit's build, whichever came last", async () => {
    const source = await sourceRepo();
    const [first, late, newest] = await source.publish(3);
    const repo = await landing.landing(service, cart(first), policyFor(source.bare, landing.INTAKE("5s")));
    await landing.onSide(repo, "intake/east", landing.EAST, cart(newest));
    await landing.onSide(repo, "intake/west", landing.WEST, cart(late));
    await landing.waitFor(repo, "cart.yaml", newest);
    await landing.settled(repo);
    expect(await repo.bareGit("log", "-p", "main")).not.toContain(late);
  });
});

describe.concurrent("a source over HTTP", () => {
  async function setUp({ policy, env, install } = {}) {
    const source = await sourceRepo();
    const server = await served(source);
    const own = await Service.start({ args: ["--allow-source", `${server.origin}/acme/*`], env });
    const [late, newest] = await source.publish(2);
    const guard = (url = `${server.origin}/acme/{name}.git`) =>
      Repo.guarded(own, cart(newest), { policy: policyFor(url, policy), install });
    return { source, server, own, late, guard };
  }

  test("is fetched ahead, with git's credentials, which reach no log", async () => {
    const helper = "!f() { echo username=ci; echo password=hunter2; }; f";
    const env = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "credential.helper", GIT_CONFIG_VALUE_0: helper };
    const { server, own, late, guard } = await setUp({ env });
    server.intercept = ({ headers }, response) =>
      headers.authorization !== `Basic ${btoa("ci:hunter2")}` &&
      response.writeHead(401, { "www-authenticate": "Basic" }).end();
    const repo = await guard();
    await eventually("it is fetched with no push", () => server.requests.some(({ method }) => method === "POST"));
    expect(await repo.refuses("downgrade", EAST, cart(late))).toContain("in acme/cart.");
    expect(own.log).not.toContain("hunter2");
  });

  test("is not contacted outside what the operator allows, nor by way of a redirect", async () => {
    const { source, server, late, guard } = await setUp();
    const elsewhere = await served(source);
    const unlisted = await guard(`${elsewhere.origin}/acme/cart.git`);
    expect(await unlisted.accepts(EAST, cart(late))).toMatch(/\[unverified\].*\n.*--allow-source does not allow it/);
    server.intercept = ({ url }, response) => response.writeHead(302, { location: elsewhere.origin + url }).end();
    expect(await (await guard()).accepts(EAST, cart(late))).toMatch(/\[unverified\].*\n.*it redirects/);
    expect(elsewhere.requests).toEqual([]);
  });

  test("that hangs costs a warning inside the deadline", async () => {
    const { server, late, guard } = await setUp({ install: ["--deadline", "9s"] });
    server.intercept = () => true;
    expect(await (await guard()).accepts(EAST, cart(late))).toMatch(/\[unverified\].*\n.*did not answer in time/);
  });

  test("that fails leaves a push undecided under evidence: required, whatever --on-error says", async () => {
    const { server, own, late, guard } = await setUp({
      policy: "evidence: required",
      install: ["--on-error", "accept"],
    });
    server.intercept = (_, response) => response.writeHead(503, { "content-type": "text/plain" }).end("\x1b[2Jgo away");
    const repo = await guard();
    const said = await repo.refuses("undecided", EAST, cart(late));
    expect(said).toContain("The source acme/cart could not be asked: its server failed.");
    expect(said).not.toMatch(/go away|returned error/);
    expect(own.log).toContain('"verdict":"undecided"');
    expect(await repo.accepts(OPERATOR, cart(late), DECLARED)).toContain("[unverified]");
  });
});

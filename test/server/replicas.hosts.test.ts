import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, expect, test } from "vitest";
import { openDatabase } from "../../service/infra/store/database.ts";
import { operated, prod, staging } from "../app/actions/support.ts";
import { Receiver } from "../app/alerts/support.ts";
import { EAST, landing, SALVAGE, settled, shop, WEST, waitFor } from "../app/autocommit/support.ts";
import { mirrorsOf, post } from "../app/names/support.ts";
import { GitHub } from "../support/github.ts";
import { HostedRepo } from "../support/github-repo.ts";
import { sideCommit } from "../support/hook.ts";
import { Postgres } from "../support/postgres.mjs";
import { afterFile, eventually, scratch } from "../support/process.ts";
import { cart, DECLARED, OPERATOR, Repo, search } from "../support/repo.ts";
import { Service } from "../support/service.ts";

const postgres = await Postgres.start();
afterFile(() => postgres.remove());
const [github, receiver, url] = [await GitHub.start(), await Receiver.start(), await postgres.database()];
const database = await openDatabase({ database: url });
afterFile(() => database.destroy());

/** Stands for one service. Each request goes to the next of `targets`. */
const balancer = { data: scratch(), targets: [], turn: 0, bytes: 0, token: Service.prototype.token };
const replicas = [];

beforeAll(async () => {
  const secret = join(balancer.data, "secret");
  writeFileSync(secret, randomBytes(32).toString("hex"));
  const args = ["--database", url, "--secret-file", secret, "--notify-url", receiver.url, "--notify-timeout", "1m"];
  replicas.push(...(await Promise.all([1, 2, 3].map(() => Service.start({ args, env: github.env })))));
  balancer.targets = replicas;
  const server = createServer((request, response) => {
    const target = balancer.targets[balancer.turn++ % balancer.targets.length];
    const { method, headers } = request;
    const onward = forward(target.url + request.url, { method, headers, agent: false }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(onward.on("error", () => response.destroy()));
    request.on("data", ({ length }) => {
      balancer.bytes += length;
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterFile(() => server.close().closeAllConnections());
  balancer.url = `http://127.0.0.1:${server.address().port}`;
  github.service = balancer;
});

function idle() {
  const busy = database.selectFrom("jobs").select("key");
  return eventually("no job runs or is due", async () => {
    const soon = (where) => where.or([where("lease", "is not", null), where("due", "<", Date.now() + 1000)]);
    return !(await busy.where(soon).executeTakeFirst());
  });
}

async function story(service) {
  const repo = await Repo.guarded(service, { ...cart("1.2.0"), ...search("2.0.0") }, { policy: "window: 1h\n" });
  const verdicts = [];
  const push = async (who, args) => {
    const { status, text } = await repo.push(who, args);
    verdicts.push(status === 0 ? "passes" : (/\[([a-z]+)\]/.exec(text)?.[1] ?? text));
    await repo.reset();
  };
  const change = (who, files, options) => repo.commit(who, files, options).then(() => push(who));
  await change(EAST, cart("1.3.0"));
  await change(WEST, cart("1.2.5"));
  await change(WEST, cart("1.4.0"));
  await change(OPERATOR, search("1.9.0"), DECLARED);
  await change(EAST, search("2.0.0"));
  for (const tag of ["1.0.0", "1.5.0"]) {
    await sideCommit(repo, "side", cart(tag));
    await repo.git(["merge", "-q", "--no-ff", "-m", "Merge", "side"]);
    await push(OPERATOR);
  }
  await push(OPERATOR, ["--force", "HEAD~1:main"]);
  await repo.git(["reset", "-q", "--hard", "HEAD~1"]);
  await repo.commit(OPERATOR, cart("1.6.0"));
  await push(OPERATOR, ["--force", "HEAD"]);
  await change(OPERATOR, cart("1.5.0"));
  return verdicts;
}

test("replicas give the same verdicts as one service", async () => {
  const [one, several] = await Promise.all([Service.start().then(story), story(balancer)]);
  expect(several).toEqual(one);
  expect(new Set(one)).toEqual(new Set(["passes", "downgrade", "window", "hold"]));
});

test("an action holds on every replica at once, and an allowance is spent on all", async () => {
  const repo = await operated(balancer);
  const onEach = async (check) => {
    for (const replica of replicas) {
      balancer.targets = [replica];
      await check();
    }
    balancer.targets = replicas;
  };
  await onEach(() => repo.refuses("downgrade", EAST, prod("1.1.0")));
  await repo.act("lock", "staging");
  await onEach(() => repo.refuses("lock", EAST, staging("1.3.0")));
  await repo.act("allow", (await repo.list("decisions?rule=downgrade"))[0].id);
  await repo.accepts(EAST, prod("1.1.0"));
  await repo.act("hold", "prod", "--for", "forever");
  await onEach(async () => expect(await repo.refuses("hold", EAST, prod("1.2.0"))).not.toContain("A retry"));
  await repo.accepts(OPERATOR, prod("1.2.0"));
  await onEach(() => repo.refuses("downgrade", EAST, prod("1.1.0")));
  expect((await repo.list("audit")).map(({ event }) => event)).toEqual(
    expect.arrayContaining(["lock", "allow", "hold"]),
  );
});

test("racing writers never take a tag back, and the highest lands", async () => {
  const repo = await Repo.guarded(balancer, cart("1.0.0"), { policy: "window: 0s\n" });
  const race = async (minors) => {
    const clone = await repo.clone();
    for (const minor of minors) {
      await eventually("it lands or is refused", async () => {
        await clone.reset();
        await clone.commit(EAST, cart(`1.${minor}.0`));
        const { status, text } = await clone.push(EAST);
        expect(text).not.toContain("[undecided]");
        return status === 0 || text.includes("[downgrade]");
      });
    }
  };
  await Promise.all(
    [
      [1, 6, 4],
      [5, 2, 9],
      [3, 8, 7],
    ].map(race),
  );
  const log = await repo.bareGit("log", "-p", "--reverse");
  const landed = [...log.matchAll(/^\+.*cart:1\.(\d)/gm)].map(([, minor]) => Number(minor));
  expect([landed, landed.at(-1)]).toEqual([landed.toSorted(), 9]);
});

test("one with an empty disk answers without the history being sent again", async () => {
  const bulky = (tag) => ({ ...cart(tag), "old.yaml": `note: ${randomBytes(50_000).toString("hex")}\n` });
  const repo = await Repo.guarded(balancer, [bulky("1.1.0"), bulky("1.2.0"), { "old.yaml": null }]);
  expect(balancer.bytes).toBeGreaterThan(100_000);
  const [fresh] = replicas;
  await fresh.kill("SIGTERM");
  rmSync(fresh.data, { recursive: true });
  await fresh.boot();
  Object.assign(balancer, { targets: [fresh], bytes: 0 });
  await repo.refuses("downgrade", EAST, cart("1.1.0"));
  await repo.accepts(EAST, cart("1.3.0"));
  balancer.targets = replicas;
  expect(balancer.bytes).toBeLessThan(30_000);
});

test("a push is judged when every replica's mirror is damaged", async () => {
  const repo = await Repo.guarded(balancer, cart("1.0.0"), { install: ["--deadline", "30s"] });
  for (const tag of ["1.1.0", "1.2.0", "1.3.0"]) await repo.accepts(EAST, cart(tag));
  await idle();
  for (const replica of replicas) {
    const root = join(replica.data, "mirrors");
    await replica.kill("SIGTERM");
    for (const name of readdirSync(root)) writeFileSync(join(root, name, "config"), "[ not what git wrote");
    await replica.boot();
  }
  await repo.refuses("downgrade", EAST, cart("1.2.0"));
});

test("a landing, a GitHub check, and the notifications that a timer brings happen once", async () => {
  const repo = await landing(balancer, shop({ cart: "1.2.0", search: "2.0.0" }), `${SALVAGE}hold: 2s\n`);
  await repo.refuses("downgrade", WEST, shop({ cart: "1.1.0", search: "2.1.0" }));
  await waitFor(repo, "shop.yaml", "2.1.0");
  await settled(repo);
  expect((await repo.bareGit("log", "--format=%B")).match(/Landed:/g)).toHaveLength(1);
  await repo.reset();
  await repo.accepts(OPERATOR, shop({ cart: "1.1.0", search: "2.1.0" }), DECLARED);

  const hosted = await HostedRepo.on(github, cart("1.2.0"));
  const { head } = await hosted.propose(EAST, cart("1.1.0"));
  await hosted.turns("failure", head);
  const events = () => receiver.bodies.filter((it) => it.repository === repo.name).map(({ event }) => event);
  await eventually("the hold ends", () => events().includes("rollback-cleared"));
  await idle();
  expect(hosted.runsOn(head)).toHaveLength(1);
  expect(events()).toEqual([...new Set(events())]);
});

test("a replica that stalls past its lease leaves no stale check behind", async () => {
  const hosted = await HostedRepo.on(github, cart("1.2.0"));
  const pull = await hosted.propose(EAST, cart("1.1.0"));
  await pull.turns("failure");
  await idle();
  const held = [];
  github.fail({ repo: hosted, on: /^POST .*check-runs$/, before: () => new Promise((resume) => held.push(resume)) });
  await pull.label("operator");
  await eventually("one replica is sending a green check", () => held.length);

  await pull.unlabel("operator");
  await eventually("another replica takes the job, and sends a red one", async () => {
    if (hosted.runs.length > 1) return true;
    // What ten seconds without a renewal come to.
    await database.updateTable("jobs").set({ leased_until: 0 }).where("lease", "is not", null).execute();
    await sleep(1500);
  });
  await idle();
  held[0]();
  await eventually("the green one arrives late", () => hosted.runs.some(({ conclusion }) => conclusion === "success"));
  await pull.turns("failure");
  expect(replicas.map(({ log }) => log).join("")).toContain("a job lost its lease");
});

test("a job whose replica dies is taken over", async () => {
  const repo = await Repo.guarded(balancer, cart("1.2.0"));
  await idle();
  const [doomed, ...others] = replicas;
  await Promise.all(others.map((it) => it.kill("SIGTERM")));
  balancer.targets = [doomed];
  Object.assign(receiver, { requests: [], answer: () => {} });
  await repo.accepts(OPERATOR, cart("1.1.0"), DECLARED);
  const { body } = await eventually("the job runs", () => receiver.requests[0]);
  await doomed.kill();
  receiver.answer = (response) => response.end("ok");
  await Promise.all(others.map((it) => it.boot()));
  balancer.targets = others;
  await receiver.gets("rollback");
  await idle();
  expect(receiver.bodies).toEqual([body]);
});

test("while PostgreSQL is down nothing passes, and then all is as it was", async () => {
  const repo = await Repo.guarded(balancer, cart("1.2.0"));
  await repo.accepts(EAST, cart("1.3.0"));
  postgres.stop();
  for (const tag of ["1.2.0", "1.4.0"]) await repo.refuses("undecided", EAST, cart(tag));
  expect((await fetch(`${balancer.url}/readyz`)).status).toBe(503);
  expect((await fetch(`${balancer.url}/healthz`)).status).toBe(200);
  postgres.boot();
  await repo.refuses("downgrade", EAST, cart("1.2.0"));
  await repo.accepts(OPERATOR, cart("1.4.0"));
});

test("a forgotten repository is gone from every replica, and its successor starts fresh on each", async () => {
  const alive = replicas.filter(({ child }) => child.exitCode === null && child.signalCode === null);
  const pushToEach = async (repo, tag) => {
    for (const replica of alive) {
      balancer.targets = [replica];
      await repo.refuses("downgrade", WEST, cart(tag));
    }
  };
  const install = ["--name", "all"];
  const before = alive.flatMap(mirrorsOf);
  await pushToEach(await Repo.guarded(balancer, cart("9.0.0"), { install }), "8.0.0");
  const own = () => alive.flatMap(mirrorsOf).filter((folder) => !before.includes(folder));
  expect(own()).toHaveLength(alive.length);
  const [folder] = own();
  await idle();

  const admin = await balancer.token("--role", "admin");
  expect((await post(alive[0], admin, "forget", { repository: "all" })).status).toBe(200);
  const jobs = await database.selectFrom("jobs").select("kind").where("key", "=", "all").orderBy("kind").execute();
  expect(jobs.map(({ kind }) => kind)).toEqual(["github-sweep", "purge", "retention"]);
  const again = await Repo.guarded(balancer, cart("1.0.0"), { install });
  await again.accepts(EAST, cart("1.1.0"));
  await pushToEach(again, "1.0.0");
  const segments = database.selectFrom("segments").select("length").where("repository", "=", "all");
  expect(await segments.execute()).toEqual([{ length: 1 }, { length: 1 }]);
  await eventually("the old mirrors are gone", () => !own().includes(folder));
});
